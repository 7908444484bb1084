/* Hands the deferred calls to the checker, a space at a time. */
#include "oracle/oracle.h"

#include <stdlib.h>

static const ct_call *end_of(const ct_history *history)
{
    return history->calls + history->count;
}

static void add_event(ct_refutation *r, ct_event event, uint32_t source)
{
    r->sources[r->count] = source;
    r->events[r->count++] = event;
}

/* The next call with the write's value, if that is a get. */
static const ct_call *reader_of(const ct_oracle *o, const ct_call *write)
{
    for (const ct_call *call = write + 1; call < end_of(o->history); call++) {
        if (call->seen.id == write->seen.id && ct_same_row(call, write))
            return ct_is(call->step.op, CT_DELIVERS) ? call : NULL;
    }
    return NULL;
}

/* The next increment, if it found a counter that only this one can have started. */
static const ct_call *successor_of(ct_oracle *o, const ct_call *first)
{
    const ct_call *next = NULL;
    for (const ct_call *call = o->first_deferred; call < end_of(o->history); call++) {
        if (call == first || !ct_is(call->step.op, CT_COUNTS) || !ct_same_row(call, first))
            continue;
        if (call < first || (next && call->start < next->end))
            return NULL;
        next = next ? next : call;
    }
    bool found_one =
        next && ct_call_ended(next) && next->result == CACHE_OK && next->total != next->step.by;
    return found_one && !ct_oracle_entry(o, &first->step)->row.value ? next : NULL;
}

/* A failed write may land at any time, but once its row has been seen it has landed. */
static int64_t grace_of_failed_write(ct_oracle *o, const ct_call *write)
{
    const ct_call *seer = ct_is(write->step.op, CT_COUNTS)   ? successor_of(o, write)
                          : ct_is(write->step.op, CT_STORES) ? reader_of(o, write)
                                                             : NULL;
    if (!seer || seer->start < write->start)
        return CT_LAST_TIME;
    return o->traits->clock_grain_ms + seer->clock + seer->drift - write->clock;
}

static ct_event event_of(ct_oracle *o, const ct_call *call, ct_deviations granted)
{
    const ct_space *space = &o->spaces[ct_space_of(call->step.handle)];
    ct_event event = {ct_deviant_op(call, o->traits, granted), 0, call->start,
                      ct_call_ended(call) ? call->end : CT_NEVER_RETURNED};
    if (event.op.result != CACHE_ERROR)
        return event;
    cache_time lapsed = space->evictable_before ? INT64_MAX : space->lapsed_through;
    event.op.lapsed_through = CT_MAX(event.op.lapsed_through, lapsed);
    if (event.op.grace)
        event.op.grace = grace_of_failed_write(o, call);
    return event;
}

static void add_call(ct_oracle *o, ct_refutation *r, ct_keys *keys, const ct_call *call)
{
    ct_event event = event_of(o, call, r->granted);
    const ct_entry *entry =
        ct_is(call->step.op, CT_TAKES_KEY) ? ct_oracle_entry(o, &call->step) : NULL;
    if (!call->deferred || (entry && entry->unsure)) {
        /* Only its now counts, which may lapse other rows. A prune that failed says no more. */
        if (!ct_is(event.op.method, CT_TAKES_NOW))
            return;
        event.op.method = CT_PRUNE;
        event.op.result = CACHE_ERROR;
    } else if (entry) {
        size_t known = keys->count;
        event.key = (uint32_t)ct_key_number(keys, &call->step.key);
        ct_row row = ct_row_under(entry, r->granted);
        ct_op write = {CT_SET, CACHE_OK, row.value, row.expires,
                       .grace = row.dead_by - row.expires};
        /* It was there before any call of that overlap began, a clear included. */
        int64_t before = entry->deferred_at - 1;
        if (keys->count > known && row.value)
            add_event(r, (ct_event){write, event.key, before, before}, CT_NO_CALL);
    }
    add_event(r, event, (uint32_t)(call - o->history->calls));
}

static ct_ruling check_space(ct_oracle *o, unsigned space, ct_refutation *r, ct_witness *witness)
{
    ct_keys keys = {0};
    r->count = 0;
    for (const ct_call *call = o->first_deferred; call < end_of(o->history); call++) {
        if (call->progress != CT_PLANNED && ct_space_of(call->step.handle) == space)
            add_call(o, r, &keys, call);
    }
    ct_keys_free(&keys);
    return ct_check_history(r->events, r->count, 0, witness);
}

/* The refutation is to be freed, whatever the ruling. */
static ct_ruling check(ct_oracle *o, ct_deviations granted, ct_refutation *r, bool with_witness)
{
    size_t most = 2 * (size_t)(end_of(o->history) - o->first_deferred);
    *r = (ct_refutation){.first = (uint32_t)(o->first_deferred - o->history->calls),
                         .granted = granted,
                         .events = ct_resize(NULL, most, sizeof *r->events),
                         .sources = ct_resize(NULL, most, sizeof *r->sources)};
    ct_ruling ruling = CT_LAWFUL;
    for (unsigned space = 0; space < CT_SPACES && ruling == CT_LAWFUL; space++)
        ruling = check_space(o, space, r, with_witness ? &r->witness : NULL);
    return ruling;
}

static ct_ruling retry(void *oracle, ct_deviations granted)
{
    ct_refutation r;
    ct_ruling ruling = check(oracle, granted, &r, false);
    ct_refutation_free(&r);
    return ruling;
}

static const ct_call *failing_call(const ct_oracle *o, const ct_refutation *r)
{
    return &o->history->calls[r->sources[r->witness.failing]];
}

/* A deviation may explain the first answer that is wrong, and must not hide one that none does. */
static void look_past_deviations(ct_oracle *o, ct_refutation *r)
{
    ct_refutation other;
    if (check(o, CT_ALL_DEVIATIONS, &other, true) == CT_UNLAWFUL &&
        failing_call(o, &other) != failing_call(o, r)) {
        const ct_refutation first = *r;
        *r = other;
        other = first;
    }
    ct_refutation_free(&other);
}

bool ct_oracle_has_a_case(ct_oracle *o)
{
    return o->first_deferred && retry(o, o->tolerance.tolerated) == CT_UNLAWFUL;
}

bool ct_oracle_suspects_an_error(ct_oracle *o, ct_call *call)
{
    if (call->result != CACHE_NO || ct_oracle_op(o, call).result != CACHE_ERROR)
        return false;
    call->occasions &= ~CT_HIDDEN_ERRORS;
    ct_ruling as_it_stands = retry(o, o->tolerance.tolerated);
    call->occasions |= CT_HIDDEN_ERRORS;
    return as_it_stands == CT_UNLAWFUL;
}

/* The latest of the deferred calls that is a clear, or else the first of them. */
static const ct_call *last_clear(const ct_oracle *o)
{
    const ct_call *call = end_of(o->history) - 1;
    while (call > o->first_deferred && call->step.op != CT_CLEAR)
        call--;
    return call;
}

/* A row is known again once a call that ran alone has replaced it, if no clear has come since. */
static void end_deferrals(ct_oracle *o)
{
    const ct_call *end = end_of(o->history);
    const ct_call *clear = last_clear(o);
    for (const ct_call *call = o->first_deferred; call < end; call++) {
        if (!ct_is(call->step.op, CT_TAKES_KEY) || call->progress == CT_PLANNED)
            continue;
        ct_entry *entry = ct_oracle_entry(o, &call->step);
        bool overlapped =
            call->step.joins || (call + 1 < end && call[1].step.joins) || call < clear;
        entry->unsure |= entry->deferred || (call->deferred && overlapped);
        entry->deferred = false;
        uint64_t written = entry->written; /* it may have been evicted since */
        if (call->deferred && !overlapped && !ct_oracle_learn(o, entry, call))
            entry->unsure = true;
        entry->written = written;
    }
    o->first_deferred = NULL;
}

ct_ruling ct_oracle_settle(ct_oracle *o, ct_refutation *r)
{
    if (!o->first_deferred)
        return CT_LAWFUL;
    ct_ruling ruling = check(o, o->tolerance.tolerated, r, true);
    if (ruling == CT_UNLAWFUL)
        r->blame = ct_blame_for(retry, o, o->tolerance);
    ruling = r->blame.is_undecided ? CT_UNDECIDED : ruling;
    if (ruling == CT_UNLAWFUL && !r->blame.deviation)
        look_past_deviations(o, r);
    end_deferrals(o);
    if (ruling == CT_UNLAWFUL)
        r->violation = ct_violation_of_answer(o->history, failing_call(o, r));
    else
        ct_refutation_free(r);
    return ruling;
}

void ct_refutation_free(ct_refutation *refutation)
{
    free(refutation->events);
    free(refutation->sources);
}
