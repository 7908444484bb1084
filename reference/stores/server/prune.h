/*
 * Prunes an SQL table a range of keys at a time. Each step commits, so what it frees stays freed
 * when the call's timeout or the server's limit on a statement ends a later one.
 */
#ifndef CACHE_SERVER_PRUNE_H
#define CACHE_SERVER_PRUNE_H

#include "statement.h"

/* Each statement's first two parameters are the least and the greatest key of a range. */
typedef struct cache_pruning {
    cache_exchange *execute;
    const char *find_end; /* selects the key that is so many rows into the range */
    const char *remove;   /* deletes the range's rows that have expired by a time */
} cache_pruning;

cache_result cache_prune_in_steps(cache_pool *pool, cache_call *call, const cache_pruning *steps,
                                  cache_time now);

#endif
