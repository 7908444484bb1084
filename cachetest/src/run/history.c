#include "run/history.h"

#include "checker/checker.h"
#include "explain/describe.h"
#include "run/journal.h"
#include "run/judge.h"
#include "run/spaces.h"

#include <stdlib.h>

enum {
    NO_CALL = INT32_MAX,
    LINES_OF_CONTEXT = 9
};

typedef struct history {
    ct_event *events;
    uint32_t *sources; /* each event's place in the journal, or NO_CALL for a starting row */
    size_t count;
    ct_rows keys; /* only to number them */
} history;

ct_call *ct_unjudged_call(ct_case *t, ct_method method, const cache_key *key, const ct_value *value,
                          cache_time expires)
{
    ct_open(t);
    for (;; t->excuses--) {
        ct_call *call = ct_journal_add(t, method, key, value, expires);
        call->excused = t->excuses > 0;
        ct_journal_run(t, call);
        if (call->result != CACHE_ERROR || !call->excused)
            return call;
        /* Longer each time, for a store that backs off. The last wait is a second. */
        ct_sleep_us(CT_SECOND * 1000 >> 2 * (t->excuses - 1));
    }
}

static bool has_ended(const ct_call *call)
{
    return call->progress == CT_RETURNED && call->end;
}

static void police(ct_case *t, const ct_call *call)
{
    if (!has_ended(call) || call->action == CT_NOTE)
        return;
    if (call->abuse)
        ct_fail_at(t, call, "%s", ct_abuse_text(call->abuse));
    if (call->result == CACHE_FULL && !call->cramped)
        ct_fail_at(t, call, "it has room, so it is not full");
    if (call->result == CACHE_ERROR && !call->excused) {
        bool waited = call->timeout_ms && call->took_us >= call->timeout_ms * INT64_C(900);
        ct_fail_at(t, call, "%s",
                   waited ? "it ran out of time, though nothing stood in its way"
                          : "an error needs a cause, and its timeout_ms had not passed");
    }
}

static void add_event(history *h, ct_event event, uint32_t source)
{
    h->sources[h->count] = source;
    h->events[h->count++] = event;
}

static uint32_t number_key(ct_case *t, history *h, const cache_key *key)
{
    size_t known = h->keys.count;
    const ct_entry *numbered = ct_rows_at(&h->keys, key);
    uint32_t number = (uint32_t)(numbered - h->keys.entries);
    ct_row row = ct_rows_at(&t->spaces[0].rows, key)->row;
    if (h->keys.count > known && row.value) {
        ct_op write = {CT_SET, CACHE_OK, row.value, row.expires,
                       .grace = row.dead_by - row.expires};
        add_event(h, (ct_event){write, number, -2, -1}, NO_CALL);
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

static void add_call(ct_case *t, history *h, uint32_t index)
{
    const ct_call *call = &t->stage->calls[index];
    ct_event event = {ct_call_op(call, t->traits), 0, call->start, call->end};
    event.op.lapsed_through = CT_MAX(event.op.lapsed_through, t->spaces[0].lapsed_through);
    if (!has_ended(call)) {
        event.op.result = CACHE_ERROR;
        event.end = CT_NEVER_RETURNED;
    }
    if (ct_claims(t, CACHE_OWN_CLOCK) && ct_call_writes_value(call) &&
        event.op.result == CACHE_ERROR)
        event.op.grace = grace_of_failed_write(t, call);
    if (ct_call_has_key(call))
        event.key = number_key(t, h, &call->key);
    add_event(h, event, index);
}

static bool overlap(const ct_call *a, const ct_call *b)
{
    return (!has_ended(b) || a->start < b->end) && (!has_ended(a) || b->start < a->end);
}

/* A call that no order needs may still be the one that did the damage. */
static void select_context(ct_selection *selection, const ct_stage *stage, uint32_t first,
                           const ct_call *culprit)
{
    for (uint32_t i = first; i < stage->call_count; i++) {
        const ct_call *call = &stage->calls[i];
        bool is_step = call->action == CT_NOTE || call->action == CT_CLOSE;
        if (call->meddled || (is_step && call->start < culprit->start))
            ct_select(selection, i);
    }
    const ct_selection proof = *selection;
    for (int same_key = 1; same_key >= 0; same_key--) {
        for (uint32_t i = first; i < stage->call_count && selection->count < LINES_OF_CONTEXT;
             i++) {
            const ct_call *call = &stage->calls[i];
            bool related = !same_key || ct_same_key(&call->key, &culprit->key);
            for (size_t j = 0; related && call->progress != CT_PLANNED && j < proof.count; j++) {
                const ct_call *shown = &stage->calls[proof.calls[j]];
                if (has_ended(shown) && overlap(call, shown) && (same_key || shown->meddled))
                    ct_select(selection, i);
            }
        }
    }
}

static void explain(ct_stage *stage, uint32_t first, const history *h, const ct_witness *witness)
{
    const ct_call *culprit = &stage->calls[h->sources[witness->culprit]];
    ct_selection selection = {0};
    for (size_t i = 0; i < witness->count; i++) {
        if (h->sources[witness->events[i]] != NO_CALL)
            ct_select(&selection, h->sources[witness->events[i]]);
    }
    select_context(&selection, stage, first, culprit);
    ct_select_writers(&selection, stage, first);
    ct_describe(stage, &selection, culprit, "no order of these calls allows this answer");
}

void ct_police_history(ct_case *t, uint32_t first)
{
    for (uint32_t i = first; i < t->stage->call_count; i++)
        police(t, &t->stage->calls[i]);
}

void ct_judge_history(ct_case *t, uint32_t first)
{
    ct_stage *stage = t->stage;
    ct_police_history(t, first);

    size_t most = 2 * (size_t)(stage->call_count - first);
    history h = {ct_resize(NULL, most, sizeof *h.events), ct_resize(NULL, most, sizeof *h.sources)};
    for (uint32_t i = first; i < stage->call_count; i++) {
        if (stage->calls[i].action < CT_METHOD_COUNT && stage->calls[i].progress != CT_PLANNED)
            add_call(t, &h, i);
    }
    ct_witness witness;
    ct_ruling ruling = ct_check_history(h.events, h.count, 0, &witness);
    if (ruling == CT_UNLAWFUL)
        explain(stage, first, &h, &witness);
    for (size_t i = 0; i < h.count; i++) {
        if (h.sources[i] != NO_CALL)
            ct_take_note(t, &stage->calls[h.sources[i]]);
    }
    free(h.events);
    free(h.sources);
    ct_rows_free(&h.keys);

    if (ruling == CT_UNDECIDED)
        CT_FORMAT(stage->outcome.message, "the history checker ran out of its budget");
    if (ruling != CT_LAWFUL)
        ct_conclude(t, ruling == CT_UNLAWFUL ? CT_FAIL : CT_OUT_OF_BUDGET);
}
