/*
 * The folders of a case's spaces. On a disk, making and removing one takes longer than a thousand
 * calls on a fast store, so one that is left empty is renamed for the next space.
 */
#ifndef CT_FOLDERS_H
#define CT_FOLDERS_H

#include "base/base.h"

#include <limits.h>

typedef struct ct_folders {
    char spare[PATH_MAX]; /* or empty */
} ct_folders;

/* Makes a new, empty folder, or returns false with errno set. */
bool ct_folder_make(ct_folders *folders, const char *path);

/* The folder is gone by the time that ct_folders_clear returns. */
void ct_folder_discard(ct_folders *folders, const char *path);
void ct_folders_clear(ct_folders *folders);

/* Makes a new folder with the same files, as hard links. Nothing is left if there are none. */
void ct_link_tree(const char *from, const char *to);

typedef struct ct_tree_size {
    int64_t files, bytes;
} ct_tree_size;

ct_tree_size ct_measure_tree(const char *path);

/* Removes a folder that the kit made, and all that is in it. Links are not followed. */
void ct_remove_tree(const char *path);

#endif
