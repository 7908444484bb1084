/* Builds the folder anew from the changes that a cut kept, and says what it lost. */
#include "disk/model.h"

#include "base/folders.h"
#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool write_contents(const ct_node *file, int fd)
{
    off_t size = 0;
    EACH_EDIT(file, edit)
    {
        if (edit->lost)
            continue;
        size = edit->kind == CT_SECTOR_WRITTEN ? size : (off_t)edit->at;
        if ((edit->kind == CT_SHRUNK && ftruncate(fd, size) != 0) ||
            (edit->kind == CT_SECTOR_WRITTEN &&
             pwrite(fd, edit->bytes, CT_SECTOR, (off_t)edit->at) != CT_SECTOR))
            return false;
    }
    return ftruncate(fd, size) == 0;
}

/* A store may keep an expiry there. */
static void copy_attributes(int from, int to)
{
    char names[4 * CT_KIB];
    char value[XATTR_SIZE_MAX];
    ssize_t end = flistxattr(from, names, sizeof names);
    for (const char *name = names; name < names + end; name += strlen(name) + 1) {
        ssize_t size = fgetxattr(from, name, value, sizeof value);
        if (size >= 0)
            fsetxattr(to, name, value, (size_t)size, 0);
    }
}

static bool make_file(const ct_node *file, const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return false;
    copy_attributes(file->fd, fd);
    bool is_made = write_contents(file, fd) && fchmod(fd, file->facts.st_mode) == 0;
    return close(fd) == 0 && is_made;
}

static bool make_node(const ct_node *node, const char *path)
{
    char target[PATH_MAX] = "";
    switch (node->facts.st_mode & S_IFMT) {
    case S_IFREG:
        return make_file(node, path);
    case S_IFDIR:
        return mkdir(path, node->facts.st_mode | S_IRWXU) == 0;
    case S_IFLNK:
        return readlinkat(node->fd, "", target, sizeof target - 1) > 0 &&
               symlink(target, path) == 0;
    default:
        return mknod(path, node->facts.st_mode, 0) == 0;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the folders are */
static bool restore(ct_disk *disk, ct_node *node, const char *path)
{
    bool is_folder = S_ISDIR(node->facts.st_mode);
    if (node->restored)
        return is_folder || link(node->restored, path) == 0;
    node->restored = memcpy(ct_alloc(strlen(path) + 1, 1), path, strlen(path));
    bool is_made = make_node(node, path);
    for (size_t i = 0; is_folder && is_made && i < disk->name_numbers.count; i++) {
        const ct_name *name = &disk->names[i];
        char inner[PATH_MAX];
        if (name->folder != node || !name->synced)
            continue;
        CT_FORMAT(inner, "%s/%s", path, name->text);
        is_made = restore(disk, name->synced, inner);
    }
    const struct timespec times[] = {node->facts.st_atim, node->facts.st_mtim};
    return is_made && utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) == 0;
}

void ct_restore_folder(ct_disk *disk)
{
    EACH_BINDING(disk, binding)
    {
        if (!binding->lost)
            disk->names[binding->name].synced = binding->node;
    }
    ct_remove_tree(disk->path);
    if (!restore(disk, disk->root, disk->path))
        ct_disk_doubt(disk, "its folder cannot be written anew");
}

static void mention(char *text, size_t capacity, const char *what, const char *name)
{
    char quoted[32];
    ct_quote(quoted, sizeof quoted, name, strlen(name));
    ct_append(text, capacity, "%s%s %s", *text ? "; " : "", what, quoted);
}

static void describe_edits(const ct_node *file, char *text, size_t capacity)
{
    uint64_t from = CT_END_OF_FILE, to = 0;
    bool lost_a_size = false;
    EACH_EDIT(file, edit)
    {
        if (edit->lost && edit->kind == CT_SECTOR_WRITTEN) {
            from = CT_MIN(from, edit->at);
            to = CT_MAX(to, CT_MIN(edit->at + CT_SECTOR, file->size));
        }
        lost_a_size |= edit->lost && edit->kind != CT_SECTOR_WRITTEN;
    }
    char what[80] = "the new size of";
    if (from < to)
        CT_FORMAT(what, "writes within bytes %" PRIu64 "-%" PRIu64 " of", from, to - 1);
    if (from < to || lost_a_size)
        mention(text, capacity, what, file->name);
}

/* The other half of a rename, or NULL. */
static const ct_binding *partner_of(const ct_disk *disk, const ct_binding *binding)
{
    EACH_BINDING(disk, other)
    {
        const ct_binding *from = binding->node ? other : binding;
        const ct_binding *to = binding->node ? binding : other;
        if (other->look == binding->look && to->node && from->former == to->node)
            return other;
    }
    return NULL;
}

/* The latest first, and a file that no call has ever synced or written last. */
void ct_describe_losses(const ct_disk *disk, char *text, size_t capacity)
{
    for (size_t i = disk->binding_count; i-- > 0;) {
        const ct_binding *binding = &disk->bindings[i];
        bool is_rename = partner_of(disk, binding);
        if (binding->lost && (binding->node || !is_rename))
            mention(text, capacity,
                    is_rename       ? "the rename to"
                    : binding->node ? "the new name"
                                    : "the removal of",
                    disk->names[binding->name].text);
    }
    for (int matters = 1; matters >= 0; matters--) {
        EACH_NODE(disk, file)
        {
            if (file->restored && (file->was_synced || file->was_written) == matters)
                describe_edits(file, text, capacity);
        }
    }
}
