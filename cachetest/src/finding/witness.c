#include "finding/verdict.h"

#include "finding/describe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINES_OF_CONTEXT = 7,
    ANSWERS_NAMED = 3,
    SMALL_BUDGET = 100000
};

static bool any_overlap(const ct_history *history, const ct_selection *selection)
{
    for (size_t i = 0; i < selection->count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (ct_calls_overlap(&history->calls[selection->calls[i]],
                                 &history->calls[selection->calls[j]]))
                return true;
        }
    }
    return false;
}

/* A call that no order needs may still be the one that did the damage. */
static void select_context(ct_selection *selection, const ct_history *history, uint32_t first,
                           const ct_call *failing)
{
    for (uint32_t i = first; i < history->count; i++) {
        const ct_call *call = &history->calls[i];
        bool is_step = !ct_is_call(call->step.op) || call->step.op == CT_CLOSE;
        if ((call->injected && call->start < failing->end) ||
            (is_step && call->progress != CT_PLANNED && call->start < failing->start))
            ct_select(selection, i);
    }
    const ct_selection needed = *selection;
    bool shows_a_race = any_overlap(history, &needed);
    for (uint32_t i = first; i < history->count && selection->count < LINES_OF_CONTEXT; i++) {
        const ct_call *call = &history->calls[i];
        bool suspect = !shows_a_race && ct_same_key(&call->step.key, &failing->step.key);
        for (size_t j = 0; j < needed.count; j++) {
            const ct_call *shown = &history->calls[needed.calls[j]];
            if (ct_call_ended(shown) && (suspect || shown->injected) &&
                ct_calls_overlap(call, shown))
                ct_select(selection, i);
        }
    }
}

/* What an earlier close left on the disk may be what misleads the store. */
static void select_earlier_close(ct_selection *selection, const ct_history *history, uint32_t first)
{
    while (first > history->begin && history->calls[first - 1].step.op != CT_CLOSE)
        first--;
    if (first > history->begin)
        ct_select(selection, first - 1);
}

/* A value that nobody wrote is often part of the last write, which a proof can do without. */
static void select_last_write(ct_selection *selection, const ct_history *history, uint32_t first,
                              const ct_call *failing)
{
    const ct_call *last = NULL;
    for (const ct_call *call = history->calls + first; call < failing; call++) {
        if (ct_is(call->step.op, CT_STORES) && call->seen.id == failing->seen.id)
            return;
        if (ct_is(call->step.op, CT_STORES) && call->progress == CT_RETURNED &&
            call->result == CACHE_OK && ct_same_key(&call->step.key, &failing->step.key))
            last = call;
    }
    if (last)
        ct_select(selection, (uint32_t)(last - history->calls));
}

/* Whether the calls that began before the failing call ended would allow it this other answer. */
static bool would_allow(const ct_refutation *proof, size_t failing, cache_result result,
                        ct_value_id value)
{
    const ct_event *asked = &proof->events[failing];
    ct_event *events = ct_alloc(proof->count, sizeof *events);
    events[0] = *asked;
    events[0].op.result = result;
    events[0].op.value = value;
    size_t count = 1;
    for (size_t i = 0; i < proof->count; i++) {
        if (i != failing && proof->events[i].start < asked->end)
            events[count++] = proof->events[i];
    }
    bool allowed = ct_check_history(events, count, SMALL_BUDGET, &(ct_witness){0}) == CT_LAWFUL;
    free(events);
    return allowed;
}

/* A new counter's, or one that goes on from a total that is shown. */
static void list_lawful_totals(char *text, size_t capacity, const ct_history *history,
                               const ct_refutation *proof, size_t failing,
                               const ct_selection *shown)
{
    int64_t named[ANSWERS_NAMED];
    size_t count = 0;
    for (size_t i = 0; i <= shown->count && count < ANSWERS_NAMED; i++) {
        int64_t before = i ? ct_total_of(ct_counter(history->calls[shown->calls[i - 1]].total)) : 0;
        int64_t total = before + proof->events[failing].op.by;
        bool is_new = true;
        for (size_t j = 0; j < count; j++)
            is_new &= named[j] != total;
        if (!is_new || !would_allow(proof, failing, CACHE_OK, ct_counter(total)))
            continue;
        ct_append(text, capacity, "%s%" PRId64, count ? " or " : "", total);
        named[count++] = total;
    }
}

static void list_lawful_answers(char *text, size_t capacity, const ct_history *history,
                                const ct_refutation *proof, size_t failing,
                                const ct_selection *shown)
{
    const ct_op *op = &proof->events[failing].op;
    if (ct_is(op->method, CT_COUNTS)) {
        list_lawful_totals(text, capacity, history, proof, failing, shown);
        return;
    }
    if (!ct_is(op->method, CT_DELIVERS)) {
        cache_result other = op->result == CACHE_OK ? CACHE_NO : CACHE_OK;
        if (would_allow(proof, failing, other, op->value))
            ct_format(text, capacity, "%s", ct_result_name(other));
        return;
    }
    for (size_t i = 0, named = 0; i < shown->count && named < ANSWERS_NAMED; i++) {
        const ct_call *call = &history->calls[shown->calls[i]];
        char value[64];
        ct_digest_text(value, sizeof value, &call->seen);
        if (ct_is(call->step.op, CT_STORES) && !strstr(text, value) &&
            would_allow(proof, failing, CACHE_OK, call->seen.id))
            ct_append(text, capacity, "%s%s", named++ ? " or " : "", value);
    }
    if (would_allow(proof, failing, CACHE_NO, 0))
        ct_append(text, capacity, "%sa miss", *text ? " or " : "");
}

void ct_explain_refutation(ct_failure *failure, const ct_history *history,
                           const ct_refutation *proof)
{
    const ct_witness *witness = &proof->witness;
    const ct_call *failing = &history->calls[proof->sources[witness->failing]];
    ct_selection selection = {0};
    for (size_t i = 0; i < witness->count; i++) {
        uint32_t source = proof->sources[witness->events[i]];
        if (source != CT_NO_CALL)
            ct_select(&selection, source);
    }
    uint32_t first = proof->first;
    select_context(&selection, history, first, failing);
    if (ct_is(failing->step.op, CT_DELIVERS) && failing->result == CACHE_OK)
        select_last_write(&selection, history, first, failing);
    ct_select_writers(&selection, history, first);
    select_earlier_close(&selection, history, first);

    char lawful[120] = "";
    list_lawful_answers(lawful, sizeof lawful, history, proof, witness->failing, &selection);
    char remark[160] = "no order of these calls allows this answer";
    if (lawful[0])
        CT_FORMAT(remark, "expected %s%s", lawful,
                  any_overlap(history, &selection) ? ", given the other answers" : "");
    ct_describe(failure, history, selection, failing, remark);
    failure->violation = proof->violation;
    failure->blame = proof->blame;
    ct_hint_by_fault(failure, history);
}
