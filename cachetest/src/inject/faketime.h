/* Moves a process's clock, through libfaketime. */
#ifndef CT_FAKETIME_H
#define CT_FAKETIME_H

#include "base/base.h"

#include <limits.h>
#include <sys/types.h>

/* Sets the clock of every process that libfaketime was told to read from the file. */
bool ct_write_clock_file(const char *path, int64_t offset_us);

/* libfaketime leaves two files behind a process that is killed. This removes a dead child's. */
void ct_clear_after_faketime(pid_t child);

typedef struct ct_faketime {
    char *list[10];
    char preload[3 * PATH_MAX];
    char file[PATH_MAX + 32];
} ct_faketime;

/*
 * What to add to a process's environment so that the file moves its clock: NAME=VALUE strings
 * and a NULL, kept in the block.
 */
char **ct_faketime_variables(ct_faketime *block, const char *library, const char *clock_file);

#endif
