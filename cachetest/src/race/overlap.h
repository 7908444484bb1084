/* A few calls at once, in the midst of calls that are judged one by one. */
#ifndef CT_OVERLAP_H
#define CT_OVERLAP_H

#include "race/schedule.h"

typedef struct ct_request {
    ct_method method;
    cache_key key;
    ct_value value;
    cache_time expires;
} ct_request;

/*
 * Makes up to CT_RIVAL_LIMIT calls at once, on threads that share the first handle. The first is
 * paused at its point of that number, if it has one, while the others run. Their keys are then
 * read, all is judged by the history checker, and the keys are deleted.
 *
 * Where a call might lawfully fail for lack of room, they are made one after another instead.
 */
void ct_judged_overlap(ct_case *t, const ct_request *requests, size_t count, uint32_t pause_at);

#endif
