/* Tells a leak from a pool or a cache: a pool fills up and stops, and a leak keeps pace. */
#ifndef CT_GAUGE_H
#define CT_GAUGE_H

#include "run/case.h"

typedef struct ct_routine {
    void (*round)(ct_case *t, void *argument);
    void *argument;
    unsigned seat;       /* in whose process the store does the work */
    int64_t least_ms;    /* how long to go on even if nothing grows, for a leak that is rare */
    uint64_t convincing; /* after so many rounds, growth in memory is no warm-up */
    void (*light_round)(ct_case *t); /* if the round has large values: the like with small ones */
} ct_routine;

/* Repeats the round until nothing grows, or fails the case once something has grown too long. */
void ct_expect_flat(ct_case *t, const ct_routine *routine);

#endif
