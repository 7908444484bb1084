/* The ways to make a program smaller. Each edits a candidate, and offers it. */
#ifndef FUZZ_PASSES_H
#define FUZZ_PASSES_H

#include "shrink/shrink.h"

typedef struct fuzz_shrinker {
    fuzz_program *best;
    fuzz_program *candidate; /* the same as best, but for the edit in hand */
    fuzz_test *fails;
    void *user;
    int64_t began_us;
    int64_t deadline_us;
    bool improved;
} fuzz_shrinker;

/*
 * Makes the candidate the best if it is a program, differs, and fails. Otherwise undoes the edit.
 * The best may get shorter, so a pass checks its place in it after each offer.
 */
bool ct_shrink_offer(fuzz_shrinker *s);

/* Finds the least number below current for which the edit fails, if more is never worse. */
void ct_shrink_number(fuzz_shrinker *s, uint32_t least, uint32_t current, size_t step,
                      void (*edit)(fuzz_shrinker *s, size_t step, uint32_t number));

void ct_shrink_keys(fuzz_shrinker *s);
void ct_shrink_values(fuzz_shrinker *s);
void ct_shrink_times(fuzz_shrinker *s);

#endif
