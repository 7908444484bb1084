/* Follows a call from point to point, and pauses it at the one that its injection names. */
#ifndef CT_WATCH_H
#define CT_WATCH_H

#include "inject/mailbox.h"

/* On the calling thread: the store gets control, is in the sink, and has returned. */
void ct_watch_enter(ct_mailbox *mailbox);
void ct_watch_sink(ct_mailbox *mailbox);
void ct_watch_leave(ct_mailbox *mailbox);

/* Notes the point in a dry run, and returns whether it is the injection's. */
bool ct_reach(ct_mailbox *mailbox, ct_point point);

/* Whether a system call of that name, made now, might be noted, counted or failed. */
bool ct_awaits_syscall(const ct_mailbox *mailbox, const char *name);

/* Writes a point down, if there is room. */
void ct_note_point(ct_mailbox *mailbox, const ct_point *point);

/* Says that the client is paused, and waits until it is released. Safe in a signal handler. */
void ct_pause(ct_mailbox *mailbox);

/* In CT_SHAKE: now and then, lets another thread have the processor. */
void ct_shake(void);

/* For a driver that relays: the mailbox of the call that the thread is in, in CT_WATCH_RUNTIME. */
extern _Thread_local ct_mailbox *ct_relayed;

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
