/*
 * Keeps a load from outliving a write in another process. Two rows beside the value's do it, so
 * that a hit stays one get of bare bytes.
 *
 *     a loader                            a writer
 *     takes the lease, or shares it       deletes the lease
 *     loads                               waits while a guard is up
 *     puts up the guard                   writes
 *     checks the lease, and writes
 *     ends the lease, then the guard
 *
 * Each side writes its row before it reads the other's, so either the loader sees that its lease
 * is gone or the writer sees the guard. The loader may be dead, so a writer takes the guard down
 * after a second, or half of its time. A loader that was only stalled then finds no lease to end,
 * and takes its value back. A lease that expires or is evicted only means that nothing is kept.
 */
#ifndef CACHE_LEASE_H
#define CACHE_LEASE_H

#include "client.h"
#include "nonce.h"

typedef struct cache_lease {
    cache_client *cache;
    cache_key row, key;
    bool held;         /* false where the store needs no lease, or could not give one */
    cache_nonce token; /* in the lease's row */
    cache_nonce self;  /* the same, unless another loader took the lease first */
} cache_lease;

/* Before a load. A store that fails is logged. */
cache_lease cache_lease_take(cache_client *cache, const cache_request *request,
                             const cache_key *row);

/* After a load that will not be kept. */
void cache_lease_give_up(const cache_lease *lease, const cache_request *request);

typedef enum cache_keeping {
    CACHE_KEPT,
    CACHE_NOT_STORED, /* the store failed, which is logged, and says nothing against the value */
    CACHE_REFUSED_AS_OLD,
    CACHE_TAKEN_BACK_LATE /* as old, but others may have read it after the writer had returned */
} cache_keeping;

/* After a load: writes the value, in place of the unusable one that was found, if any. */
cache_keeping cache_lease_keep(const cache_lease *lease, const cache_request *request,
                               const cache_buffer *found, cache_value value, cache_time expires);

static inline bool cache_keeping_shows_old(cache_keeping keeping)
{
    return keeping == CACHE_REFUSED_AS_OLD || keeping == CACHE_TAKEN_BACK_LATE;
}

/* Before a write: after CACHE_OK, no load that has begun will be kept. */
cache_result cache_lease_revoke(cache_client *cache, cache_request *request, const cache_key *row);

/* Revokes, and deletes the row even if that failed. The first error is the request's. */
cache_result cache_lease_revoke_and_delete(cache_client *cache, cache_request *request,
                                           const cache_key *row);

#endif
