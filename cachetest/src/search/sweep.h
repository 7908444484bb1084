/* Tries a program with its injections at each of the points that a dry run finds for them. */
#ifndef CT_SWEEP_H
#define CT_SWEEP_H

#include "execute/runner.h"

enum {
    CT_CHOICE_LIMIT = 256
};

/* Which points to try. */
typedef struct ct_aim {
    ct_watch watch;            /* a fault is aimed at system calls, whatever this says */
    size_t most;               /* of each injection */
    unsigned actions;          /* those of the same effect stand in for an injection's own; or 0 */
    unsigned io;               /* kinds of system call, as by CT_ON; or 0 for any point */
    const char *name;          /* or NULL for any */
    bool at_random;            /* or else the first and last of each sort are kept longest */
    bool exhaustive;           /* go on within a lock, though the others are seen to wait for it */
    const struct ct_aim *next; /* for the injections after the first; or NULL for the same */
} ct_aim;

/* In the order of their points. */
typedef struct ct_choices {
    size_t count;
    ct_injection at[CT_CHOICE_LIMIT];
    bool blocked; /* a client had to wait in the dry run already */
} ct_choices;

/* Runs the program once, on keys of its own. */
ct_overlap_end ct_try(ct_case *t, const ct_program *program);

/* Runs it now on the keys of each of the next so many tries and dry runs, as their set-up. */
void ct_stock_up(ct_case *t, const ct_program *program, size_t count);

/* Runs it without the step's injection, and returns the mailbox that has the step's points. */
const ct_mailbox *ct_dry_run(ct_case *t, const ct_program *program, const ct_step *step,
                             ct_watch watch, bool *blocked);

/* What the step's injection could be. There are none if its client cannot be watched so. */
void ct_find_choices(ct_case *t, const ct_program *program, const ct_step *step, const ct_aim *aim,
                     ct_choices *choices);

/*
 * Tries the first injection that has no point at each of its choices, from the last back, and
 * within each the next such injection, and so on. Returns how many executions had them all.
 */
size_t ct_sweep(ct_case *t, ct_program *program, const ct_aim *aim);

/*
 * For going from the last choice back: how many are left after this one. If the call was in
 * another's way here, it has been ever since it took the lock, so those orders are the same.
 */
size_t ct_choices_left(const ct_choices *choices, size_t tried, ct_overlap_end end);

/* The first step whose injection has no point yet, or NULL. */
ct_step *ct_unaimed_step(ct_program *program);

#endif
