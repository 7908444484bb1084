/* Simulates clients whose calls overlap on a lawful store, and whose clocks differ a little. */
#ifndef CT_BENCH_WORKLOAD_H
#define CT_BENCH_WORKLOAD_H

#include "checker/checker.h"

#include <stdio.h>

typedef struct workload {
    size_t calls;
    size_t clients;
    size_t keys;
    double errors;   /* the share of calls that fail; half of those take effect */
    double prunes;   /* the share of calls that are prunes */
    size_t values;   /* how many there are to write; 0 for a new one each time */
    bool late;       /* failed writes take effect up to some hundreds of calls later */
    bool locks_only; /* add and delete_if, and nothing else */
    bool broken;     /* nine tenths of the way through, a get returns a value long overwritten */
} workload;

/* Call i is made by client i % clients. The caller frees them. */
ct_event *workload_simulate(const workload *shape, uint64_t seed);

void workload_write(FILE *out, const workload *shape, const ct_event *events);

#endif
