/* Runs a few calls at once, in an order that the kit controls. */
#ifndef CT_SCHEDULE_H
#define CT_SCHEDULE_H

#include "run/case.h"

enum {
    CT_RIVAL_LIMIT = 4
};

/* Who makes calls that overlap. */
typedef enum ct_arrangement {
    CT_ON_ONE_HANDLE,
    CT_ON_OWN_HANDLES,
    CT_IN_PROCESSES,
    CT_MIXED /* two handles in this process, and then another process */
} ct_arrangement;

/* Later calls are made by the rival, from 0. Skips the case if the store is not up to it. */
void ct_use_rival(ct_case *t, ct_arrangement arrangement, size_t rival);

/* Whether the first rival was in the way of another, as far as could be seen. */
typedef struct ct_jam {
    bool happened;
    uintptr_t lock; /* the one that it held, or 0 if that is not known */
} ct_jam;

/*
 * Carries out the orders by a script. "A" starts the first order, and "A" again lets it go on from
 * its plan's stop; after each letter, every order under way gets to its stop, its end or a wait.
 * So in "ABA" the second overtakes the first. When the script ends, so do they all.
 */
ct_jam ct_run_script(ct_case *t, const ct_order *orders, const char *script);

/* Starts an order on the seat of its first call, which it returns. */
unsigned ct_start_order(ct_case *t, const ct_order *order);

/* Takes note of the handles that an order opened or closed, once it has ended. */
void ct_note_opens(ct_case *t, const ct_order *order);

/* Has reports say, beside the order's first call, what was done to it at the point it stopped. */
void ct_mark_stop(ct_case *t, const ct_order *order, const char *deed);

#endif
