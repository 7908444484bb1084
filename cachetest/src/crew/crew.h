/*
 * The threads and processes that make calls for a case, each in a seat of the stage. They are
 * hired when first needed and kept from case to case, since a process may be slow to start.
 *
 * While a seat is paused it may hold any lock, malloc's and stdio's among them. So from
 * ct_crew_start until ct_crew_finish the case calls nothing but these functions.
 */
#ifndef CT_CREW_H
#define CT_CREW_H

#include "run/case.h"

#include <sys/types.h>

/* The first process shares this one's time zone. The others are far east and west of it. */
enum {
    CT_AT_HOME = CT_FIRST_PROCESS,
    CT_ABROAD
};

/* Makes sure that the seat is filled, or skips the case. */
void ct_crew_hire(ct_case *t, unsigned seat);

/* Fills the seat with a new process, for this case alone, with NAME=VALUE strings added. */
void ct_crew_hire_with(ct_case *t, unsigned seat, char *const *variables);

/* Later calls are made by the process in the seat, through its own handle. */
void ct_use_process(ct_case *t, unsigned seat);

/* NULL if the seat's system calls can be paused and failed, and otherwise why not. */
const char *ct_crew_untapped(const ct_case *t, unsigned seat);

pid_t ct_crew_process(const ct_case *t, unsigned seat);

/* Whether the seat's process has threads that the store made. */
bool ct_crew_has_strangers(const ct_case *t, unsigned seat);

void ct_crew_start(ct_case *t, unsigned seat, const ct_order *order);

/*
 * Waits until the seat is CT_IDLE or CT_PAUSED. Given a patience, it also gives up with
 * CT_BLOCKED or CT_BUSY once the seat waits for a lock, or has slept or spun for that long. Time
 * spent waiting for a processor, a disk or the kit does not count, up to a second. Fails the case
 * if the seat's process dies.
 */
ct_seat_state ct_crew_await(ct_case *t, unsigned seat, int64_t patience_us);

/* Gives a seat whose lock may just have been let go the time to take it. */
void ct_crew_await_waking(ct_case *t, unsigned seat);

/* Lets so many milliseconds pass, without being taken for hung. */
void ct_crew_linger(ct_case *t, int64_t length);

/* Lets the seat go on, and keeps it from pausing again in this order. */
void ct_crew_resume(ct_case *t, unsigned seat);

/* Resumes the seat and waits for the end of its order. */
void ct_crew_finish(ct_case *t, unsigned seat);

/* Has the call's seat make that one call, unwatched. */
void ct_crew_run(ct_case *t, ct_call *call);

/* Delivers a request that CT_FAULT_STALL held back, and gives its reply time to arrive. */
void ct_crew_deliver(ct_case *t, unsigned seat);

/* Kills the seat's process with SIGKILL, and waits until nothing is left of it. */
void ct_crew_kill(ct_case *t, unsigned seat);

/* Brings every seat to rest, however the case ended. */
void ct_crew_settle(ct_case *t);

/* Ends the processes that were hired for one case. Their handles are closed first. */
void ct_crew_end_case(ct_host *host);

void ct_crew_dismiss(ct_host *host);

static inline ct_mailbox *ct_mailbox_of(const ct_case *t, unsigned seat)
{
    return &t->stage->seats[seat].mailbox;
}

#endif
