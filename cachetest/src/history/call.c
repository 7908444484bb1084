#include "history/call.h"

static bool began_before_end_of(const ct_call *a, const ct_call *b)
{
    return ct_is_call(a->step.op) && a->progress != CT_PLANNED &&
           (!ct_call_ended(b) || a->start < b->end);
}

bool ct_calls_overlap(const ct_call *a, const ct_call *b)
{
    return a->step.client != b->step.client && began_before_end_of(a, b) &&
           began_before_end_of(b, a);
}

ct_op ct_call_op(const ct_call *call, const cache_traits *traits)
{
    ct_op op = {
        .method = call->step.op,
        .result = ct_call_ended(call) ? call->result : CACHE_ERROR,
        .value = call->seen.id,
        .expires = call->step.expires,
        .now = call->now,
        .lapsed_through = call->lapsed_through,
        .by = call->step.by,
    };
    if (ct_is(op.method, CT_COUNTS) && op.result == CACHE_OK)
        op.value = ct_counter(call->total);
    if (!(traits->flags & CACHE_OWN_CLOCK))
        return op;

    op.now = ct_is(op.method, CT_TAKES_NOW) ? call->clock : 0;
    op.drift = call->drift;
    op.lapsed_through = CT_MAX(op.lapsed_through, call->clock + call->drift);
    /* A write that failed may still be on its way, so there is no telling how long it took. */
    if (ct_is(op.method, CT_TAKES_EXPIRY) && op.expires != CACHE_NEVER)
        op.grace = op.result == CACHE_ERROR ? CT_LAST_TIME : traits->clock_grain_ms + call->drift;
    return op;
}
