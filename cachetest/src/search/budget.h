/* How much to search. It goes by the depth and by what the store's calls do, never by the clock. */
#ifndef CT_BUDGET_H
#define CT_BUDGET_H

#include "execute/plan.h"

/* Sees what the store's calls do, and leaves its medium in the settings. */
extern const ct_case_def ct_observe_medium_job;

/*
 * Each takes the count that suits a standard run on a store in files, and scales it to this run,
 * within the bounds. They are for plain calls, for programs with an overlap or a fault, and for
 * those that kill a process.
 */
size_t ct_calls(const ct_case *t, size_t least, size_t usual, size_t most);
size_t ct_races(const ct_case *t, size_t least, size_t usual, size_t most);
size_t ct_kills(const ct_case *t, size_t least, size_t usual, size_t most);

static inline bool ct_is_in_memory(const ct_case *t)
{
    return t->shared->settings.medium == CT_IN_MEMORY;
}

static inline size_t ct_pick(ct_case *t, size_t count)
{
    return (size_t)ct_random_below(&t->random, count);
}

#endif
