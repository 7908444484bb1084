#include "race/mishap.h"

#include "crew/crew.h"
#include "points/faults.h"
#include "run/clock.h"
#include "run/history.h"
#include "run/journal.h"
#include "run/spaces.h"

enum {
    EXCUSES = 6, /* "within a few calls" */
    STALLED_TIMEOUT_MS = 50,
    OVERDUE_MS = STALLED_TIMEOUT_MS + 1400, /* it may take a second more, and we may be slow */
    NAP_MS = 20,
    /* Not this process: it borrows the victim's files, and a close drops its own fcntl locks. */
    BYSTANDER = CT_ABROAD
};

/* A process where there can be one: the store's threads, or its command, are then tapped too. */
unsigned ct_mishap_seat(ct_case *t)
{
    unsigned seat = t->host->peer_command && !t->faults_a_thread ? CT_AT_HOME : CT_FIRST_THREAD;
    ct_crew_hire(t, seat);
    const char *obstacle = ct_crew_untapped(t, seat);
    if (obstacle) {
        ct_technique_barred(t, CT_FAILING_IO, obstacle);
        ct_skip(t, "its system calls cannot be seen");
    }
    return seat;
}

static ct_bout set_up(ct_case *t, const ct_scenario *scenario)
{
    unsigned seat = ct_mishap_seat(t);
    if (ct_is_first_open(scenario))
        return ct_bout_set_up(t, scenario, seat);
    ct_scenario opened = *scenario;
    opened.moves[0].opens = false;
    ct_bout bout = ct_bout_set_up(t, &opened, scenario->by_another ? BYSTANDER : seat);
    bout.scenario = scenario;
    ct_use(t, seat, seat);
    ct_open(t);
    if (scenario->moves[0].opens)
        ct_close(t, t->handle);
    return bout;
}

const ct_survey *ct_mishap_points(ct_case *t, const ct_scenario *scenario)
{
    ct_survey *survey = ct_scratch(t, 1, sizeof *survey);
    for (int warmed = scenario->new_space; warmed < 2; warmed++) {
        ct_bout bout = set_up(t, scenario);
        ct_take_survey(t, survey, ct_bout_plan(t, &bout, 0), CT_WATCH_SYSCALLS);
        ct_bout_judge(t, &bout);
    }
    return survey;
}

/* Only time in which the call sleeps or spins counts, so a busy machine cannot make it late. */
static bool returns_in_time(ct_case *t, unsigned seat)
{
    for (int64_t waited = 0; waited < OVERDUE_MS; waited += NAP_MS) {
        if (ct_crew_await(t, seat, NAP_MS * 1000) == CT_IDLE)
            return true;
        ct_beat(&t->stage->seats[0]);
        if (!ct_mailbox_of(t, seat)->stopped)
            waited = 0;
    }
    return false;
}

static void make_the_move(ct_case *t, const ct_bout *bout, ct_plan plan)
{
    ct_order order = ct_bout_plan(t, bout, 0);
    order.plan = plan;
    ct_call *call = &t->stage->calls[order.first];
    for (uint32_t i = 0; i < order.count; i++)
        call[i].excused = true;
    call->cramped = plan.fault == CT_FAULT_ENOSPC && bout->scenario->start != CT_LIVE;
    if (plan.fault == CT_FAULT_STALL)
        call->timeout_ms = STALLED_TIMEOUT_MS;

    /* Said beforehand, in case the store crashes or hangs. */
    char deed[48];
    CT_FORMAT(deed, "given %s", ct_fault_name(plan.fault));
    ct_mailbox_of(t, call->seat)->stopped_at = plan.stop;
    ct_mark_stop(t, &order, deed);

    unsigned seat = ct_start_order(t, &order);
    if (plan.fault == CT_FAULT_STALL && !returns_in_time(t, seat))
        ct_fail_at(t, call, "still waiting over a second after its timeout_ms of %d",
                   STALLED_TIMEOUT_MS);
    ct_crew_finish(t, seat);
    ct_note_opens(t, &order);
    call->meddled = ct_mailbox_of(t, seat)->stopped;
    if (call->meddled) {
        ct_mark_stop(t, &order, deed);
        ct_technique_used(t, CT_FAILING_IO);
    }
    ct_crew_deliver(t, seat);
}

static void replace_the_process(ct_case *t)
{
    ct_crew_kill(t, t->seat);
    ct_note(t, "process 1 is killed, and another starts");
    ct_use_process(t, t->seat);
}

/*
 * A library whose open meets a fault may settle for less, as SQLite does for reading only. Such a
 * handle need never work, but it must not lie, nor write as if the space were empty.
 */
static void abandon_handle(ct_case *t, const ct_bout *bout, const ct_mishap *mishap)
{
    if (t->handles[t->handle].open && bout->key_count == 2) {
        ct_value value = ct_scenario_value(t, CT_SMALL, 'x');
        ct_call *write = ct_journal_add(t, CT_SET, &bout->keys[1], &value, ct_now(t) + CT_DAY);
        write->excused = true;
        ct_journal_run(t, write);
    }
    /* If it failed to remove the mark of a clean close, only a kill would show that. */
    if (mishap->reopens && t->seat >= CT_FIRST_PROCESS && mishap->plan.stop.io == CT_IO_PATH)
        replace_the_process(t);
    ct_close(t, t->handle);
}

/* It goes first, since the handle that failed would get past a lock that it had kept. */
static void let_another_go_on(ct_case *t, const ct_bout *bout)
{
    unsigned seat = t->seat;
    ct_value value = ct_scenario_value(t, CT_SMALL, 'w');
    ct_use_process(t, BYSTANDER);
    ct_bout_glance(t, bout);
    if (bout->key_count == 2)
        ct_unjudged_call(t, CT_SET, &bout->keys[1], &value, ct_now(t) + CT_DAY);
    ct_use(t, seat, seat);
}

void ct_suffer(ct_case *t, const ct_mishap *mishap)
{
    ct_bout bout = set_up(t, &mishap->scenario);
    make_the_move(t, &bout, mishap->plan);
    ct_police_history(t, bout.first);

    if (mishap->scenario.moves[0].opens)
        abandon_handle(t, &bout, mishap);
    /* A close that could not give up its claim on the space has no later call to try again in. */
    if (mishap->scenario.moves[0].closes)
        replace_the_process(t);
    t->excuses = EXCUSES;
    if (mishap->scenario.by_another)
        let_another_go_on(t, &bout);
    /* A prune may pass over a row that it cannot read, since it cannot know that it has expired. */
    if (mishap->plan.stop.io != CT_IO_OPEN && mishap->plan.stop.io != CT_IO_FILE_READ)
        ct_bout_look_back(t, &bout);
    ct_bout_glance(t, &bout);
    if (mishap->reopens) {
        /* A good write after the bad one may be what a reopen loses. */
        ct_value value = ct_scenario_value(t, CT_SMALL, 'z');
        if (bout.key_count == 2)
            ct_unjudged_call(t, CT_SET, &bout.keys[1], &value, ct_now(t) + CT_DAY);
        ct_close(t, t->handle);
    }
    ct_bout_read_back(t, &bout);

    /* Each method may have a statement or a script of its own to make ready again. */
    ct_method method = mishap->scenario.moves[0].method;
    ct_value value = ct_scenario_value(t, CT_SMALL, 'y');
    ct_unjudged_call(t, method, &bout.keys[0], ct_method_takes_value(method) ? &value : NULL,
                     ct_method_takes_expiry(method) ? ct_now(t) + CT_DAY : 0);
    ct_unjudged_call(t, CT_SET, &bout.keys[0], &value, ct_now(t) + CT_DAY);
    ct_bout_glance(t, &bout);
    ct_unjudged_call(t, CT_DELETE, &bout.keys[0], NULL, 0);
    t->excuses = 0;
    ct_bout_judge(t, &bout);
}
