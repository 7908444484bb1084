#include "disk/model.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void ct_disk_doubt(ct_disk *disk, const char *reason)
{
    disk->doubt = disk->doubt ? disk->doubt : reason;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

static ct_node *known_node(const ct_disk *disk, const struct stat *file)
{
    EACH_NODE(disk, node)
    {
        if (is_same_file(&node->facts, file))
            return node;
    }
    return NULL;
}

static struct stat *stranger(const ct_disk *disk, const struct stat *file)
{
    for (size_t i = 0; i < disk->stranger_count; i++) {
        if (is_same_file(&disk->strangers[i], file))
            return &disk->strangers[i];
    }
    return NULL;
}

static ct_node *add_node(ct_disk *disk, int fd, const struct stat *facts)
{
    ct_node **end = &disk->root;
    while (*end)
        end = &(*end)->next;
    ct_node *node = *end = ct_alloc(1, sizeof *node);
    *node = (ct_node){.fd = fd, .facts = *facts, .name = ""};

    /* It was made with O_TMPFILE, or is moved in from elsewhere. */
    struct stat *synced = stranger(disk, facts);
    if (synced && S_ISREG(facts->st_mode)) {
        *synced = disk->strangers[--disk->stranger_count];
        ct_sync_contents(disk, node, 0, CT_END_OF_FILE);
    }
    return node;
}

ct_node *ct_node_named(ct_disk *disk, int folder, const char *name)
{
    struct stat facts;
    int fd = -1;
    if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) == 0) {
        bool is_readable = S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode);
        fd = openat(folder, name, O_CLOEXEC | O_NOFOLLOW | (is_readable ? O_RDONLY : O_PATH));
    }
    if (fd < 0 || fstat(fd, &facts) != 0) {
        if (errno != ENOENT)
            ct_disk_doubt(disk, errno == EMFILE ? "its folder has more files than can be held open"
                                                : "a file in its folder cannot be opened");
        return NULL;
    }
    ct_node *known = known_node(disk, &facts);
    if (known)
        close(fd);
    return known ? known : add_node(disk, fd, &facts);
}

static void free_node(ct_disk *disk, ct_node *node)
{
    ct_forget_contents(disk, node);
    close(node->fd);
    free(node->restored);
    free(node);
}

/* A file that has no name, and that no cut could give one back. */
static void forget_removed_files(ct_disk *disk)
{
    for (ct_node **at = &disk->root->next; *at && !disk->binding_count;) {
        ct_node *node = *at;
        if (node->names || S_ISDIR(node->facts.st_mode)) {
            at = &node->next;
        } else {
            *at = node->next;
            free_node(disk, node);
        }
    }
}

ct_disk *ct_disk_new(const char *folder)
{
    ct_disk *disk = ct_alloc(1, sizeof *disk);
    CT_FORMAT(disk->path, "%s", folder);
    if (!ct_node_named(disk, AT_FDCWD, folder))
        ct_disk_doubt(disk, "its folder has gone");
    ct_disk_sync_all(disk);
    return disk;
}

void ct_disk_free(ct_disk *disk)
{
    for (ct_node *node = disk->root, *next; node; node = next) {
        next = node->next;
        free_node(disk, node);
    }
    EACH_NAME(disk, name)
    free(name->text);
    ct_keys_free(&disk->name_numbers);
    free(disk->names);
    free(disk->bindings);
    free(disk->strangers);
    free(disk);
}

void ct_disk_expect_name(ct_disk *disk)
{
    ct_look_at_names(disk);
}

static ct_node *find_node(ct_disk *disk, const struct stat *file)
{
    if (!known_node(disk, file))
        ct_look_at_names(disk);
    return known_node(disk, file);
}

void ct_disk_expect(ct_disk *disk, const struct stat *file, ct_file_change change)
{
    ct_node *node = S_ISREG(file->st_mode) ? find_node(disk, file) : NULL;
    if (!node)
        return;
    ct_look_at_size(disk, node);
    node->awaits_write = change == CT_WRITE;
    node->was_written |= change == CT_WRITE;
    node->has_punched_holes |= change == CT_PUNCH;
    node->ignores_syncs = false;
}

void ct_disk_sync(ct_disk *disk, const struct stat *file, uint64_t from, uint64_t to)
{
    ct_node *node = find_node(disk, file);
    if (node && S_ISDIR(file->st_mode)) {
        ct_sync_names(disk, node);
        forget_removed_files(disk);
    } else if (node && !node->ignores_syncs) {
        ct_sync_contents(disk, node, from, to);
    } else if (!node && S_ISREG(file->st_mode) && !stranger(disk, file)) {
        disk->strangers = ct_resize(disk->strangers, disk->stranger_count + 1, sizeof *file);
        disk->strangers[disk->stranger_count++] = *file;
    }
}

void ct_disk_sync_all(ct_disk *disk)
{
    ct_sync_names(disk, NULL);
    EACH_NODE(disk, node)
    ct_sync_contents(disk, node, 0, CT_END_OF_FILE);
}

/* Through a mapping, the same bytes could be written again unseen. */
void ct_disk_fail_sync(ct_disk *disk, const struct stat *file)
{
    ct_node *node = find_node(disk, file);
    if (node)
        node->ignores_syncs = node->was_written;
}

ct_aftermath ct_disk_cut(ct_disk *disk, ct_loss loss)
{
    ct_aftermath after = {.is_empty = true};
    ct_look_at_names(disk);
    EACH_NODE(disk, node)
    {
        ct_look_at_contents(disk, node);
        after.is_empty &= !node->names;
    }
    for (size_t i = 0; i < disk->stranger_count; i++)
        after.syncs_elsewhere |= disk->strangers[i].st_nlink > 0;
    if (!disk->doubt) {
        after.unsynced = ct_choose_losses(disk, loss);
        ct_restore_folder(disk);
        ct_describe_losses(disk, after.lost, sizeof after.lost);
    }
    after.doubt = disk->doubt;
    return after;
}
