/*
 * Sees the file and socket calls of a thread, and of every thread and process that it starts.
 *
 * A seccomp filter hands each such call to a thread of the kit, which lets it go on, pauses it or
 * fails it. Unlike a wrapped libc function, that also reaches stdio's own calls, raw system calls
 * and programs in any language.
 */
#ifndef CT_TAP_H
#define CT_TAP_H

#include "crew/plan.h"

typedef struct ct_tap ct_tap;

/*
 * Taps the calling thread for good. remote says that the store is in a child of the seat's
 * process. Returns NULL, and why, where the system has no such filter.
 */
ct_tap *ct_tap_install(ct_mailbox *mailbox, bool remote, const char **obstacle);

/* Whether it is dealing with a system call, as opposed to waiting for one or keeping one paused. */
bool ct_tap_busy(const ct_tap *tap);

/* Sends on what CT_FAULT_STALL held back, if anything, and waits a little for its reply. */
void ct_tap_deliver(ct_tap *tap);

/* Stops using the mailbox. The tap frees itself when the last thread that it covers has ended. */
void ct_tap_leave(ct_tap *tap);

#endif
