#include "run/history.h"

#include "explain/witness.h"
#include "run/journal.h"
#include "run/judge.h"
#include "run/spaces.h"

#include <stdlib.h>

ct_call *ct_unjudged_call(ct_case *t, ct_method method, const cache_key *key, const ct_value *value,
                          cache_time expires)
{
    ct_open(t);
    for (;; t->excuses--) {
        ct_call *call = ct_journal_add(t, method, key, value, expires);
        call->excused = t->excuses > 0;
        /* Or a lock that was left held would take over a minute to show. */
        if (call->excused)
            call->timeout_ms = CT_SECOND;
        ct_journal_run(t, call);
        if (call->result != CACHE_ERROR || !call->excused)
            return call;
        /* Longer each time, for a store that backs off. The last wait is a second. */
        ct_sleep_us(CT_SECOND * 1000 >> 2 * (t->excuses - 1));
    }
}

static bool had_a_rival(const ct_stage *stage, const ct_call *call)
{
    for (uint32_t i = 0; i < stage->call_count; i++) {
        if (ct_call_ended(&stage->calls[i]) && ct_calls_overlap(call, &stage->calls[i]))
            return true;
    }
    return false;
}

static noreturn void fail_to_recover(ct_case *t, const ct_call *call)
{
    CT_FORMAT(t->stage->outcome.often,
              "the store does not reconnect or reopen, keeps a lock, or left a write half done");
    ct_fail_at(t, call, "the fault is over, and the handle has not recovered");
}

static void police(ct_case *t, const ct_call *call)
{
    if (!ct_call_ended(call) || call->action == CT_NOTE)
        return;
    if (call->abuse)
        ct_fail_at(t, call, "%s", ct_abuse_text(call->abuse));
    if (call->result == CACHE_FULL && !call->cramped)
        ct_fail_at(t, call, "it has room, so it is not full");
    if (call->result == CACHE_ERROR && !call->excused) {
        if (had_a_rival(t->stage, call) && !t->has_killed)
            CT_FORMAT(t->stage->outcome.often,
                      "a busy lock, a deadlock or a duplicate key is not waited out; two calls got "
                      "past the lock; or earlier calls, not shown, used something up");
        else if (call > t->stage->calls && call[-1].result == CACHE_ERROR && call[-1].excused)
            fail_to_recover(t, call);
        bool waited = call->timeout_ms && call->took_us >= call->timeout_ms * INT64_C(900);
        ct_fail_at(t, call, "%s",
                   waited ? "it ran out of time, though nothing stood in its way"
                          : "an error needs a cause, and its timeout_ms had not passed");
    }
}

static void add_event(ct_history *h, ct_event event, uint32_t source)
{
    h->sources[h->count] = source;
    h->events[h->count++] = event;
}

/* A history that spans two spaces uses no key in both. */
static uint32_t number_key(ct_case *t, ct_history *h, ct_rows *keys, const ct_call *call)
{
    size_t known = keys->count;
    const ct_entry *numbered = ct_rows_at(keys, &call->key);
    uint32_t number = (uint32_t)(numbered - keys->entries);
    ct_row row = ct_rows_at(&t->spaces[call->space].rows, &call->key)->row;
    if (keys->count > known && row.value) {
        ct_op write = {CT_SET, CACHE_OK, row.value, row.expires,
                       .grace = row.dead_by - row.expires};
        add_event(h, (ct_event){write, number, -2, -1}, CT_NO_CALL);
    }
    return number;
}

/* A failed write may land at any time, but once its value has been read it has landed. */
static int64_t grace_of_failed_write(const ct_case *t, const ct_call *write)
{
    const ct_call *end = t->stage->calls + t->stage->call_count;
    for (const ct_call *call = write + 1; call < end; call++) {
        if (call->seen.id != write->seen.id || !ct_same_key(&call->key, &write->key))
            continue;
        if (call->action != CT_GET)
            break;
        return t->traits->clock_grain_ms + call->clock + call->drift - write->clock;
    }
    return CT_LAST_TIME;
}

static void add_call(ct_case *t, ct_history *h, ct_rows *keys, uint32_t index)
{
    const ct_call *call = &t->stage->calls[index];
    ct_event event = {ct_call_op(call, t->traits), 0, call->start, call->end};
    event.op.lapsed_through = CT_MAX(event.op.lapsed_through, t->spaces[0].lapsed_through);
    /* What broke the interface is told on its own, unless something went wrong before it. */
    if (!ct_call_ended(call) || call->abuse) {
        event.op.result = CACHE_ERROR;
        event.end = CT_NEVER_RETURNED;
    }
    if (ct_claims(t, CACHE_OWN_CLOCK) && ct_call_writes_value(call) &&
        event.op.result == CACHE_ERROR)
        event.op.grace = grace_of_failed_write(t, call);
    if (ct_call_has_key(call))
        event.key = number_key(t, h, keys, call);
    add_event(h, event, index);
}

void ct_police_history(ct_case *t, uint32_t first)
{
    for (uint32_t i = first; i < t->stage->call_count; i++)
        police(t, &t->stage->calls[i]);
}

void ct_judge_history(ct_case *t, uint32_t first)
{
    ct_stage *stage = t->stage;
    size_t most = 2 * (size_t)(stage->call_count - first);
    ct_history h = {first, ct_resize(NULL, most, sizeof *h.events),
                    ct_resize(NULL, most, sizeof *h.sources)};
    ct_rows keys = {0};
    for (uint32_t i = first; i < stage->call_count; i++) {
        if (stage->calls[i].action < CT_METHOD_COUNT && stage->calls[i].progress != CT_PLANNED)
            add_call(t, &h, &keys, i);
    }
    ct_witness witness;
    ct_ruling ruling = ct_check_history(h.events, h.count, 0, &witness);
    if (ruling == CT_UNLAWFUL)
        ct_explain_witness(stage, &h, &witness, t->suspects_any_method);
    for (size_t i = 0; i < h.count; i++) {
        if (h.sources[i] != CT_NO_CALL)
            ct_take_note(t, &stage->calls[h.sources[i]]);
    }
    free(h.events);
    free(h.sources);
    ct_rows_free(&keys);

    if (ruling == CT_UNLAWFUL)
        ct_conclude(t, CT_FAIL);
    ct_police_history(t, first);
    if (ruling == CT_UNDECIDED)
        ct_conclude_saying(t, CT_OUT_OF_BUDGET, "the history checker ran out of its budget");
}
