/* A step as it was made, from its arguments to its answer. */
#ifndef CT_CALL_H
#define CT_CALL_H

#include "contract/violation.h"
#include "program/step.h"

typedef enum ct_progress {
    CT_PLANNED,
    CT_STARTED,
    CT_RETURNED
} ct_progress;

#define CT_NO_TOTAL INT64_MIN

typedef struct ct_call {
    ct_step step; /* with its times as the store sees them, not from T */
    cache_time now;
    int32_t timeout_ms;
    bool implied;  /* by another step, as an open, a repeat or a retry is */
    bool may_fail; /* there is a fault in its overlap, or its handle is recovering from one */

    uint8_t progress;
    uint8_t abuse;  /* a ct_violation */
    bool injected;  /* it came to its injection's point */
    bool deferred;  /* to the history checker */
    bool io_failed; /* or may have: its overlap met a fault, or its handle has not worked since */
    ct_deviations occasions; /* as the oracle saw them; see ct_deviate */
    uint32_t place;          /* of its injection, by the history's count of them; or 0 */
    cache_result result;
    ct_digest seen; /* the value passed in, or the one that a get handed back */
    int64_t total;  /* that an increment handed back, or CT_NO_TOTAL */
    int64_t start;  /* sequence numbers, which order the calls of all clients */
    int64_t end;
    int64_t took_us;           /* measured only on a thread or a process */
    cache_time clock;          /* for a store with its own clock: the machine's, as it began */
    int64_t drift;             /* and how far that moved during the call */
    cache_time lapsed_through; /* as the oracle saw it */
} ct_call;

/* A process may be killed after its call has returned, and before it has a sequence number. */
static inline bool ct_call_ended(const ct_call *call)
{
    return call->progress == CT_RETURNED && call->end;
}

static inline bool ct_same_row(const ct_call *a, const ct_call *b)
{
    return ct_is(a->step.op, CT_TAKES_KEY) && ct_is(b->step.op, CT_TAKES_KEY) &&
           ct_space_of(a->step.handle) == ct_space_of(b->step.handle) &&
           ct_same_key(&a->step.key, &b->step.key);
}

/* Whether two calls were under way at once. */
bool ct_calls_overlap(const ct_call *a, const ct_call *b);

/* A method's call as the model sees it. One that never returned has failed. */
ct_op ct_call_op(const ct_call *call, const cache_traits *traits);

/* The same, for a store that has those deviations. */
ct_op ct_deviant_op(const ct_call *call, const cache_traits *traits, ct_deviations granted);

#endif
