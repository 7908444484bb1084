#include "client/shared.h"

#include "base/folders.h"
#include "finding/describe.h"

#include <unistd.h>

void (*ct_trace_leak)(ct_shared *shared);

/* Not through stdio, whose lock a client that is still paused may hold. */
void ct_narrate(const ct_shared *shared, const ct_call *calls, size_t count)
{
    for (size_t i = 0; shared->narrates && i < count; i++) {
        char text[PIPE_BUF] = CT_NARRATION;
        if (calls[i].progress == CT_PLANNED)
            continue;
        ct_append_call(text, sizeof text, &shared->history, &calls[i]);
        CT_APPEND(text, "\n");
        if (write(STDOUT_FILENO, text, strlen(text)) < 0)
            return;
    }
}

void ct_space_folder(const ct_shared *shared, unsigned space, char path[static PATH_MAX])
{
    ct_format(path, PATH_MAX, "%s/%s", shared->settings.scratch, shared->spaces[space]);
}

void ct_keep_space(const char *scratch, const char *name, unsigned space, const char *job)
{
    char from[PATH_MAX], to[PATH_MAX];
    CT_FORMAT(from, "%s/%s", scratch, name);
    CT_FORMAT(to, "%s/" CT_KEPT "/%s%s", scratch, job, space ? ".2" : "");
    for (char *slash = to + strlen(scratch) + strlen("/" CT_KEPT "/");
         (slash = strchr(slash, '/'));)
        *slash = '.';
    ct_remove_tree(to);
    ct_link_tree(from, to);
}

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
