/*
 * A case's plan is a count of programs, each drawn from the seed and its index alone. Time decides
 * nothing about it. A cap only stops a store that is far too slow, and the outcome then says so.
 */
#ifndef CT_PLAN_H
#define CT_PLAN_H

#include "execute/case.h"

/* Seeds the case, and starts its cap. */
void ct_plan_begin(ct_case *t);

/* Goes through this shard's share of so many programs, seeding the case anew for each. */
#define EACH_PROGRAM(t, index, count)                                                              \
    for (size_t index##_count = ct_plan(t, count), (index) = ct_next_program(t, 0, index##_count); \
         (index) < index##_count; (index) = ct_next_program(t, (index) + 1, index##_count))

size_t ct_plan(ct_case *t, size_t count);
size_t ct_next_program(ct_case *t, size_t from, size_t count);
void ct_seed_program(ct_case *t, size_t index);

/* For a long loop within a program. Once it is false, that program does not count as run. */
bool ct_in_time(ct_case *t);

/* For a cap of the caller's own. */
void ct_cut_short(ct_case *t);

#endif
