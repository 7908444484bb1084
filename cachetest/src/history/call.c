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

/* A write that failed may still be on its way, so there is no telling how long it took. */
static int64_t grace_of(const ct_call *call, const cache_traits *traits, cache_result result)
{
    if (!(traits->flags & CACHE_OWN_CLOCK) || !ct_is(call->step.op, CT_TAKES_EXPIRY) ||
        call->step.expires == CACHE_NEVER)
        return 0;
    return result == CACHE_ERROR ? CT_LAST_TIME : traits->clock_grain_ms + call->drift;
}

ct_op ct_call_op(const ct_call *call, const cache_traits *traits)
{
    ct_operation method = call->step.op;
    cache_result result = ct_call_ended(call) ? call->result : CACHE_ERROR;
    bool has_total = ct_is(method, CT_COUNTS) && result == CACHE_OK;
    ct_op op = {
        .method = method,
        .result = result,
        .value = has_total ? ct_counter(call->total) : call->seen.id,
        .expires = call->step.expires,
        .now = call->now,
        .lapsed_through = call->lapsed_through,
        .grace = grace_of(call, traits, result),
        .by = call->step.by,
    };
    if (traits->flags & CACHE_OWN_CLOCK) {
        op.now = ct_is(method, CT_TAKES_NOW) ? call->clock : 0;
        op.drift = call->drift;
        op.lapsed_through = CT_MAX(op.lapsed_through, call->clock + call->drift);
    }
    return op;
}

ct_op ct_deviant_op(const ct_call *call, const cache_traits *traits, ct_deviations granted)
{
    if (!granted)
        return ct_call_op(call, traits);
    ct_op op = ct_call_op(call, traits);
    ct_deviate(&op, granted, call->occasions,
               traits->flags & CACHE_OWN_CLOCK ? traits->clock_grain_ms : 0);
    op.grace = grace_of(call, traits, op.result);
    return op;
}
