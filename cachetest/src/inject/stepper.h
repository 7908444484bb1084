/*
 * Pauses a call between any two instructions, which reaches spinlocks made by hand and code with
 * no lock at all. x86-64 only.
 *
 * A dry run single-steps the call once. Stepping up to each point in turn would be quadratic, so
 * an execution puts a breakpoint on the store's nearest instruction and steps only from there.
 */
#ifndef CT_STEPPER_H
#define CT_STEPPER_H

#include "inject/mailbox.h"

#include <cachetest/store.h>

/* Readies this process to step through the driver. Returns NULL, or why it cannot. */
const char *ct_stepper_prepare(const cache_driver *driver);

/* The store's own machine code. */
typedef struct ct_code {
    uint8_t *start;
    size_t size;
    uintptr_t in_file; /* the address of start, as addr2line knows it */
    bool writable;
} ct_code;

/* These two are only for x86-64, once it is prepared. The second readies the calling thread. */
ct_code ct_stepper_code(void);
void ct_stepper_catch_traps(void);

/* Bracket a call on the thread that makes it. */
void ct_stepper_begin(ct_mailbox *mailbox);
void ct_stepper_end(void);

/*
 * Steps the calling thread up to its next system call, if it is on its way back to the store's
 * code. Before each of the store's atomic instructions it calls visit, which says whether to go on.
 */
void ct_stepper_follow(const void *return_address, bool (*visit)(void));

#endif
