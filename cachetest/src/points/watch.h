/* Follows a call from point to point, and pauses it at the one that its plan names. */
#ifndef CT_WATCH_H
#define CT_WATCH_H

#include "call/caller.h"

extern const ct_watcher ct_watcher_of_plans;

/* Numbers the point, notes it in a survey, and returns whether it is the plan's stop. */
bool ct_reach(ct_mailbox *mailbox, ct_point point);

/* Writes a point down in a survey, if there is room. */
void ct_survey_point(ct_mailbox *mailbox, const ct_point *point);

/* Says that the seat is paused, and waits until it is released. Safe in a signal handler. */
void ct_pause(ct_mailbox *mailbox);

/* In CT_SHAKE: now and then, lets another thread have the processor. */
void ct_shake(void);

/*
 * For a program that defines the lock functions itself, so as to see a store's locks. This is
 * the mailbox of the call that the thread is in, if a race wants to hear of them; the hooks below
 * are called only when it is set.
 */
extern _Thread_local ct_mailbox *ct_hooked;

void ct_hook_before_lock(const char *name, const volatile void *lock);
void ct_hook_blocked(const volatile void *lock);
void ct_hook_locked(bool taken);
void ct_hook_after_unlock(const char *name, const volatile void *lock);

/* Whether a wait on a condition should wake for no reason, as POSIX lets any wait do. */
bool ct_hook_wakes_early(void);

#endif
