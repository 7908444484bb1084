#include "history/history.h"

#include <sys/mman.h>

enum {
    KEPT_FOR_CLEARING_UP = 8 * CT_HANDLES,
    LEAST_FREED = 12 * 1000
};

void ct_history_clear(ct_history *history, cache_time origin)
{
    history->count = history->begin = history->scene = 0;
    history->first_origin = origin;
}

bool ct_history_has_room(const ct_history *history, size_t count)
{
    return history->count + count + KEPT_FOR_CLEARING_UP <= CT_HISTORY_LIMIT;
}

void ct_history_make_room(ct_history *history)
{
    uint32_t surplus = 0;
    for (uint32_t i = 0; i < history->count; i++)
        surplus += !history->calls[i].implied && history->calls[i].step.op != CT_GET;
    surplus = surplus > CT_HISTORY_LIMIT - LEAST_FREED ? surplus / 2 : 0;

    uint32_t kept = 0;
    for (uint32_t i = 0; i < history->count; i++) {
        const ct_call *call = &history->calls[i];
        history->begin = history->begin == i ? kept : history->begin;
        if (call->implied || (call->step.op == CT_GET && !call->step.client))
            continue;
        if (surplus || kept == CT_HISTORY_LIMIT - LEAST_FREED)
            surplus -= surplus > 0;
        else
            history->calls[kept++] = *call;
    }
    history->count = history->scene = kept;
    history->begin = CT_MIN(history->begin, kept);
}

void ct_history_trim(ct_history *history)
{
    char *unused = (char *)&history->calls[history->count], *end = (char *)(history + 1);
    unused += -(uintptr_t)unused % CT_MIB;
    if (unused < end)
        madvise(unused, (size_t)(end - unused) / CT_MIB * CT_MIB, MADV_REMOVE);
}

void ct_history_forget_read(ct_history *history)
{
    const ct_call *latest = &history->calls[history->count - 1];
    history->count -= latest->step.op == CT_GET && !latest->deferred;
    history->scene = CT_MIN(history->scene, history->count);
}

ct_call *ct_history_add(ct_history *history, const ct_step *step, bool implied)
{
    ct_call *call = &history->calls[history->count];
    memset(&call->now, 0, sizeof *call - offsetof(ct_call, now));
    call->step = *step;
    call->implied = implied;
    history->count++;
    history->made += ct_is(step->op, CT_METHOD);
    return call;
}

void ct_history_sequence(ct_history *history, ct_call *call)
{
    /* Every other client is idle, so this needs no fence. */
    call->start = atomic_load_explicit(&history->sequence, memory_order_relaxed) + 1;
    call->end = call->start + 1;
    atomic_store_explicit(&history->sequence, call->end, memory_order_relaxed);
}

void ct_history_note_place(ct_history *history, ct_call *call, const ct_place *place)
{
    if (call->place || (!place->file[0] && !place->frames[0]))
        return;
    call->place = ++history->place_count;
    history->places[call->place % CT_PLACES_KEPT] = *place;
}

const ct_place *ct_history_place(const ct_history *history, const ct_call *call)
{
    bool is_kept = call->place && history->place_count - call->place < CT_PLACES_KEPT;
    return is_kept ? &history->places[call->place % CT_PLACES_KEPT] : NULL;
}
