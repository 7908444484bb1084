/*
 * Counts the instructions of the store's own code that have run, at no cost to a call that runs no
 * new one. New code is stepped through once, and each way out of it that was not taken gets a
 * breakpoint. x86-64 only.
 */
#ifndef CT_COVERAGE_H
#define CT_COVERAGE_H

#include "base/base.h"

#include <cachetest/store.h>

/* Starts from nothing. The stepper must be prepared, and the store may have no thread. */
void ct_coverage_reset(const cache_driver *driver);

/* Bracket calls of the store's methods, on the thread that makes them. The second may be spare. */
void ct_coverage_resume(void);
void ct_coverage_suspend(void);

/* How many have run for the first time since this was last asked. */
uint32_t ct_coverage_gain(void);

/* False once the store has done what a breakpoint would not survive, such as to block signals. */
bool ct_coverage_works(void);

#endif
