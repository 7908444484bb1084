#include "call/call.h"

static bool began_before_end_of(const ct_call *a, const ct_call *b)
{
    return a->action != CT_NOTE && a->progress != CT_PLANNED &&
           (!ct_call_ended(b) || a->start < b->end);
}

bool ct_calls_overlap(const ct_call *a, const ct_call *b)
{
    return a->seat != b->seat && began_before_end_of(a, b) && began_before_end_of(b, a);
}

const char *ct_action_name(int action)
{
    static const char *const names[] = {"open", "close", "describe", "drop"};
    if (action < CT_METHOD_COUNT)
        return ct_method_name((ct_method)action);
    return action < CT_NOTE ? names[action - CT_OPEN] : "";
}

const char *ct_abuse_text(ct_abuse abuse)
{
    switch (abuse) {
    case CT_WRONG_RESULT:
        return "gave a result that this method may not give";
    case CT_SILENT_ERROR:
        return "failed with no message in call->error";
    case CT_SINK_TWICE:
        return "called the sink more than once";
    case CT_SINK_ON_MISS:
        return "called the sink, and then said that it missed";
    case CT_NO_SINK_ON_HIT:
        return "said that it hit, but never called the sink";
    case CT_SINK_NONSENSE:
        return "gave the sink a NULL pointer with a size, or a size that no value had";
    case CT_WROTE_TO_LOAN:
        return "wrote into the key or value that it was lent";
    default:
        return "";
    }
}

ct_op ct_call_op(const ct_call *call, const cache_traits *traits)
{
    bool returned = call->progress == CT_RETURNED;
    ct_op op = {
        .method = (ct_method)call->action,
        .result = returned ? call->result : CACHE_ERROR,
        .value = call->seen.id,
        .expires = call->expires,
        .now = call->now,
    };
    if (!(traits->flags & CACHE_OWN_CLOCK))
        return op;

    op.now = ct_method_takes_now(op.method) ? call->clock : 0;
    op.drift = call->drift;
    op.lapsed_through = call->clock + call->drift;
    /* A write that failed may still be on its way, so there is no telling how long it took. */
    if (ct_method_takes_expiry(op.method))
        op.grace = op.result == CACHE_ERROR ? CT_LAST_TIME : traits->clock_grain_ms + call->drift;
    return op;
}
