/* Cuts a failing program down to the few plain calls and injections that it takes. */
#ifndef CT_SHRINK_H
#define CT_SHRINK_H

#include "program/program.h"

typedef struct ct_shrinking {
    /*
     * Whether the candidate fails in the same way. If so, it may leave off the steps that were
     * never reached, and put each injection where it did the harm.
     */
    bool (*fails)(void *user, ct_program *candidate);
    void *user;
    int64_t deadline_us; /* by ct_elapsed_us */
    bool time_is_dear;   /* the store's clock has to be waited for */
} ct_shrinking;

/* Stops when nothing more can go, or returns false at the deadline. */
bool ct_shrink(ct_program *program, const ct_shrinking *how);

#endif
