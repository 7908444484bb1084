/* Chooses, from a journal of any length, the few calls that explain one of them. */
#include "explain/describe.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    WHOLE_SCENE = 9, /* a scene of up to so many calls is shown whole */
    ON_THE_KEY = 5,
    ON_EVERY_KEY = 3
};

void ct_select(ct_selection *selection, uint32_t index)
{
    size_t at = 0;
    while (at < selection->count && selection->calls[at] < index)
        at++;
    if (selection->count == CT_EXHIBIT_LIMIT ||
        (at < selection->count && selection->calls[at] == index))
        return;
    memmove(&selection->calls[at + 1], &selection->calls[at],
            (selection->count++ - at) * sizeof index);
    selection->calls[at] = index;
}

static bool same_row(const ct_call *call, const ct_call *culprit)
{
    return ct_call_has_key(call) && ct_call_has_key(culprit) && call->space == culprit->space &&
           ct_same_key(&call->key, &culprit->key);
}

static bool changed_the_row(const ct_call *call, const ct_call *culprit)
{
    return same_row(call, culprit) && call->action != CT_GET && call->result == CACHE_OK;
}

static bool wrote_the_value(const ct_call *call, const ct_call *culprit)
{
    return culprit->action == CT_GET && ct_call_writes_value(call) &&
           call->seen.id == culprit->seen.id;
}

static bool touches_every_key(const ct_call *call, const ct_call *culprit)
{
    (void)culprit;
    return call->action == CT_PRUNE || call->action == CT_CLOSE || call->action == CT_NOTE;
}

static bool was_meddled_with(const ct_call *call, const ct_call *culprit)
{
    (void)culprit;
    return call->meddled;
}

static bool worth_showing(const ct_call *call, const ct_call *culprit)
{
    (void)culprit;
    return call->action != CT_DESCRIBE;
}

typedef bool relation(const ct_call *call, const ct_call *culprit);

static void select_latest(ct_selection *selection, const ct_stage *stage, uint32_t from,
                          uint32_t culprit, relation *related, size_t most)
{
    for (uint32_t i = culprit; i-- > from && most > 0;) {
        if (stage->calls[i].progress != CT_PLANNED &&
            related(&stage->calls[i], &stage->calls[culprit])) {
            ct_select(selection, i);
            most--;
        }
    }
}

void ct_select_writers(ct_selection *selection, const ct_stage *stage, uint32_t before)
{
    const ct_selection chosen = *selection;
    for (size_t i = 0; i < chosen.count; i++) {
        uint32_t at = before;
        while (at > 0 && !changed_the_row(&stage->calls[at - 1], &stage->calls[chosen.calls[i]]))
            at--;
        if (at > 0 && ct_call_writes_value(&stage->calls[at - 1]))
            ct_select(selection, at - 1);
    }
}

static ct_selection select_causes(const ct_stage *stage, uint32_t culprit)
{
    ct_selection selection = {0};
    uint32_t scene = CT_MIN(stage->scene, culprit);
    while (scene < culprit && stage->calls[scene].action == CT_OPEN)
        scene++;

    ct_select(&selection, culprit);
    select_latest(&selection, stage, 0, culprit, was_meddled_with, 1);
    select_latest(&selection, stage, 0, culprit, changed_the_row, 1);
    select_latest(&selection, stage, 0, culprit, wrote_the_value, 1);
    if (culprit - scene < WHOLE_SCENE) {
        select_latest(&selection, stage, scene, culprit, worth_showing, WHOLE_SCENE);
        return selection;
    }
    select_latest(&selection, stage, scene, culprit, same_row, ON_THE_KEY);
    select_latest(&selection, stage, selection.calls[0], culprit, touches_every_key, ON_EVERY_KEY);
    if (selection.count == 1)
        select_latest(&selection, stage, scene, culprit, worth_showing, 2);
    return selection;
}

static void select_rivals(ct_selection *selection, const ct_stage *stage, const ct_call *call)
{
    for (uint32_t i = 0, added = 0; call->seat && i < stage->call_count && added < 3; i++) {
        if (ct_calls_overlap(&stage->calls[i], call)) {
            ct_select(selection, i);
            added++;
        }
    }
}

void ct_explain_call(ct_stage *stage, const ct_call *culprit, const char *remark)
{
    const ct_selection causes = select_causes(stage, (uint32_t)(culprit - stage->calls));
    ct_selection selection = causes;
    for (size_t i = 0; i < causes.count; i++) {
        const ct_call *call = &stage->calls[causes.calls[i]];
        if (call == culprit || (call->meddled && ct_call_ended(call)))
            select_rivals(&selection, stage, call);
    }
    ct_describe(stage, &selection, culprit, remark);
}

const ct_call *ct_call_under_way(const ct_stage *stage)
{
    const ct_call *found = NULL;
    for (size_t i = 0; i < CT_SEATS; i++) {
        const ct_seat *seat = &stage->seats[i];
        uint32_t calling = atomic_load(&seat->calling);
        /* A call that is paused, or waiting for a lock, is the less likely to be at fault. */
        uint32_t state = atomic_load(&seat->mailbox.state);
        if (calling && calling <= CT_JOURNAL_LIMIT &&
            (!found || state == CT_BUSY || state == CT_GONE))
            found = &stage->calls[calling - 1];
        if (found && calling && state == CT_GONE)
            break;
    }
    return found;
}

void ct_explain_interruption(ct_stage *stage, const char *what_happened)
{
    ct_outcome *outcome = &stage->outcome;
    if (outcome->status == CT_FAIL)
        return;
    outcome->status = CT_FAIL;
    stage->call_count = CT_MIN(stage->call_count, CT_JOURNAL_LIMIT);

    const ct_call *call = ct_call_under_way(stage);
    if (call) {
        ct_explain_call(stage, call, what_happened);
        return;
    }
    if (stage->call_count > 0) {
        ct_selection latest = select_causes(stage, stage->call_count - 1);
        ct_describe(stage, &latest, NULL, "");
    }
    CT_FORMAT(outcome->message, "between calls, the store's process %s", what_happened);
}

void ct_ending_text(char *text, size_t capacity, int wait_status)
{
    if (WIFEXITED(wait_status)) {
        ct_format(text, capacity, "called exit(%d)", WEXITSTATUS(wait_status));
        return;
    }
    int signal = WTERMSIG(wait_status);
    const char *name = sigabbrev_np(signal);
    ct_format(text, capacity, "%s SIG%s", signal == SIGKILL ? "was killed by" : "crashed with",
              name ? name : "RT");
}
