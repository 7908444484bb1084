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

/* Bracket a call on the thread that makes it. */
void ct_stepper_begin(ct_mailbox *mailbox);
void ct_stepper_end(void);

#endif
