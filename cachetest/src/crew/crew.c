#include "crew/crew.h"

#include "base/proc.h"
#include "crew/futex.h"
#include "crew/member.h"
#include "explain/describe.h"
#include "run/spaces.h"

#include <stdlib.h>

enum {
    USUAL_START_US = 60000,
    LONGEST_PATIENCE_US = 1000000 /* by the wall, whatever holds the seat up */
};

struct ct_crew {
    ct_member members[CT_SEATS];
};

static ct_member *member_in(const ct_case *t, unsigned seat)
{
    return &t->host->crew->members[seat];
}

/* A slow start must not use up a search. Restarts count in part, or there would be too many. */
static void allow_for_start(ct_case *t, int64_t took_us)
{
    int64_t counted_us = t->has_killed ? CT_MAX(USUAL_START_US, took_us / 6) : 0;
    t->began_us += CT_MAX(took_us - counted_us, 0);
}

static void hire(ct_case *t, unsigned seat, char *const *variables, bool for_one_case)
{
    bool process = seat >= CT_FIRST_PROCESS;
    if (process && !t->host->peer_command) {
        ct_technique_barred(t, CT_PROCESSES, "the suite is running as a library");
        ct_skip(t, "other processes take the cachetest command");
    }
    ct_member *member = member_in(t, seat);
    *member = (ct_member){
        .host = t->host, .seat = seat, .variables = variables, .for_one_case = for_one_case};
    int64_t began = ct_elapsed_us();
    ct_member_start(member);
    allow_for_start(t, ct_elapsed_us() - began);
    ct_beat(&t->stage->seats[0]);
    if (atomic_load(&ct_mailbox_of(t, seat)->state) != CT_GONE)
        return;

    char ending[64];
    ct_ending_text(ending, sizeof ending, member->wait_status);
    ct_member_stop(member);
    if (!process)
        ct_skip(t, "another thread could not be started");
    t->stage->peer_died = true;
    ct_fail(t, "the store would not load in a second process, which %s", ending);
}

static void make_crew(ct_host *host)
{
    if (!host->crew)
        host->crew = ct_alloc(1, sizeof *host->crew);
}

void ct_crew_hire(ct_case *t, unsigned seat)
{
    static char *const zones[CT_PROCESS_COUNT][2] = {{NULL}, {"TZ=EAST-9:30"}, {"TZ=WEST+8"}};
    make_crew(t->host);
    if (!member_in(t, seat)->hired)
        hire(t, seat, seat >= CT_FIRST_PROCESS ? zones[seat - CT_FIRST_PROCESS] : NULL, false);
    if (seat >= CT_FIRST_PROCESS)
        ct_technique_used(t, CT_PROCESSES);
}

void ct_crew_hire_with(ct_case *t, unsigned seat, char *const *variables)
{
    make_crew(t->host);
    ct_member_stop(member_in(t, seat));
    hire(t, seat, variables, true);
}

void ct_use_process(ct_case *t, unsigned seat)
{
    ct_crew_hire(t, seat);
    ct_use(t, seat, seat);
}

const char *ct_crew_untapped(const ct_case *t, unsigned seat)
{
    return member_in(t, seat)->untapped;
}

pid_t ct_crew_process(const ct_case *t, unsigned seat)
{
    return member_in(t, seat)->pid;
}

bool ct_crew_has_strangers(const ct_case *t, unsigned seat)
{
    int64_t known = 1;
    for (unsigned other = 0; seat < CT_FIRST_PROCESS && other < CT_SEATS; other++)
        known += member_in(t, other)->hired + (member_in(t, other)->tap != NULL);
    return ct_proc_status(member_in(t, seat)->pid, "Threads") != known;
}

void ct_crew_start(ct_case *t, unsigned seat, const ct_order *order)
{
    ct_mailbox *mailbox = ct_mailbox_of(t, seat);
    mailbox->order = *order;
    /* The locks and the sink that a relayed call passes here are not the store's. */
    if (t->stage->settings.remote && order->plan.mode == CT_WATCH_POINTS)
        mailbox->order.plan.mode = CT_WATCH_SYSCALLS;
    mailbox->masks_signals = false;
    mailbox->stopped = false;
    mailbox->reached = mailbox->point_count = 0;
    atomic_fetch_add(&mailbox->serial, 1);

    uint32_t idle = CT_IDLE;
    if (atomic_compare_exchange_strong(&mailbox->state, &idle, CT_BUSY))
        ct_futex_wake(&mailbox->state);
}

static void resume_all(ct_case *t)
{
    for (unsigned seat = 1; seat < CT_SEATS; seat++) {
        if (member_in(t, seat)->hired)
            ct_crew_resume(t, seat);
    }
}

static noreturn void fail_for_death(ct_case *t, unsigned seat)
{
    resume_all(t);
    char ending[64];
    ct_ending_text(ending, sizeof ending, member_in(t, seat)->wait_status);
    ct_explain_interruption(t->stage, ending);
    t->stage->peer_died = true;
    ct_member_stop(member_in(t, seat));
    t->handles[seat].open = false;
    ct_conclude(t, CT_FAIL);
}

/* Naps, and returns how much of the nap the seat slept or ran too. */
static int64_t wait_a_little(const ct_member *member, ct_mailbox *mailbox, int64_t length_us)
{
    int64_t used = ct_member_cpu_us(member);
    ct_futex_wait(&mailbox->state, CT_BUSY, length_us);
    if (atomic_load(&mailbox->state) != CT_BUSY)
        return 0;
    return ct_member_asleep(member) ? length_us
                                    : CT_MIN(ct_member_cpu_us(member) - used, length_us);
}

ct_seat_state ct_crew_await(ct_case *t, unsigned seat, int64_t patience_us)
{
    ct_mailbox *mailbox = ct_mailbox_of(t, seat);
    int64_t deadline = patience_us ? ct_elapsed_us() + LONGEST_PATIENCE_US : 0;
    /* Two naps at least, since time that a hypervisor takes away is charged to the seat. */
    int64_t nap_us = patience_us / 2 + 1;
    for (int64_t waited = 0;;) {
        uint32_t state = atomic_load(&mailbox->state);
        bool released = atomic_load(&mailbox->released) == atomic_load(&mailbox->serial);
        if (state == CT_GONE)
            fail_for_death(t, seat);
        if (state == CT_IDLE || (state == CT_PAUSED && !released) ||
            (patience_us &&
             (state == CT_BLOCKED || waited >= patience_us || ct_elapsed_us() > deadline)))
            return (ct_seat_state)state;

        if (patience_us && state == CT_PAUSED)
            ct_futex_wait(&mailbox->state, state, 50); /* it is about to wake, and will not say */
        else if (patience_us)
            waited += wait_a_little(member_in(t, seat), mailbox,
                                    CT_MAX(CT_MIN(patience_us - waited, nap_us), 50));
        else
            ct_futex_wait(&mailbox->state, state, 0);
    }
}

void ct_crew_await_waking(ct_case *t, unsigned seat)
{
    ct_mailbox *mailbox = ct_mailbox_of(t, seat);
    for (int naps = 0; naps < 8 && atomic_load(&mailbox->state) == CT_BLOCKED &&
                       !ct_member_asleep(member_in(t, seat));
         naps++)
        ct_futex_wait(&mailbox->state, CT_BLOCKED, 50);
}

void ct_crew_linger(ct_case *t, int64_t length)
{
    for (; length > 0; length -= 100) {
        ct_sleep_us(CT_MIN(length, 100) * 1000);
        ct_beat(&t->stage->seats[0]);
    }
}

void ct_crew_resume(ct_case *t, unsigned seat)
{
    ct_mailbox *mailbox = ct_mailbox_of(t, seat);
    uint32_t serial = atomic_load(&mailbox->serial);
    if (atomic_exchange(&mailbox->released, serial) != serial && mailbox->order.plan.stop.ordinal)
        ct_futex_wake(&mailbox->released);
}

void ct_crew_finish(ct_case *t, unsigned seat)
{
    ct_crew_resume(t, seat);
    ct_crew_await(t, seat, 0);
}

void ct_crew_run(ct_case *t, ct_call *call)
{
    ct_crew_start(t, call->seat,
                  &(ct_order){.first = (uint32_t)(call - t->stage->calls), .count = 1});
    ct_crew_finish(t, call->seat);
}

void ct_crew_deliver(ct_case *t, unsigned seat)
{
    if (member_in(t, seat)->tap)
        ct_tap_deliver(member_in(t, seat)->tap);
}

void ct_crew_kill(ct_case *t, unsigned seat)
{
    ct_member_kill(member_in(t, seat));
    t->has_killed = true;
    t->handles[seat].open = false;
}

void ct_crew_settle(ct_case *t)
{
    if (!t->host->crew)
        return;
    t->stage->barrier.abandoned = true;
    resume_all(t);
    for (unsigned seat = 1; seat < CT_SEATS; seat++) {
        if (member_in(t, seat)->hired) {
            ct_crew_deliver(t, seat);
            ct_crew_finish(t, seat);
        }
    }
}

void ct_crew_end_case(ct_host *host)
{
    for (unsigned seat = CT_FIRST_PROCESS; host->crew && seat < CT_SEATS; seat++) {
        if (host->crew->members[seat].for_one_case)
            ct_member_stop(&host->crew->members[seat]);
    }
}

void ct_crew_dismiss(ct_host *host)
{
    for (unsigned seat = 1; host->crew && seat < CT_SEATS; seat++)
        ct_member_stop(&host->crew->members[seat]);
    free(host->crew);
    host->crew = NULL;
}
