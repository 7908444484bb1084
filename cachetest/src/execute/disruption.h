/*
 * Disruptions: a command of the user's that restarts, freezes, cuts off or fails over the server.
 *
 * The session's disrupter runs it, so that it is ended whatever becomes of this process. One
 * connection to its socket is one disruption. A byte, the command's number, has `begin` run, and
 * hanging up has `end` run. It answers each with a byte: whether the command succeeded.
 */
#ifndef CT_DISRUPTION_H
#define CT_DISRUPTION_H

#include "execute/case.h"

#include <sys/un.h>

/* Of the disrupter's socket in the open scratch folder, whose own path may be too long for one. */
struct sockaddr_un ct_disrupter_address(int scratch);

/* Skips the case unless there is a command. */
void ct_need_disruptions(ct_case *t);

/* Starts the command of a step that begins or ends one. Calls may be made until it has returned. */
void ct_start_disrupting(ct_case *t, const ct_step *step);
bool ct_command_has_returned(ct_case *t);

/* Runs such a step to its end. */
void ct_disrupt(ct_case *t, const ct_step *step);

/* For clearing up: ends the one under way, if any, whether or not its command succeeds. */
void ct_end_any_disruption(ct_case *t);

/* From the start of `begin` until `end` has returned. */
static inline bool ct_is_disrupted(const ct_case *t)
{
    return t->disruption.is_under_way;
}

/* From then until the time to recover is up. */
bool ct_is_recovering(const ct_case *t);

/* Waits before the next try of a call that has failed so many times since then. */
void ct_await_recovery(ct_case *t, unsigned failures);

#endif
