#include "base/folders.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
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
