/* Steps that run alone. */
#include "execute/calls.h"
#include "execute/disruption.h"
#include "execute/plan.h"
#include "execute/power.h"
#include "execute/runner.h"
#include "execute/spaces.h"
#include "execute/stand_ins.h"
#include "inject/faketime.h"

#include <unistd.h>

static const ct_call *call_until_it_works(ct_case *t, const ct_step *step, bool implied)
{
    ct_handle *handle = &t->handles[step->handle];
    for (unsigned failures = 0;; implied = true) {
        bool may_recover = ct_is_recovering(t);
        ct_make_room(t, 1);
        ct_call *call = ct_record(t, step, implied);
        ct_perform_alone(t, call);
        handle->ailing = handle->retries && (call->result == CACHE_ERROR ||
                                             (handle->ailing && call->result == CACHE_NO));
        call->io_failed |= call->result == CACHE_NO && (handle->ailing || handle->impaired);
        ct_uphold(t, ct_oracle_judge(&t->oracle, call, 1));
        if (call->result == CACHE_ERROR && may_recover) {
            ct_await_recovery(t, failures++);
            continue;
        }
        if (!handle->retries || handle->impaired || step->value.size > ct_max_value(t))
            return call;
        /* A no that may hide an error is tried again too, to tell that from a row that is lost. */
        if (call->result != CACHE_ERROR && !ct_oracle_suspects_an_error(&t->oracle, call))
            return call;
        /* Longer each time, for a store that backs off. The last wait is a second. */
        ct_sleep_us(CT_SECOND * 1000 >> 2 * --handle->retries);
    }
}

static void prepare(ct_case *t, const ct_step *step)
{
    if (step->newcomer && step->handle == CT_SECOND_HANDLE)
        ct_set_handle_aside(t);
    ct_prepare_step(t, step);
}

static const ct_call *call_method(ct_case *t, const ct_step *step)
{
    prepare(t, step);
    const ct_call *call = call_until_it_works(t, step, false);
    if (!step->again)
        return call;
    ct_step repeat = *step;
    repeat.again = 0;
    for (uint32_t nth = 1; nth <= step->again; nth++) {
        repeat.key = ct_step_key(step, nth);
        prepare(t, &repeat);
        call = call_until_it_works(t, &repeat, true);
        if (nth % 64 == 0 && !ct_in_time(t))
            break;
    }
    return call;
}

static void kill_process(ct_case *t, const ct_step *step)
{
    ct_need_client(t, step->client);
    ct_client_kill(&t->host->pool.clients[step->client]);
    ct_note_kill(t, step->client, false);
    if (!ct_space_is_held(t, 0, 0))
        ct_space_was_left(t, 0);
}

static void set_clock(ct_case *t, const ct_step *step)
{
    const ct_settings *settings = &t->shared->settings;
    ct_need(t, !ct_claims(t, CACHE_OWN_CLOCK), "the store keeps its own clock");
    if (!settings->faketime[0]) {
        ct_technique_forbidden(t, CT_FAKE_CLOCK,
                               "libfaketime is not installed, or cannot be used here");
        ct_skip(t, "the machine's clock cannot be moved");
    }
    char path[PATH_MAX];
    CT_FORMAT(path, "%s/clock-of-%d-%d", settings->scratch, (int)getpid(), step->client);
    if (!ct_write_clock_file(path, (step->expires - ct_machine_time()) * 1000))
        ct_give_up(t, "cannot write the file that moves the clock");
    if (!t->handles[step->client].has_own_clock) {
        ct_faketime block;
        ct_restart_client(t, step->client, ct_faketime_variables(&block, settings->faketime, path));
        t->handles[step->client].has_own_clock = true;
    }
    ct_technique_used(t, CT_FAKE_CLOCK);
    ct_space *space = &t->oracle.spaces[0];
    space->lapsed_through = CT_MAX(space->lapsed_through, step->expires + CT_HOUR);
}

static void set_zone(ct_case *t, const ct_step *step)
{
    char zone[CT_VALUE_HEAD + sizeof "TZ="];
    CT_FORMAT(zone, "TZ=%.*s", step->value.head_size, (const char *)step->value.head);
    ct_restart_client(t, step->client, (char *[]){zone, NULL});
}

static void drop_second_space(ct_case *t)
{
    ct_settle(t);
    ct_close_handle(t, CT_OTHER_SPACE_HANDLE, true);
    if (t->shared->spaces[1][0])
        ct_remove_space(t, 1);
}

const ct_call *ct_run_step(ct_case *t, const ct_step *step)
{
    if (ct_is(step->op, CT_METHOD))
        return ct_uses_stand_ins(t) ? ct_run_by_stand_ins(t, step, call_method)
                                    : call_method(t, step);
    ct_make_room(t, 1);
    switch (step->op) {
    case CT_OPEN:
        ct_open_handle(t, step->handle, false);
        return NULL;
    case CT_CLOSE:
        ct_close_handle(t, step->handle, false);
        return NULL;
    case CT_KILL_PROCESS:
        kill_process(t, step);
        return NULL;
    case CT_CUT_POWER:
        ct_cut_power(t, step->loss, false);
        return NULL;
    case CT_BEGIN_DISRUPTION:
    case CT_END_DISRUPTION:
        ct_disrupt(t, step);
        return NULL;
    case CT_DROP:
        drop_second_space(t);
        break;
    case CT_SET_CLOCK:
        set_clock(t, step);
        break;
    case CT_SET_ZONE:
        set_zone(t, step);
        break;
    case CT_NAME_SPACES:
        ct_settle(t);
        ct_make_like_spaces(t, step->value.size == strlen(CT_NAME_IS_PREFIX));
        break;
    default:
        break;
    }
    ct_record_event(t, step, step->op == CT_NOTE);
    return NULL;
}
