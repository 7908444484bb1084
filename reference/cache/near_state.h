/* The near cache's insides, which its reads, writes and upkeep share with the coherence library. */
#ifndef CACHE_NEAR_STATE_H
#define CACHE_NEAR_STATE_H

#include "near_alarm.h"

#include <stdalign.h>

enum {
    CACHE_HIT_LANES = 32,
    CACHE_LINE = 64,
};

struct cache_near {
    cache_client *cache;
    cache_near_options options;
    cache_table l1;
    cache_alarm alarm;
    cache_mint mint;

    /* Optional, and given the options' user: runs before a write, which will be published. */
    void (*announce)(void *user, const cache_request *request, const char *name);

    _Atomic uint64_t misses, fills, l2_hits, coalesced;

    /* Threads count hits apart, or one counter would be all that they wait for. */
    struct {
        alignas(CACHE_LINE) _Atomic uint64_t count;
    } hits[CACHE_HIT_LANES];
};

static inline cache_key cache_near_key(const char *name)
{
    return cache_key_of("near", name);
}

/* The ttl from now, give or take the jitter. */
cache_time cache_near_expiry(const cache_near *near, int64_t ttl_ms);

/* Raises the alarm if the message does not go out. */
cache_result cache_near_publish(cache_near *near, cache_request *request, const char *name,
                                const cache_version *version);

#endif
