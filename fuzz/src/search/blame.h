/* Which promise a finding most plausibly breaks. */
#ifndef FUZZ_BLAME_H
#define FUZZ_BLAME_H

#include "call/stage.h"
#include "program/program.h"

/*
 * Returns a promise's id, for a program whose last step failed as the outcome tells. It goes by
 * what the program has in it, so it is the surer the further that has been shrunk.
 */
const char *ct_fuzz_blame(const fuzz_program *program, const cache_traits *traits,
                          const ct_outcome *outcome);

#endif
