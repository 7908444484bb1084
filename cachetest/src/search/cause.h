/*
 * What a failure comes down to. The plainest program that fails has nothing in it but what the
 * fault needs, so this is the surer the further that has been shrunk.
 */
#ifndef CT_CAUSE_H
#define CT_CAUSE_H

#include "finding/outcome.h"
#include "program/program.h"

/* What it takes beside plain calls. Faults of different families are seldom one. */
typedef enum ct_family {
    CT_OF_A_SEQUENCE,
    CT_OF_A_RACE,
    CT_OF_AN_INTERRUPTION, /* a kill, or I/O that fails */
    CT_OF_A_LEAK,
    CT_OF_A_MISSING_METHOD
} ct_family;

typedef struct ct_cause {
    ct_violation violation;
    uint8_t failing_op;
    unsigned needs; /* the conditions in the program, each a bit */
    unsigned made;  /* its operations, each a bit; those that overlap; those with an injection */
    unsigned raced;
    unsigned injected;
    uint32_t largest; /* of its values */
    ct_family family;
    ct_deviation deviation; /* which is one cause, unless a worse fault explains it */
    bool has_graver_kin;    /* a program much like its own fails with no deviation */
    const char *promise;    /* the one that it most plausibly breaks */
} ct_cause;

ct_cause ct_cause_of(const ct_program *program, const cache_traits *traits,
                     const ct_failure *failure);

/* For programs as they were found: whether they failed so alike that shrinking one will do. */
bool ct_same_symptom(const ct_cause *a, const ct_cause *b);

/* Whether shrinking has left the race, the kill or whatever else its case was about. */
bool ct_keeps_its_subject(const ct_cause *unshrunk, const ct_cause *shrunk);

/* For programs that are shrunk: whether one fault would explain both. */
bool ct_same_cause(const ct_cause *a, const ct_cause *b);

/* For a failure that could not be shrunk: how well the known cause fits it. 0 is not at all. */
int ct_likeness(const ct_cause *unshrunk, const ct_cause *known);

/* Leaves in the first only what the second has too. */
void ct_keep_what_is_common(ct_cause *common, const ct_cause *other);

/* Of what the failures of a finding have in common: "race-in-add", "leak", "set:phantom-row". */
void ct_cause_name(char *text, size_t capacity, const ct_cause *common);

/* Whether some cause could have the name. */
bool ct_is_cause_name(const char *name);

/* The same in words: "delete_if, a value of 256 bytes or more". Empty if nothing stands out. */
void ct_cause_text(char *text, size_t capacity, const ct_cause *common);

/* Less than 0 if the first is worse: it does more harm, or as much and takes less. */
int ct_compare_harm(const ct_cause *a, const ct_cause *b);

#endif
