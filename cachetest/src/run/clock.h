/*
 * A case's time. For most stores it is a number that the case moves at will. A store with its own
 * clock is driven through libfaketime where that reaches it, and is otherwise waited for.
 */
#ifndef CT_CLOCK_H
#define CT_CLOCK_H

#include "run/case.h"

#include <sys/types.h>

/* Starts the injected clock well ahead of the machine's, and makes now the T of reports. */
void ct_clock_reset(ct_case *t);

cache_time ct_now(const ct_case *t);

/* Whether time moves for free: by injection or by libfaketime. */
bool ct_clock_jumps(const ct_case *t);

/* A lifetime that is cheap to wait out. */
int64_t ct_moment(const ct_case *t);

/* For a row that should still be live when it reaches the store, and expire at once. */
int64_t ct_shortest_life(const ct_case *t);

/* The first time at which a row that was written with the expiry has to be dead. */
cache_time ct_dead_by(const ct_case *t, cache_time expires);

bool ct_can_reach(const ct_case *t, cache_time time);

/* Moves to the time, or skips the case if it cannot. A store's own clock never moves back. */
void ct_move_to(ct_case *t, cache_time time);

/* Rows that expire by this may lapse by the machine's clock while a space is in use. */
cache_time ct_lapsed_by_machine(const ct_case *t);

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
