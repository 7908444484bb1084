/* Tells a leak from a pool or a cache: a pool fills up and stops, and a leak keeps pace. */
#ifndef CT_LEAKS_H
#define CT_LEAKS_H

#include "execute/case.h"

typedef struct ct_routine {
    void (*round)(ct_case *t, void *argument);
    void *argument;
    unsigned client;                 /* in whose process the store does the work */
    uint64_t least;                  /* how many rounds to make even if nothing grows */
    uint64_t convincing;             /* after so many rounds, growth in memory is no warm-up */
    void (*light_round)(ct_case *t); /* if the round has large values: the like with small ones */
} ct_routine;

/* In bytes. It never changes under an allocator other than the C library's. */
int64_t ct_heap_in_use(void);

/* Repeats the round until nothing grows, or fails the case once something has grown too long. */
void ct_expect_flat(ct_case *t, const ct_routine *routine);

#endif
