/*
 * What a failure comes down to. The plainest program that fails has nothing in it but what the
 * fault needs, so this is the surer the further that has been shrunk.
 */
#ifndef CT_CAUSE_H
#define CT_CAUSE_H

#include "finding/outcome.h"
#include "program/program.h"

typedef struct ct_cause {
    ct_violation violation;
    uint8_t failing_op;
    unsigned needs; /* the conditions in the program, each a bit */
    unsigned made;  /* its operations, each a bit; those that overlap; those with an injection */
    unsigned raced;
    unsigned injected;
    const char *promise; /* the one that it most plausibly breaks */
} ct_cause;

ct_cause ct_cause_of(const ct_program *program, const cache_traits *traits,
                     const ct_failure *failure);

/* For programs as they were found: whether they failed so alike that shrinking one will do. */
bool ct_same_symptom(const ct_cause *a, const ct_cause *b);

/* For programs that are shrunk: whether one fault would explain both. */
bool ct_same_cause(const ct_cause *a, const ct_cause *b);

/* For a failure that could not be shrunk: how well the known cause fits it. 0 is not at all. */
int ct_likeness(const ct_cause *unshrunk, const ct_cause *known);

#endif
