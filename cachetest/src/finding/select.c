/* Chooses, from a history of any length, the few calls that explain one of them. */
#include "finding/describe.h"

#include <string.h>

enum {
    WHOLE_SCENE = 9, /* a scene of up to so many calls is shown whole */
    WHOLE_PROGRAM = 16,
    ON_THE_KEY = 5,
    ON_EVERY_KEY = 3,
    FEW_OF_A_KIND = 2
};

void ct_select(ct_selection *selection, uint32_t index)
{
    size_t at = 0;
    while (at < selection->count && selection->calls[at] < index)
        at++;
    if (selection->count == CT_LINE_LIMIT ||
        (at < selection->count && selection->calls[at] == index))
        return;
    memmove(&selection->calls[at + 1], &selection->calls[at],
            (selection->count++ - at) * sizeof index);
    selection->calls[at] = index;
}

static bool changed_the_row(const ct_call *call, const ct_call *failing)
{
    bool clears_it = call->step.op == CT_CLEAR && ct_is(failing->step.op, CT_TAKES_KEY) &&
                     ct_space_of(call->step.handle) == ct_space_of(failing->step.handle);
    return (ct_same_row(call, failing) || clears_it) && ct_is(call->step.op, CT_CHANGES) &&
           call->result == CACHE_OK;
}

/* The call that began the row: not one that renewed it, or counted on. */
static bool began_the_row(const ct_call *call, const ct_call *failing)
{
    return changed_the_row(call, failing) && ct_is(call->step.op, CT_STORES) &&
           call->total == call->step.by;
}

static bool wrote_the_value(const ct_call *call, const ct_call *failing)
{
    return ct_is(failing->step.op, CT_DELIVERS) && ct_is(call->step.op, CT_STORES) &&
           call->seen.id == failing->seen.id;
}

static bool touches_every_key(const ct_call *call, const ct_call *failing)
{
    (void)failing;
    return ct_is(call->step.op, CT_EVERY_KEY);
}

static bool was_injected(const ct_call *call, const ct_call *failing)
{
    (void)failing;
    return call->injected;
}

static bool worth_showing(const ct_call *call, const ct_call *failing)
{
    (void)failing;
    return call->step.op != CT_DESCRIBE;
}

typedef bool relation(const ct_call *call, const ct_call *failing);

static void select_latest(ct_selection *selection, const ct_history *history, uint32_t from,
                          uint32_t failing, relation *related, size_t most)
{
    for (uint32_t i = failing; i-- > from && most > 0;) {
        if (history->calls[i].progress != CT_PLANNED &&
            related(&history->calls[i], &history->calls[failing])) {
            ct_select(selection, i);
            most--;
        }
    }
}

void ct_select_writers(ct_selection *selection, const ct_history *history, uint32_t before)
{
    const ct_selection chosen = *selection;
    for (size_t i = 0; i < chosen.count; i++) {
        uint32_t at = before;
        while (at > history->begin &&
               !changed_the_row(&history->calls[at - 1], &history->calls[chosen.calls[i]]))
            at--;
        if (at == history->begin || !ct_is(history->calls[at - 1].step.op, CT_TAKES_EXPIRY))
            continue;
        ct_select(selection, at - 1);
        if (!began_the_row(&history->calls[at - 1], &history->calls[at - 1]))
            select_latest(selection, history, history->begin, at - 1, began_the_row, 1);
    }
}

/* The line of a step that is shown tells of its repeats. */
static uint32_t past_repeats(const ct_history *history, uint32_t from, uint32_t to)
{
    while (from > 0 && from < to && history->calls[from].implied &&
           history->calls[from].step.op == history->calls[from - 1].step.op)
        from++;
    return from;
}

static bool is_a_write(const ct_call *call)
{
    return ct_is(call->step.op, CT_METHOD) && !ct_is(call->step.op, CT_DELIVERS) &&
           call->progress != CT_PLANNED;
}

size_t ct_count_writes(const ct_history *history, uint32_t from, uint32_t to,
                       size_t counts[static CT_METHOD_COUNT])
{
    size_t sum = 0;
    memset(counts, 0, CT_METHOD_COUNT * sizeof *counts);
    for (uint32_t i = past_repeats(history, from, to); i < to; i++) {
        if (is_a_write(&history->calls[i])) {
            counts[history->calls[i].step.op]++;
            sum++;
        }
    }
    return sum;
}

/* From the last back, since the nearest to the failure are the likeliest to be its cause. */
void ct_select_rare_writes(ct_selection *selection, const ct_history *history)
{
    const ct_selection chosen = *selection;
    for (size_t i = chosen.count; i-- > 0;) {
        uint32_t from = i ? chosen.calls[i - 1] + 1 : history->scene;
        size_t counts[CT_METHOD_COUNT];
        ct_count_writes(history, from, chosen.calls[i], counts);
        from = past_repeats(history, from, chosen.calls[i]);
        for (uint32_t at = chosen.calls[i]; at-- > from;) {
            const ct_call *call = &history->calls[at];
            if (is_a_write(call) && counts[call->step.op] <= FEW_OF_A_KIND &&
                selection->count < WHOLE_PROGRAM)
                ct_select(selection, at);
        }
    }
}

static ct_selection select_causes(const ct_history *history, uint32_t failing)
{
    ct_selection selection = {0};
    uint32_t scene = CT_MIN(history->scene, failing);
    while (scene < failing && history->calls[scene].step.op == CT_OPEN)
        scene++;

    ct_select(&selection, failing);
    select_latest(&selection, history, history->begin, failing, was_injected, 1);
    select_latest(&selection, history, history->begin, failing, changed_the_row, 1);
    select_latest(&selection, history, history->begin, failing, wrote_the_value, 1);
    if (ct_is(history->calls[selection.calls[0]].step.op, CT_EXTRA))
        select_latest(&selection, history, history->begin, failing, began_the_row, 1);
    if (failing - scene < WHOLE_SCENE) {
        select_latest(&selection, history, scene, failing, worth_showing, WHOLE_SCENE);
        return selection;
    }
    select_latest(&selection, history, scene, failing, ct_same_row, ON_THE_KEY);
    select_latest(&selection, history, selection.calls[0], failing, touches_every_key,
                  ON_EVERY_KEY);
    if (selection.count == 1)
        select_latest(&selection, history, scene, failing, worth_showing, 2);
    return selection;
}

static void select_rivals(ct_selection *selection, const ct_history *history, const ct_call *call)
{
    for (uint32_t i = history->begin, added = 0;
         call->step.client && i < history->count && added < 3; i++) {
        if (ct_calls_overlap(&history->calls[i], call)) {
            ct_select(selection, i);
            added++;
        }
    }
}

void ct_explain_call(ct_failure *failure, const ct_history *history, const ct_call *failing,
                     const char *remark)
{
    const ct_selection causes = select_causes(history, (uint32_t)(failing - history->calls));
    ct_selection selection = causes;
    for (size_t i = 0; i < causes.count; i++) {
        const ct_call *call = &history->calls[causes.calls[i]];
        if (call == failing || (call->injected && ct_call_ended(call)))
            select_rivals(&selection, history, call);
    }
    ct_describe(failure, history, selection, failing, remark);
}

void ct_explain_latest(ct_failure *failure, const ct_history *history)
{
    ct_selection latest = {0};
    if (history->count > 0)
        latest = select_causes(history, history->count - 1);
    ct_describe(failure, history, latest, NULL, "");
}

/* The line of its step says how often that was made. */
static bool is_a_mere_repeat(const ct_history *history, const ct_call *call, const ct_call *failing)
{
    const ct_call *first = call;
    while (first->implied && first > history->calls)
        first--;
    return call != first && call != failing && call - first <= first->step.again &&
           !(call->step.spread && ct_same_row(call, failing));
}

void ct_show_whole_program(ct_failure *failure, const ct_history *history)
{
    const ct_line *line = ct_failing_line(&failure->counterexample);
    if (!line || failure->failing >= history->count)
        return;
    const ct_call *failing = &history->calls[failure->failing];
    ct_selection whole = {0};
    for (size_t i = 0; i < failure->shown.count; i++) {
        if (!is_a_mere_repeat(history, &history->calls[failure->shown.calls[i]], failing))
            ct_select(&whole, failure->shown.calls[i]);
    }
    for (uint32_t i = history->begin; i < history->count; i++) {
        const ct_call *call = &history->calls[i];
        bool came_first = i <= failure->failing || ct_calls_overlap(call, failing);
        if (!call->implied && call->progress != CT_PLANNED && (came_first || call->injected))
            ct_select(&whole, i);
    }
    char remark[sizeof failure->remark];
    CT_FORMAT(remark, "%s", failure->remark);
    if (whole.count <= WHOLE_PROGRAM)
        ct_describe(failure, history, whole, failing, remark);
}
