/* Cuts a failing program down to the few plain calls that it takes. */
#ifndef FUZZ_SHRINK_H
#define FUZZ_SHRINK_H

#include "program/program.h"

/* Whether the candidate fails too. If so, it may leave off the steps that were never reached. */
typedef bool fuzz_test(void *user, fuzz_program *candidate);

/* Stops when nothing more can go, or at the deadline, which is by ct_elapsed_us. */
void ct_fuzz_shrink(fuzz_program *program, fuzz_test *fails, void *user, int64_t deadline_us);

#endif
