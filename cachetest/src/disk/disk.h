/*
 * A model of one folder as its disk has it: every change, and whether that has been synced.
 *
 * It finds the changes by comparing the folder with what it saw last, so it does not matter how
 * they were made: by write, through a mapping, or by copy_file_range. It only has to be told when
 * to look and what is synced. It opens and closes the folder's files, which drops this process's
 * fcntl locks on them.
 */
#ifndef CT_DISK_H
#define CT_DISK_H

#include "contract/loss.h"

#include <sys/stat.h>

#define CT_END_OF_FILE UINT64_MAX

typedef struct ct_disk ct_disk;

/* What the folder holds now counts as synced. */
ct_disk *ct_disk_new(const char *folder);
void ct_disk_free(ct_disk *disk);

typedef enum ct_file_change {
    CT_WRITE,
    CT_RESIZE,
    CT_PUNCH /* a hole */
} ct_file_change;

/* Each is called just before the change, which keeps it apart from the one before. */
void ct_disk_expect_name(ct_disk *disk);
void ct_disk_expect(ct_disk *disk, const struct stat *file, ct_file_change change);

/* Of a folder's names, or of a file's size and those of its bytes. It may be anywhere. */
void ct_disk_sync(ct_disk *disk, const struct stat *file, uint64_t from, uint64_t to);
void ct_disk_sync_all(ct_disk *disk);

/* Linux then takes the file's pages for clean, so another sync does nothing until it is written. */
void ct_disk_fail_sync(ct_disk *disk, const struct stat *file);

/* Says that the model may have missed something. The first reason is kept, and is not copied. */
void ct_disk_doubt(ct_disk *disk, const char *reason);

typedef struct ct_aftermath {
    const char *doubt;    /* if not NULL, the folder's state proves nothing */
    bool is_empty;        /* the folder was, as the power went */
    bool syncs_elsewhere; /* a file outside it was synced */
    ct_unsynced unsynced;
    char lost[120]; /* in words, or empty */
} ct_aftermath;

/* Makes the folder what the cut leaves of it. Nothing may be using it, and the model is spent. */
ct_aftermath ct_disk_cut(ct_disk *disk, ct_loss loss);

#endif
