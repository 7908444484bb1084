/*
 * Sees the file and socket calls of a thread, and of every thread and process that it starts.
 *
 * A seccomp filter hands each such call to a thread of the kit, which lets it go on, pauses it or
 * fails it. Unlike a wrapped libc function, that also reaches stdio's own calls, raw system calls
 * and programs in any language.
 */
#ifndef CT_INTERCEPTOR_H
#define CT_INTERCEPTOR_H

#include "inject/mailbox.h"

#define CT_NO_THREAD "another thread could not be started"

typedef struct ct_interceptor ct_interceptor;

/*
 * Taps the calling thread for good. out_of_process says that the store is in a child of the
 * client's process. Returns NULL, and why, where the system has no such filter.
 */
ct_interceptor *ct_interceptor_install(ct_mailbox *mailbox, bool out_of_process,
                                       const char **obstacle);

/* For a process about to be started: the socket for its ct_start_lending, or 0 if it needs none. */
int ct_interceptor_ask_for_lender(ct_interceptor *interceptor);

/* Whether it is dealing with a system call, as opposed to waiting for one or keeping one paused. */
bool ct_interceptor_busy(const ct_interceptor *interceptor);

/* Sends on what CT_FAULT_STALL held back, if anything, and waits a little for its reply. */
void ct_interceptor_deliver(ct_interceptor *interceptor);

/* Stops using the mailbox. The interceptor frees itself when the last thread that it covers has
 * ended. */
void ct_interceptor_leave(ct_interceptor *interceptor);

#endif
