/* A test as plain data. Its times count from T, the moment at which it starts in a space. */
#ifndef CT_PROGRAM_H
#define CT_PROGRAM_H

#include "program/step.h"

enum {
    CT_STEP_LIMIT = 100 * 1000,
    CT_CALL_LIMIT = 1000 * 1000,
    CT_OVERLAP_LIMIT = 10 * 1000, /* calls in one */
    CT_BYTE_LIMIT = 64 * CT_MIB,  /* the most that the kit keeps live in a space */
    CT_LONGEST_HOLD_MS = 6000,
    CT_MOST_SLEEPLESS_MS = 15000
};

/* It holds no pointers, and only the pages of the steps in use are ever touched. */
typedef struct ct_program {
    cache_time origin; /* T, for a fault that hangs on the date; or 0 for any */
    uint32_t count;
    ct_step steps[CT_STEP_LIMIT];
} ct_program;

#define EACH_STEP(program, step)                                     \
    for (__typeof__ (&(program)->steps[0])(step) = (program)->steps; \
         (step) < (program)->steps + (program)->count; (step)++)

/* An empty program, to be freed. */
ct_program *ct_program_new(void);
void ct_program_copy(ct_program *to, const ct_program *from);

/* How many of its bytes are in use. */
size_t ct_program_size(const ct_program *program);

/* Returns the step in its place. The caller sees to it that there is room. */
ct_step *ct_program_add(ct_program *program, ct_step step);

/* What is left of an overlap stays one. */
void ct_program_remove(ct_program *program, size_t first, size_t end);

/* How many steps are in the overlap that this one begins: 1 if none joins it. */
size_t ct_overlap_size(const ct_program *program, const ct_step *first);

static inline bool ct_is_in_an_overlap(const ct_program *program, const ct_step *step)
{
    return step->joins || ct_overlap_size(program, step) > 1;
}

/* Whether any step overlaps another or has an injection. */
bool ct_program_is_concurrent(const ct_program *program);

bool ct_program_disrupts(const ct_program *program);

/* Why the program may not be run, and at which step; or NULL. Takes any bytes for a program. */
const char *ct_program_flaw(const ct_program *program, size_t *at);

#endif
