/*
 * The line of those who wait for a lock, in the store. A place is a numbered row, taken with add,
 * and one more row hints at the last number. Only the first in line tries the lock.
 *
 * The line decides whose turn it is and never who holds the lock, so a race here costs at most a
 * turn. Its rows are short-lived and renewed, so a dead waiter soon drops out.
 */
#ifndef CACHE_LINE_H
#define CACHE_LINE_H

#include "client.h"

typedef struct cache_place {
    /* Set by the owner. The rest start as zeros. */
    cache_client *cache;
    cache_key lock;
    cache_value owner;

    uint64_t number; /* 0 while it is not in the line */
    uint64_t ahead;  /* the nearest place before it that was taken when last seen, or 0 */
    int64_t renew_at;
} cache_place;

/* CACHE_NO if nobody waits. */
cache_result cache_line_has_waiters(const cache_place *place, cache_request *request);

/*
 * Joins the line or stays in it, and answers CACHE_OK if the place is the first. A store with no
 * room for a place makes it so. To be called several times a second.
 */
cache_result cache_line_advance(cache_place *place, cache_request *request);

/* Works on a request that is over. A store that fails is logged. */
void cache_line_leave(cache_place *place, const cache_request *request);

#endif
