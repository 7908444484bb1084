#include "base/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool ct_folder_make(ct_folders *folders, const char *path)
{
    if (folders->spare[0] &&
        renameat2(AT_FDCWD, folders->spare, AT_FDCWD, path, RENAME_NOREPLACE) == 0) {
        folders->spare[0] = '\0';
        return true;
    }
    return mkdir(path, 0700) == 0;
}

static bool is_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    int entries = 0;
    while (entries <= 2 && readdir(folder))
        entries++;
    closedir(folder);
    return entries == 2; /* . and .. */
}

void ct_folder_discard(ct_folders *folders, const char *path)
{
    if (!folders->spare[0] && is_empty(path))
        CT_FORMAT(folders->spare, "%s", path);
    else
        ct_remove_tree(path);
}

void ct_folders_clear(ct_folders *folders)
{
    if (folders->spare[0])
        ct_remove_tree(folders->spare);
    folders->spare[0] = '\0';
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
    (void)status, (void)type, (void)where;
    remove(path);
    return 0;
}

void ct_remove_tree(const char *path)
{
    if (rmdir(path) != 0)
        nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* nftw passes nothing on to the function that it calls. */
static _Thread_local struct {
    const char *from, *to;
    ct_tree_size size;
} walk;

static int link_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
    (void)status, (void)where;
    char twin[PATH_MAX];
    CT_FORMAT(twin, "%s%s", walk.to, path + strlen(walk.from));
    bool made = (type == FTW_D ? mkdir(twin, 0700) : link(path, twin)) == 0;
    return made || errno == ENOENT ? 0 : -1; /* a store's own thread may still be tidying up */
}

void ct_link_tree(const char *from, const char *to)
{
    walk.from = from;
    walk.to = to;
    nftw(from, link_entry, 16, FTW_PHYS | FTW_MOUNT);
    rmdir(to);
}

static int measure_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
    (void)path, (void)where;
    walk.size.files += type == FTW_F;
    walk.size.bytes += type == FTW_F ? status->st_size : 0;
    return 0;
}

ct_tree_size ct_measure_tree(const char *path)
{
    walk.size = (ct_tree_size){0};
    nftw(path, measure_entry, 16, FTW_PHYS | FTW_MOUNT);
    return walk.size;
}
