/*
 * The one runner. Every call that the kit makes on a store is a step that goes through here, into
 * the history and before the oracle. A step that breaks the contract fails the case.
 */
#ifndef CT_RUNNER_H
#define CT_RUNNER_H

#include "execute/case.h"

/* How to run a program once. All zeros is as it stands. */
typedef struct ct_execution {
    uint64_t salt;           /* changes every key, so that executions can share a space */
    const ct_step *dry_step; /* its injection is left out, and its client notes every point */
    ct_watch watch;          /* of that dry run */
    int64_t deadline_us;     /* if not 0: the rest of the program is then left out */
} ct_execution;

/*
 * Runs the program in the case's spaces, from the case's time on, and settles its history. It is
 * skipped if it needs a method or a claim that the store lacks. Returns how its last overlap
 * ended.
 */
ct_overlap_end ct_execute(ct_case *t, const ct_program *program, const ct_execution *how);

/*
 * For a case that is written by hand: runs one step, with no injection and with the store's own
 * times. Returns a method's last call, and NULL for any other step.
 */
const ct_call *ct_run_step(ct_case *t, const ct_step *step);

/* The same for steps that overlap or have an injection. dry_step may be one of them. */
ct_overlap_end ct_run_together(ct_case *t, const ct_step *steps, size_t count,
                               const ct_step *dry_step, ct_watch watch);

/* From here on, a call that fails is no longer put down to an earlier fault or timeout. */
void ct_expect_recovery(ct_case *t);

#endif
