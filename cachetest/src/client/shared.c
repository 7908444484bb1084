#include "client/shared.h"

#include "finding/describe.h"

void (*ct_trace_leak)(ct_shared *shared);

const ct_call *ct_call_under_way(const ct_shared *shared)
{
    const ct_call *found = NULL;
    for (size_t i = 0; i < CT_CLIENTS; i++) {
        const ct_slot *client = &shared->clients[i];
        uint32_t calling = atomic_load(&client->calling);
        /* A call that is paused, or waiting for a lock, is the less likely to be at fault. */
        uint32_t state = atomic_load(&client->mailbox.state);
        if (calling && calling <= CT_HISTORY_LIMIT &&
            (!found || state == CT_BUSY || state == CT_GONE))
            found = &shared->history.calls[calling - 1];
        if (found && calling && state == CT_GONE)
            break;
    }
    return found;
}

void ct_explain_interruption(ct_shared *shared, ct_violation violation, const char *what_happened)
{
    ct_failure *failure = &shared->outcome.failure;
    if (shared->outcome.status == CT_FAIL)
        return;
    shared->outcome.status = CT_FAIL;
    ct_history *history = &shared->history;
    history->count = CT_MIN(history->count, CT_HISTORY_LIMIT);
    history->begin = CT_MIN(history->begin, history->count);

    const ct_call *call = ct_call_under_way(shared);
    if (call) {
        const ct_mailbox *mailbox = &shared->clients[call->step.client % CT_CLIENTS].mailbox;
        if (call->injected && mailbox->stopped)
            ct_history_note_place(history, (ct_call *)call, &mailbox->place);
        ct_explain_call(failure, history, call, what_happened);
    } else {
        ct_explain_latest(failure, history);
        CT_FORMAT(failure->message, "between calls, the store's process %s", what_happened);
    }
    failure->violation = violation;
}
