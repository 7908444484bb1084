#include "run/journal.h"

#include "crew/crew.h"
#include "run/clock.h"

#include <stdarg.h>

static ct_call *next_call(ct_case *t)
{
    if (t->stage->call_count == CT_JOURNAL_LIMIT)
        ct_journal_clear(t);
    return &t->stage->calls[t->stage->call_count++];
}

ct_call *ct_journal_add(ct_case *t, int action, const cache_key *key, const ct_value *value,
                        cache_time expires)
{
    ct_call *call = next_call(t);
    *call = (ct_call){
        .action = (uint8_t)action,
        .seat = t->seat,
        .handle = t->handle,
        .space = t->handles[t->handle].space,
        .tight = t->tight,
        .timeout_ms = t->timeout_ms,
        .expires = expires,
    };
    if (key)
        call->key = *key;
    if (value)
        call->value = *value;
    if (ct_method_takes_now((ct_method)action))
        call->now = ct_now(t) + t->now_error;
    /* A real clock can overtake a short expiry, and add is promised that it has not. */
    if (action == CT_ADD && call->now >= expires)
        call->now = expires - 1;
    return call;
}

void ct_journal_run(ct_case *t, ct_call *call)
{
    if (call->seat != 0) {
        ct_crew_run(t, call);
        return;
    }
    /* Every other seat is idle, so the tickets need no fence. */
    _Atomic int64_t *tickets = &t->stage->tickets;
    call->start = atomic_load_explicit(tickets, memory_order_relaxed) + 1;
    call->end = call->start + 1;
    atomic_store_explicit(tickets, call->end, memory_order_relaxed);
    ct_perform(&t->host->caller, call);
}

void ct_journal_clear(ct_case *t)
{
    t->stage->call_count = t->stage->scene = 0;
}

void ct_scene(ct_case *t)
{
    t->stage->scene = t->stage->call_count;
}

void ct_note(ct_case *t, const char *format, ...)
{
    char text[CT_VALUE_HEAD + 1];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    int64_t ticket = atomic_fetch_add(&t->stage->tickets, 1) + 1;
    *next_call(t) = (ct_call){.action = CT_NOTE,
                              .value = ct_text(text),
                              .progress = CT_RETURNED,
                              .start = ticket,
                              .end = ticket};
}
