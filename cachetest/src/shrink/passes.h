/* The ways to make a program smaller. Each edits a candidate, and offers it. */
#ifndef CT_PASSES_H
#define CT_PASSES_H

#include "shrink/shrink.h"

typedef struct ct_shrinker {
    ct_program *best;
    ct_program *candidate; /* the same as best, but for the edit in hand */
    const ct_shrinking *how;
    int64_t began_us;
    bool ran_out_of_time;
    bool improved;
} ct_shrinker;

/*
 * Makes the candidate the best if it is a program, differs, and fails. Otherwise undoes the edit.
 * The best may get shorter, so a pass checks its place in it after each offer.
 */
bool ct_shrink_offer(ct_shrinker *s);

/* Finds the least number below current for which the edit fails, if more is never worse. */
void ct_shrink_number(ct_shrinker *s, uint32_t least, uint32_t current, size_t step,
                      void (*edit)(ct_shrinker *s, size_t step, uint32_t number));

typedef void ct_edit(ct_step *step);

/* Offers the edit on every step at once. The second then tries it on each of a few. */
bool ct_shrink_every_step(ct_shrinker *s, ct_edit *edit);
void ct_shrink_each_step(ct_shrinker *s, ct_edit *edit);

void ct_shrink_to_a_sequence(ct_shrinker *s);
void ct_shrink_clients(ct_shrinker *s);
void ct_shrink_cuts(ct_shrinker *s);
void ct_shrink_losses(ct_shrinker *s);
void ct_shrink_keys(ct_shrinker *s);
void ct_shrink_values(ct_shrinker *s);
void ct_shrink_times(ct_shrinker *s);

#endif
