/* Puts a history that breaks the contract down to the fewest deviations that explain it. */
#ifndef CT_BLAME_H
#define CT_BLAME_H

#include "checker/checker.h"

typedef struct ct_tolerance {
    ct_deviations tolerated; /* they have been seen already, and break nothing any more */
    ct_deviations allowed;   /* the user accepts them, so they are blamed before any other */
} ct_tolerance;

typedef struct ct_blame {
    ct_deviation deviation; /* or none. If it takes several, the rest show once it is tolerated */
    ct_deviations alternatives; /* each would have done in its place */
    bool is_undecided;          /* the checker cannot tell whether the allowed ones would do */
} ct_blame;

/* Judges the history again, for a store that has these deviations. */
typedef ct_ruling ct_retrial(void *history, ct_deviations granted);

/* For a history that the tolerated deviations do not explain. */
ct_blame ct_blame_for(ct_retrial *retry, void *history, ct_tolerance tolerance);

#endif
