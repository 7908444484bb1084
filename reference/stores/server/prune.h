/*
 * Prunes an SQL table a piece at a time. Each step commits, so what it frees stays freed when the
 * call's timeout or the server's limit on a statement ends a later one.
 */
#ifndef CACHE_SERVER_PRUNE_H
#define CACHE_SERVER_PRUNE_H

#include "statement.h"

/*
 * Prunes the next piece, which is no larger than size, and moves the walk on. Returns CACHE_OK if
 * there is more to do and CACHE_NO if not. After an error, the walk is where it was.
 */
typedef cache_result cache_prune_step(void *link, cache_attempt *attempt, void *walk, int64_t size);

/* The size shrinks whenever the server cuts a step short, and slowly grows back. */
cache_result cache_prune_in_steps(cache_pool *pool, cache_call *call, cache_prune_step *step,
                                  void *walk, int64_t size);

/* The SQL that walks a table by ranges of keys, both ends included. */
typedef struct cache_key_ranges {
    cache_exchange *execute;
    const char *find_end; /* given two keys and N, selects the key that has N before it in range */
    const char *remove;   /* given two keys and now, deletes what has expired in range */
} cache_key_ranges;

/* Visits each key once. No row expires after CACHE_NEVER, so with that for now it clears. */
cache_result cache_prune_by_keys(cache_pool *pool, cache_call *call, const cache_key_ranges *sql,
                                 cache_time now);

/* Where a walk starts. If it were always the same, prunes that time out would never see the end. */
static inline int64_t cache_prune_start(int64_t choices)
{
    return cache_steady_ms() % choices;
}

#endif
