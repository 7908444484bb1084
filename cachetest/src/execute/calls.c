#include "execute/calls.h"

#include "base/proc.h"
#include "client/shortage.h"
#include "execute/disruption.h"
#include "execute/spaces.h"
#include "inject/stepper.h"
#include "oracle/occasions.h"

static bool wants_an_interceptor(const ct_case *t, unsigned client)
{
    return ct_is_process(client) || !t->shared->settings.out_of_process;
}

/* Without one the case would search less, and might pass for that. */
static void need_its_interceptor(ct_case *t, ct_client *client)
{
    if (!wants_an_interceptor(t, client->number) || !client->obstacle)
        return;
    const char *shortage =
        strcmp(client->obstacle, CT_NO_THREAD) == 0 ? ct_shortage_here() : ct_descriptor_shortage();
    if (!shortage)
        return;
    ct_client_stop(client);
    ct_give_up(t, "%s: system calls cannot be watched", shortage);
}

static void start_client(ct_case *t, unsigned client, char *const *variables)
{
    ct_pool *pool = &t->host->pool;
    if (ct_is_process(client) && !pool->site->peer_command) {
        ct_technique_barred(t, CT_PROCESSES, "the suite is running as a library");
        ct_skip(t, "other processes take the cachetest command");
    }
    int64_t began = ct_elapsed_us();
    bool started =
        variables ? ct_pool_restart(pool, client, variables) : ct_pool_start(pool, client);
    t->deadline_us += ct_elapsed_us() - began;
    if (started) {
        need_its_interceptor(t, &pool->clients[client]);
        return;
    }
    if (!ct_is_process(client) || pool->clients[client].wait_status == CT_NEVER_STARTED)
        ct_give_up(t, "the machine would not give the kit another %s",
                   ct_is_process(client) ? "process" : "thread");
    char ending[64];
    ct_ending_text(ending, sizeof ending, pool->clients[client].wait_status);
    t->shared->peer_died = true;
    ct_fail(t, CT_CRASH, "the store would not load in a second process, which %s", ending);
}

void ct_need_client(ct_case *t, unsigned client)
{
    if (client && !t->host->pool.clients[client].site)
        start_client(t, client, NULL);
    if (ct_is_process(client))
        ct_technique_used(t, CT_PROCESSES);
}

void ct_restart_client(ct_case *t, unsigned client, char *const *variables)
{
    ct_close_handle(t, client, true);
    t->handles[client].has_own_clock = false;
    start_client(t, client, variables);
}

bool ct_sees_syscalls(ct_case *t, unsigned client, ct_technique technique)
{
    const char *obstacle = t->host->pool.clients[client].obstacle;
    if (obstacle && wants_an_interceptor(t, client))
        ct_technique_forbidden(t, technique, obstacle);
    else if (obstacle)
        ct_technique_barred(t, technique, obstacle);
    return !obstacle;
}

static bool can_step(ct_case *t)
{
    if (t->host->no_stepping) {
        ct_technique_barred(t, CT_BY_INSTRUCTION, t->host->no_stepping);
        return false;
    }
    const char *obstacle = ct_stepper_prepare(t->host->site.store.driver);
    if (obstacle)
        ct_technique_forbidden(t, CT_BY_INSTRUCTION, obstacle);
    return !obstacle;
}

/* A bridge's points stand for locks and instructions. A process is paused at its system calls. */
static bool can_watch_runtime(ct_case *t, unsigned client, ct_watch watch)
{
    if (watch == CT_WATCH_INSTRUCTIONS)
        return false;
    if (watch != CT_WATCH_POINTS || ct_is_process(client))
        return ct_sees_syscalls(t, client, CT_AT_SYSCALLS);
    const char *obstacle = t->host->site.runtime->obstacle;
    if (obstacle)
        ct_technique_barred(t, CT_THROUGH_THE_BRIDGE, obstacle);
    return !obstacle;
}

bool ct_can_watch(ct_case *t, unsigned client, ct_watch watch)
{
    ct_need_client(t, client);
    if (t->host->site.runtime)
        return can_watch_runtime(t, client, watch);
    if (watch == CT_WATCH_INSTRUCTIONS)
        return can_step(t);
    bool sees_syscalls = ct_sees_syscalls(t, client, CT_AT_SYSCALLS);
    if (watch == CT_WATCH_POINTS && t->host->no_lock_hooks)
        ct_technique_barred(t, CT_AT_LOCKS, t->host->no_lock_hooks);
    return sees_syscalls || watch == CT_WATCH_POINTS;
}

void ct_make_room(ct_case *t, size_t count)
{
    if (ct_history_has_room(t->history, count))
        return;
    ct_settle(t);
    ct_history_make_room(t->history);
}

void ct_need_its_row(ct_case *t, const ct_step *step)
{
    const ct_space *space = &t->oracle.spaces[ct_space_of(step->handle)];
    if (!space->closed_before || !ct_is(step->op, CT_TAKES_KEY) || ct_is(step->op, CT_BLIND))
        return;
    const ct_entry *entry = ct_oracle_entry(&t->oracle, step);
    if (entry->deferred || (entry->written && entry->written < space->closed_before))
        ct_need_claim(t, CACHE_DURABLE);
}

void ct_need_its_method(ct_case *t, const ct_step *step)
{
    ct_need_method(t, step->op);
    if (ct_has_locks_alone(t->host->site.store.driver) && ct_is(step->op, CT_TAKES_VALUE))
        ct_need(t, step->value.size > 0 && step->value.size <= CT_OWNER_LIMIT,
                "the owner of a lock has 1 to 64 bytes");
    if (step->expires == CACHE_NEVER)
        ct_need_claim(t, CACHE_FOREVER);
}

void ct_prepare_step(ct_case *t, const ct_step *step)
{
    ct_need_its_method(t, step);
    ct_need_client(t, step->client);
    ct_open_handle(t, step->handle, true);
    ct_need_its_row(t, step);
}

ct_call *ct_record(ct_case *t, const ct_step *step, bool implied)
{
    if (step->value.size >= 256 * CT_KIB) /* so that the two peaks of memory do not add up */
        ct_history_trim(t->history);
    ct_call *call = ct_history_add(t->history, step, implied);
    const ct_handle *handle = &t->handles[step->handle];
    call->may_fail =
        ct_is(step->op, CT_METHOD) && (handle->retries || handle->impaired || step->hasty);
    call->may_fail |= ct_is_disrupted(t) || ct_is_recovering(t);
    call->io_failed |= ct_is_disrupted(t);
    /* With the usual timeout, a lock that an error left held would take 70 s to fail the case. */
    call->timeout_ms = step->hasty          ? CT_HASTY_TIMEOUT_MS
                       : ct_is_disrupted(t) ? CT_DISRUPTED_TIMEOUT_MS
                       : call->may_fail     ? (int32_t)CT_SECOND
                       : step->patient      ? 0
                       : t->has_killed      ? CT_SURVIVOR_TIMEOUT_MS
                                            : CT_CALL_TIMEOUT_MS;
    if (ct_is(step->op, CT_TAKES_NOW))
        call->now = ct_claims(t, CACHE_OWN_CLOCK) ? ct_machine_time() + step->skew : step->at;
    /* A real clock can overtake a short expiry, and the store is promised that it has not. */
    if (ct_expires_ahead(step->op))
        call->now = CT_MIN(call->now, step->expires - 1);
    return call;
}

void ct_record_event(ct_case *t, const ct_step *step, bool implied)
{
    ct_make_room(t, 1);
    ct_call *event = ct_history_add(t->history, step, implied);
    ct_history_sequence(t->history, event);
    event->progress = CT_RETURNED;
    ct_narrate(t->shared, event, 1);
}

void ct_perform_alone(ct_case *t, ct_call *call)
{
    if (call->step.client == 0) {
        ct_history_sequence(t->history, call);
        if (!call->step.newcomer)
            ct_perform(&t->host->caller, call);
        else if (!ct_perform_as_newcomer(&t->host->newcomers, &t->host->caller, call))
            ct_give_up(t, CT_NO_THREAD);
    } else {
        ct_client *client = &t->host->pool.clients[call->step.client];
        ct_client_send(client, &(ct_batch){(uint32_t)(call - t->history->calls), 1});
        if (ct_client_await(client, 0) == CT_GONE)
            ct_fail_for_death(t, client->number);
    }
    ct_narrate(t->shared, call, 1);
}

void ct_fail_for_death(ct_case *t, unsigned client)
{
    char ending[64];
    ct_ending_text(ending, sizeof ending, t->host->pool.clients[client].wait_status);
    ct_explain_interruption(t->shared, CT_CRASH, ending);
    t->shared->peer_died = true;
    ct_client_stop(&t->host->pool.clients[client]);
    t->handles[client].open = false;
    ct_conclude(t, CT_FAIL);
}

void ct_note_kill(ct_case *t, unsigned client, bool implied)
{
    ct_record_event(t, &(ct_step){CT_KILL_PROCESS, (uint8_t)client, (uint8_t)client, .at = t->now},
                    implied);
    t->handles[client].open = t->handles[client].has_own_clock = false;
    t->has_killed = true;
    ct_oracle_disturb(&t->oracle);
    ct_technique_used(t, CT_KILLS);
}
