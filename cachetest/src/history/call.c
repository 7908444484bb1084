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

static void go_by_its_own_clock(ct_op *op, const ct_call *call)
{
    op->now = ct_is(op->method, CT_TAKES_NOW) ? call->clock : 0;
    op->drift = call->drift;
    op->lapsed_through = CT_MAX(op->lapsed_through, call->clock + call->drift);
}

ct_op ct_call_op(const ct_call *call, const cache_traits *traits)
{
    return ct_deviant_op(call, traits, 0);
}

ct_op ct_deviant_op(const ct_call *call, const cache_traits *traits, ct_deviations granted)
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
    bool has_own_clock = traits->flags & CACHE_OWN_CLOCK;
    if (has_own_clock)
        go_by_its_own_clock(&op, call);
    if (granted)
        ct_deviate(&op, granted, call->occasions, has_own_clock ? traits->clock_grain_ms : 0);
    /* A write that failed may still be on its way, so there is no telling how long it took. */
    if (has_own_clock && ct_is(op.method, CT_TAKES_EXPIRY) && op.expires != CACHE_NEVER)
        op.grace = op.result == CACHE_ERROR ? CT_LAST_TIME : traits->clock_grain_ms + call->drift;
    return op;
}
