/*
 * A near cache that stays coherent with those of other processes, through Redis publish and
 * subscribe. Its L2 may be any shared store. This is the library cachetest::coherence in CMake,
 * and cachetest-coherence in pkg-config.
 *
 * Threads, ownership and errors are as in cache.h.
 */
#ifndef CACHETEST_COHERENCE_H
#define CACHETEST_COHERENCE_H

#include <cachetest/near.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cache_coherence cache_coherence;

/* Zero is the default for every field but the target. */
typedef struct cache_coherence_options {
    const char *target;      /* the Redis server, as for the redis store */
    const char *channel;     /* named like a space, and the same in each instance; "cache" */
    int64_t heartbeat_ms;    /* silence for twice this long is a lost connection; a second */
    cache_near_options near; /* its publish and user are not used */
} cache_coherence_options;

/*
 * Returns once it has reached the server, and starts a thread that listens, also with manual_ticks.
 * When the connection is lost, or the server is a replica, that thread tells the client's log, and
 * keeps L1 empty until it listens to a primary again. The client must outlive it.
 */
cache_coherence *cache_coherence_open(cache_client *cache, cache_request *request,
                                      const cache_coherence_options *options);

/* Closes the near cache too. It may wait one heartbeat. NULL is allowed. */
void cache_coherence_close(cache_coherence *coherence);

/* The near cache, which stays the coherence's. Its puts and invalidations are published. */
cache_near *cache_coherence_near(cache_coherence *coherence);

/* False while it is not subscribed on a primary. Reads then go to L2. */
bool cache_coherence_is_listening(const cache_coherence *coherence);

#ifdef __cplusplus
}
#endif

#endif
