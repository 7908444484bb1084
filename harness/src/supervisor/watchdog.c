/* Waits for a job to end: by itself, by its worker's death, or by making no progress. */
#include "supervisor/reaper.h"
#include "supervisor/slots.h"
#include "supervisor/whereabouts.h"

#include <poll.h>
#include <sys/wait.h>

enum {
    TICK_MS = 100,
    HANGS_TO_REPORT = 4, /* of one method */
    LAST_PATIENCE_MS = 400
};

static const job_result *reap(session *s)
{
    int status;
    for (pid_t pid; (pid = reaper_wait(-1, &status, WNOHANG)) > 0;) {
        EACH_SLOT (s, each) {
            if (each->worker.pid != pid)
                continue;
            worker_kill(&each->worker, true);
            if (each->def)
                return slot_conclude_death(s, each, status);
        }
    }
    return NULL;
}

/* Once a method has hung, or the case has failed, the verdict is in and the wait can be shorter. */
static int64_t patience_ms(const session *s, unsigned hangs, bool has_failed, bool may_skip)
{
    int64_t slowness = s->store->valgrind ? 4 : 1;
    int64_t seconds = s->store->hang_s ? s->store->hang_s : SESSION_USUAL_HANG_S * slowness;
    if (may_skip || (s->hurries && (hangs || has_failed)))
        return LAST_PATIENCE_MS * slowness;
    return CT_SECOND *
           (hangs || has_failed || s->hurries ? MAX(seconds / 7, s->hurries ? 2 : 1) : seconds);
}

static const job_result *check_for_hang(session *s, slot *busy, int64_t waited_us)
{
    uint64_t pulse = worker_pulse(&busy->worker);
    busy->still_us = pulse == busy->pulse ? busy->still_us + waited_us : 0;
    busy->pulse = pulse;

    ct_shared *shared = busy->worker.shared;
    const ct_call *call = ct_call_under_way(shared);
    ct_operation op = call && ct_is_call(call->step.op) ? call->step.op : CT_NOTE;
    unsigned hangs = op != CT_NOTE ? s->hangs[op] : 0;
    bool has_failed = shared->outcome.status == CT_FAIL;
    bool may_skip = hangs >= HANGS_TO_REPORT && s->store->skips_repeated_hangs && busy->def->claim;
    int64_t patience = patience_ms(s, hangs, has_failed, may_skip);
    if (busy->still_us < patience * 1000)
        return NULL;

    if (!s->store->exec)
        whereabouts_ask(&busy->worker);
    worker_kill(&busy->worker, false);
    if (op != CT_NOTE && !has_failed && !s->hurries)
        s->hangs[op]++;
    if (may_skip && !has_failed) {
        shared->outcome.status = CT_SKIP; /* so short a wait proves nothing */
        CT_FORMAT(shared->outcome.failure.message, "its %s has hung too often to be waited for",
                  ct_operation_name(op));
    } else {
        g_autofree char *what =
            g_strdup_printf("hung: no answer in %g s", (double)patience / CT_SECOND);
        ct_explain_interruption(shared, CT_HANG, what);
    }
    job_result *result = slot_conclude(s, busy, true);
    result->hung = true;
    return result;
}

static void wait_for_news(session *s)
{
    struct pollfd fds[1 + 2 * SESSION_WORKER_LIMIT] = {{s->signals, POLLIN, 0}};
    nfds_t count = 1;
    EACH_SLOT (s, each) {
        if (each->worker.pid) {
            fds[count++] = (struct pollfd){each->worker.control, POLLIN, 0};
            fds[count++] = (struct pollfd){each->worker.output, POLLIN, 0};
        }
    }
    poll(fds, count, TICK_MS);
    reaper_interruptions();
}

static const job_result *find_ended(session *s, int64_t waited_us)
{
    EACH_SLOT (s, each) {
        bool done = each->worker.pid && worker_listen(&each->worker);
        slot_echo(s, each, false);
        if (each->def && (done || each->start_error))
            return slot_conclude(s, each, false);
    }
    const job_result *result = reap(s);
    EACH_SLOT (s, each) {
        if (!result && each->def)
            result = check_for_hang(s, each, waited_us);
    }
    return result;
}

const job_result *session_await(session *s)
{
    int64_t checked = ct_elapsed_us();
    const job_result *result = find_ended(s, 0);
    for (int64_t until = checked + TICK_MS * 1000; !result && checked < until;) {
        if (session_interrupted(s))
            break;
        wait_for_news(s);
        int64_t now = ct_elapsed_us();
        /* Time in which the command itself was stopped is not the store's. */
        result = find_ended(s, MIN(now - checked, 2 * TICK_MS * 1000));
        checked = now;
    }
    return result;
}

void session_attend(session *s)
{
    wait_for_news(s);
    find_ended(s, 0);
}
