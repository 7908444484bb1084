/* The incremental judge. */
#include "contract/driver.h"
#include "oracle/crowding.h"
#include "oracle/leeway.h"
#include "oracle/occasions.h"

static ct_space *space_of(ct_oracle *o, const ct_call *call)
{
    return &o->spaces[ct_space_of(call->step.handle)];
}

static bool was_made(const ct_call *call)
{
    return ct_is(call->step.op, CT_METHOD) && call->progress != CT_PLANNED;
}

/* A handle that was given an earlier now than the others may be going by that one. */
static cache_time now_known_to(ct_oracle *o, const ct_call *call)
{
    if (o->traits->flags & CACHE_OWN_CLOCK)
        return call->clock;
    if (ct_is(call->step.op, CT_TAKES_NOW))
        return call->now;
    return CT_MIN(space_of(o, call)->latest_now, o->latest_now[call->step.handle]);
}

static void note_its_time(ct_oracle *o, const ct_call *call, cache_time earliest_now)
{
    ct_space *space = space_of(o, call);
    ct_op op = ct_call_op(call, o->traits);
    if (ct_is(op.method, CT_TAKES_NOW))
        space->latest_now = o->latest_now[call->step.handle] = CT_MIN(op.now, earliest_now);
    space->lapsed_through = CT_MAX(space->lapsed_through, CT_MAX(op.now, op.lapsed_through));
    if (op.result == CACHE_OK)
        o->longest_grace = CT_MAX(o->longest_grace, op.grace);
}

/* To the model, a row that may have been evicted is one that has lapsed. */
static cache_time lapsed_for(const ct_space *space, const ct_entry *entry)
{
    return entry && entry->written < space->evictable_before ? INT64_MAX : space->lapsed_through;
}

/* A call, and what is known as it is judged. */
typedef struct hearing {
    ct_oracle *o;
    const ct_call *call;
    const ct_entry *known; /* its key's entry, unless that is deferred */
    ct_crowding crowding;
} hearing;

static hearing hear(ct_oracle *o, const ct_call *call, const ct_entry *entry, cache_time now,
                    bool is_known)
{
    hearing h = {o, call, is_known ? entry : NULL};
    /* It takes a count of every row, and excuses only an eviction or a refusal. */
    if (o->traits->flags & CACHE_EVICTS || call->result == CACHE_FULL ||
        call->result == CACHE_ERROR)
        h.crowding = ct_crowding_of(space_of(o, call), o->traits, &call->step, entry, now);
    return h;
}

static ct_leeway leeway_under(const hearing *h, ct_deviations granted)
{
    ct_op op = ct_deviant_op(h->call, h->o->traits, granted);
    const ct_entry *entry = h->known;
    bool has_live_row =
        entry && entry->row.value && !entry->unsure && !ct_row_lapsed(&entry->row, &op);
    bool at_capacity = ct_lateness(granted) ? h->crowding.by_late_rows : h->crowding.by_live_rows;
    return ct_leeway_of(h->call, h->o->traits, at_capacity, has_live_row);
}

/* A write that is in doubt may yet evict this one's row too. */
static void note_evictions(const hearing *h)
{
    ct_space *space = space_of(h->o, h->call);
    int64_t at = space->has_doubts ? INT64_MAX : h->o->history->sequence + !h->known;
    if (h->crowding.by_live_rows)
        space->evictable_before =
            CT_MAX(space->evictable_before, space->writes + 1 + space->has_doubts);
    if (h->crowding.by_late_rows)
        space->exposed_at[CT_LATE_EXPIRY] = at;
    if (h->crowding.by_any_rows)
        space->exposed_at[CT_PLAIN_EVICTION] = at;
}

static ct_leeway grant_leeway(const hearing *h)
{
    ct_leeway leeway = leeway_under(h, h->o->tolerance.tolerated);
    if (leeway.may_clear_later)
        space_of(h->o, h->call)->evictable_before = UINT64_MAX;
    if (h->o->traits->flags & CACHE_EVICTS)
        note_evictions(h);
    return leeway;
}

static ct_violation police(const ct_oracle *o, const ct_call *call, ct_leeway leeway)
{
    if (!ct_call_ended(call) || call->abuse)
        return ct_call_ended(call) ? call->abuse : CT_NO_VIOLATION;
    if (call->result == CACHE_FULL && !leeway.may_be_full)
        return CT_NEEDLESS_FULL;
    if (call->result != CACHE_ERROR || leeway.may_fail)
        return CT_NO_VIOLATION;
    bool is_retry = call->implied && call > o->history->calls && call[-1].may_fail &&
                    call[-1].result == CACHE_ERROR;
    return is_retry && ct_is(call->step.op, CT_METHOD) ? CT_NO_RECOVERY : CT_NEEDLESS_ERROR;
}

static ct_ruling retry(void *heard, ct_deviations granted)
{
    const hearing *h = heard;
    ct_op op = ct_deviant_op(h->call, h->o->traits, granted);
    bool is_known = h->known && !h->known->unsure;
    ct_row row = is_known ? ct_row_under(h->known, granted) : (ct_row){0};
    bool is_lawful =
        !police(h->o, h->call, leeway_under(h, granted)) && (!is_known || ct_model_step(&row, &op));
    return is_lawful ? CT_LAWFUL : CT_UNLAWFUL;
}

static ct_verdict convict(hearing *h, ct_violation violation, const ct_entry *entry)
{
    return (ct_verdict){violation, h->call, entry, ct_blame_for(retry, h, h->o->tolerance)};
}

ct_violation ct_violation_of_answer(const ct_history *history, const ct_call *call)
{
    bool yes = call->result == CACHE_OK;
    if (ct_is(call->step.op, CT_COUNTS))
        return CT_WRONG_TOTAL;
    if (yes != ct_is(call->step.op, CT_FINDS))
        return CT_MISSING_ROW;
    if (!ct_is(call->step.op, CT_DELIVERS))
        return CT_PHANTOM_ROW;
    for (const ct_call *write = history->calls; write < history->calls + history->count; write++) {
        if (ct_is(write->step.op, CT_STORES) && write->seen.id == call->seen.id)
            return CT_PHANTOM_ROW;
    }
    return CT_GARBLED_VALUE;
}

/* A miss or a prune close to a row's expiry proves less of a store whose rows die early or late. */
static bool step(const ct_oracle *o, ct_entry *entry, const ct_call *call, const ct_op *op)
{
    const ct_row before = entry->row;
    if (!ct_model_step(&entry->row, op))
        return false;
    if (op->result == CACHE_OK && ct_is(op->method, CT_CHANGES))
        entry->doubted_by = 0;
    if (!before.value || entry->row.value)
        return true;
    EACH_DEVIATION (each, CT_JUST(CT_EARLY_EXPIRY) | CT_JUST(CT_LATE_EXPIRY)) {
        ct_op lenient = ct_deviant_op(call, o->traits, o->tolerance.tolerated | CT_JUST(each));
        ct_row row = entry->doubted = before;
        ct_model_step(&row, &lenient);
        entry->doubted_by |= row.value ? CT_JUST(each) : 0;
    }
    return true;
}

bool ct_oracle_learn(ct_oracle *o, ct_entry *entry, const ct_call *call)
{
    ct_op op = ct_oracle_op(o, call);
    bool changed = op.result == CACHE_OK && ct_is(op.method, CT_CHANGES);
    bool tells_the_whole_row = changed && ct_is(op.method, CT_BLIND | CT_TAKES_VALUE);
    if (entry->unsure && (!tells_the_whole_row || entry->in_doubt))
        return true;
    if (entry->unsure)
        entry->row = (ct_row){ct_is(op.method, CT_FINDS) ? op.value : 0, CACHE_NEVER, CACHE_NEVER};
    bool forks = ct_model_forks(&entry->row, &op);
    if (!step(o, entry, call, &op))
        return false;
    entry->unsure = forks;
    if (changed)
        entry->written = ++space_of(o, call)->writes;
    if (changed && ct_is(op.method, CT_TAKES_EXPIRY) && op.method != CT_TOUCH)
        entry->value = call->step.value;
    return true;
}

/* For a prune or a clear. */
static void sweep_known_rows(ct_oracle *o, const ct_call *call)
{
    ct_rows *rows = &space_of(o, call)->rows;
    ct_op op = ct_oracle_op(o, call);
    for (size_t i = 0; i < rows->keys.count; i++) {
        ct_entry *entry = &rows->entries[i];
        if (!entry->deferred && ct_is(op.method, CT_CHANGES))
            ct_oracle_learn(o, entry, call);
        else if (!entry->deferred)
            step(o, entry, call, &op);
    }
}

static ct_verdict judge_alone(ct_oracle *o, ct_call *call, ct_entry *entry)
{
    ct_space *space = space_of(o, call);
    cache_time now = now_known_to(o, call);
    note_its_time(o, call, INT64_MAX);
    call->lapsed_through = lapsed_for(space, entry);
    call->occasions = ct_exposure_of(space, entry);
    hearing h = hear(o, call, entry, now, true);
    ct_leeway leeway = grant_leeway(&h);
    ct_violation violation = police(o, call, leeway);
    if (violation)
        return convict(&h, violation, entry);

    space->had_large_value |= call->step.value.size > CT_SMALL_VALUE;
    if (call->result == CACHE_ERROR)
        entry->unsure |= !leeway.failure_is_clean;
    else if (!ct_oracle_learn(o, entry, call))
        return convict(&h, ct_violation_of_answer(o->history, call), entry);
    ct_note_write(entry, call);
    return (ct_verdict){0};
}

static int64_t first_start(const ct_call *calls, size_t count)
{
    int64_t first = INT64_MAX;
    for (const ct_call *call = calls; call < calls + count; call++)
        first = was_made(call) ? CT_MIN(first, call->start) : first;
    return first;
}

static void defer_key(ct_oracle *o, const ct_call *call, int64_t began, bool alone)
{
    ct_space *space = space_of(o, call);
    ct_entry *entry = ct_oracle_entry(o, &call->step);
    ct_op op = ct_oracle_op(o, call);
    if (!entry->deferred) {
        entry->deferred_at = began;
        entry->live_until = entry->row.dead_by;
    }
    entry->deferred = true;
    if (!ct_is(op.method, CT_CHANGES) || op.result == CACHE_NO || op.result == CACHE_FULL)
        return;

    space->writes++;
    space->has_doubts |= entry->in_doubt |= op.result == CACHE_ERROR;
    space->had_large_value |= call->step.value.size > CT_SMALL_VALUE;
    if (alone && !entry->in_doubt && !ct_is(op.method, CT_COUNTS))
        entry->live_until = 0;
    entry->live_until = CT_MAX(entry->live_until, op.expires + op.grace);
    if (call->step.value.size > CT_SMALL_VALUE)
        entry->value = call->step.value;
}

static ct_entry *entry_of(ct_oracle *o, const ct_call *call)
{
    return ct_is(call->step.op, CT_TAKES_KEY) ? ct_oracle_entry(o, &call->step) : NULL;
}

/* Each of the calls may have gone first or last, so each is judged by the worst of both. */
static ct_verdict defer(ct_oracle *o, ct_call *calls, size_t count)
{
    ct_call *end = calls + count;
    const ct_entry *sole = count == 1 ? entry_of(o, calls) : NULL;
    bool is_known = sole && !sole->deferred;
    cache_time earliest_now = INT64_MAX;
    int64_t began = first_start(calls, count);
    ct_note_occasions(o, calls, count);
    for (ct_call *call = calls; call < end; call++) {
        if (was_made(call) && ct_is(call->step.op, CT_TAKES_KEY))
            defer_key(o, call, began, count == 1);
        if (was_made(call) && ct_is(call->step.op, CT_TAKES_NOW))
            earliest_now = CT_MIN(earliest_now, call->now);
    }

    for (ct_call *call = calls; call < end; call++) {
        const ct_entry *entry = was_made(call) ? entry_of(o, call) : NULL;
        call->lapsed_through = lapsed_for(space_of(o, call), entry);
        cache_time now = CT_MIN(now_known_to(o, call), earliest_now);
        hearing h = hear(o, call, entry, now, is_known);
        ct_leeway leeway = grant_leeway(&h);
        ct_violation violation = police(o, call, leeway);
        if (violation)
            return convict(&h, violation, NULL);
        bool refused = call->result == CACHE_ERROR && leeway.failure_is_clean;
        call->deferred = was_made(call) && !refused && !leeway.may_do_less;
    }

    for (ct_call *call = calls; call < end; call++) {
        const ct_entry *entry = call->deferred ? entry_of(o, call) : NULL;
        if (call->deferred)
            call->lapsed_through = lapsed_for(space_of(o, call), entry);
        if (entry && count > 1) /* another of them may have evicted its row */
            call->occasions |= ct_exposure_of(space_of(o, call), entry) & ~CT_JUST(CT_LOST_ROW);
        if (call->deferred && ct_is(call->step.op, CT_EVERY_KEY))
            sweep_known_rows(o, call);
    }
    for (const ct_call *call = calls; call < end; call++) {
        if (was_made(call))
            note_its_time(o, call, earliest_now);
        if (was_made(call) && ct_is(call->step.op, CT_TAKES_KEY))
            ct_note_write(entry_of(o, call), call);
    }
    return (ct_verdict){0};
}

ct_verdict ct_oracle_judge(ct_oracle *o, ct_call *calls, size_t count)
{
    bool is_clear = count == 1 && ct_call_ended(calls) && !calls->injected && !calls->io_failed &&
                    !(calls->may_fail && calls->result == CACHE_ERROR);
    ct_keys *keys = &space_of(o, calls)->rows.keys;
    size_t known = keys->count;
    ct_entry *entry = is_clear ? entry_of(o, calls) : NULL;
    if (entry && !entry->deferred) {
        ct_verdict verdict = judge_alone(o, calls, entry);
        if (keys->count > known && !ct_is(calls->step.op, CT_CHANGES))
            ct_keys_forget_last(keys); /* most misses are of keys that are never written */
        return verdict;
    }

    ct_verdict verdict = defer(o, calls, count);
    if (!o->first_deferred && !is_clear)
        o->first_deferred = calls;
    return verdict;
}
