#include "explain/witness.h"

#include "explain/describe.h"

#include <stdlib.h>
#include <string.h>

enum {
    LINES_OF_CONTEXT = 7,
    ANSWERS_NAMED = 3,
    SMALL_BUDGET = 100000
};

static bool any_overlap(const ct_stage *stage, const ct_selection *selection)
{
    for (size_t i = 0; i < selection->count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (ct_calls_overlap(&stage->calls[selection->calls[i]],
                                 &stage->calls[selection->calls[j]]))
                return true;
        }
    }
    return false;
}

/* A call that no order needs may still be the one that did the damage. */
static void select_context(ct_selection *selection, const ct_stage *stage, uint32_t first,
                           const ct_call *culprit)
{
    for (uint32_t i = first; i < stage->call_count; i++) {
        const ct_call *call = &stage->calls[i];
        bool is_step = call->action == CT_NOTE || call->action == CT_CLOSE;
        if (call->meddled ||
            (is_step && call->progress != CT_PLANNED && call->start < culprit->start))
            ct_select(selection, i);
    }
    const ct_selection proof = *selection;
    bool shows_a_race = any_overlap(stage, &proof);
    for (uint32_t i = first; i < stage->call_count && selection->count < LINES_OF_CONTEXT; i++) {
        const ct_call *call = &stage->calls[i];
        bool suspect = !shows_a_race && ct_same_key(&call->key, &culprit->key);
        for (size_t j = 0; j < proof.count; j++) {
            const ct_call *shown = &stage->calls[proof.calls[j]];
            if (ct_call_ended(shown) && (suspect || shown->meddled) &&
                ct_calls_overlap(call, shown))
                ct_select(selection, i);
        }
    }
}

/* What an earlier close left on the disk may be what misleads the store. */
static void select_earlier_close(ct_selection *selection, const ct_stage *stage, uint32_t first)
{
    while (first > 0 && stage->calls[first - 1].action != CT_CLOSE)
        first--;
    if (first > 0)
        ct_select(selection, first - 1);
}

/* A value that nobody wrote is often part of the last write, which a proof can do without. */
static void select_last_write(ct_selection *selection, const ct_stage *stage, uint32_t first,
                              const ct_call *culprit)
{
    const ct_call *last = NULL;
    for (const ct_call *call = stage->calls + first; call < culprit; call++) {
        if (ct_call_writes_value(call) && call->seen.id == culprit->seen.id)
            return;
        if (ct_call_writes_value(call) && call->progress == CT_RETURNED &&
            call->result == CACHE_OK && ct_same_key(&call->key, &culprit->key))
            last = call;
    }
    if (last)
        ct_select(selection, (uint32_t)(last - stage->calls));
}

/* Whether the calls that began before the culprit ended would allow it this other answer. */
static bool would_allow(const ct_history *history, size_t culprit, cache_result result,
                        ct_value_id value)
{
    const ct_event *asked = &history->events[culprit];
    ct_event *events = ct_alloc(history->count, sizeof *events);
    events[0] = *asked;
    events[0].op.result = result;
    events[0].op.value = value;
    size_t count = 1;
    for (size_t i = 0; i < history->count; i++) {
        if (i != culprit && history->events[i].start < asked->end)
            events[count++] = history->events[i];
    }
    bool allowed = ct_check_history(events, count, SMALL_BUDGET, &(ct_witness){0}) == CT_LAWFUL;
    free(events);
    return allowed;
}

static void list_lawful_answers(char *text, size_t capacity, const ct_stage *stage,
                                const ct_history *history, size_t culprit,
                                const ct_selection *shown)
{
    const ct_op *op = &history->events[culprit].op;
    if (op->method != CT_GET) {
        cache_result other = op->result == CACHE_OK ? CACHE_NO : CACHE_OK;
        if (would_allow(history, culprit, other, op->value))
            ct_format(text, capacity, "%s", ct_result_name(other));
        return;
    }
    for (size_t i = 0, named = 0; i < shown->count && named < ANSWERS_NAMED; i++) {
        const ct_call *call = &stage->calls[shown->calls[i]];
        char value[64];
        ct_digest_text(value, sizeof value, &call->seen);
        if (ct_call_writes_value(call) && !strstr(text, value) &&
            would_allow(history, culprit, CACHE_OK, call->seen.id))
            ct_append(text, capacity, "%s%s", named++ ? " or " : "", value);
    }
    if (would_allow(history, culprit, CACHE_NO, 0))
        ct_append(text, capacity, "%sa miss", *text ? " or " : "");
}

static bool raced(const ct_stage *stage, const ct_selection *shown, const ct_call *call)
{
    bool any = false;
    for (size_t i = 0; i < shown->count; i++)
        any |= ct_calls_overlap(call, &stage->calls[shown->calls[i]]);
    return any && call->action < CT_METHOD_COUNT;
}

/* A call that was paused is the likelier cause, but the one that waited for it may be too. */
static void name_usual_causes(ct_stage *stage, const ct_selection *shown)
{
    static const char *const causes[CT_METHOD_COUNT] = {
        [CT_GET] = "get reads, or clears away an expired row, outside its lock",
        [CT_SET] = "set deletes and inserts, or writes value and expiry, in two steps",
        [CT_ADD] = "add looks and then writes, and lets go of its lock in between",
        [CT_DELETE] = "delete finds and then unlinks, in two steps",
        [CT_DELETE_IF] = "delete_if compares and then deletes, in two steps",
        [CT_PRUNE] = "prune lists expired rows and deletes them without looking again",
    };
    ct_outcome *outcome = &stage->outcome;
    const ct_call *named[2] = {0};
    for (int paused = 1; paused >= 0; paused--) {
        for (size_t i = 0; i < shown->count && !named[1]; i++) {
            const ct_call *call = &stage->calls[shown->calls[i]];
            if (call->meddled != paused || !raced(stage, shown, call) ||
                (named[0] && named[0]->action == call->action))
                continue;
            CT_APPEND(outcome->often, "%s%s", named[0] ? "; or " : "", causes[call->action]);
            named[named[0] != NULL] = call;
        }
    }
    if (named[0] && named[0]->handle)
        CT_APPEND(outcome->often, "; or the lock covers only one %s",
                  named[0]->seat >= CT_FIRST_PROCESS ? "process" : "handle");
}

void ct_explain_witness(ct_stage *stage, const ct_history *history, const ct_witness *witness,
                        bool by_method)
{
    const ct_call *culprit = &stage->calls[history->sources[witness->culprit]];
    ct_selection selection = {0};
    for (size_t i = 0; i < witness->count; i++) {
        if (history->sources[witness->events[i]] != CT_NO_CALL)
            ct_select(&selection, history->sources[witness->events[i]]);
    }
    select_context(&selection, stage, history->first, culprit);
    if (culprit->action == CT_GET && culprit->result == CACHE_OK)
        select_last_write(&selection, stage, history->first, culprit);
    ct_select_writers(&selection, stage, history->first);
    select_earlier_close(&selection, stage, history->first);

    char lawful[120] = "";
    list_lawful_answers(lawful, sizeof lawful, stage, history, witness->culprit, &selection);
    char remark[160] = "no order of these calls allows this answer";
    if (lawful[0])
        CT_FORMAT(remark, "expected %s%s", lawful,
                  any_overlap(stage, &selection) ? ", given the other answers" : "");
    ct_describe(stage, &selection, culprit, remark);
    if (by_method)
        name_usual_causes(stage, &selection);
}
