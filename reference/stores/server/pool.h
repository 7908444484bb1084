/*
 * A few links to one space on one server, which any number of threads take in turn.
 * A pool is the whole handle of a server store.
 */
#ifndef CACHE_SERVER_POOL_H
#define CACHE_SERVER_POOL_H

#include "connector.h"

#define CACHE_POOL_SIZE 8

typedef struct cache_pool cache_pool;

/* Talks to the server. It is called again if it fails as CACHE_BUSY, while time is left. */
typedef cache_result cache_exchange(void *link, cache_attempt *attempt, const void *request);

/* The first exchange of a pool: readies the space and fills in the traits. */
typedef cache_result cache_greeting(void *link, cache_attempt *attempt, cache_traits *traits);

/* These three are a driver's open, close and describe. */
cache_result cache_pool_open(const cache_connector *connector, cache_greeting *greeting,
                             cache_call *call, const cache_config *config, void **store);
void cache_pool_close(void *store);
void cache_pool_describe(void *store, cache_traits *traits);

/* Runs an exchange on a free link, within the call's timeout. */
cache_result cache_pool_run(cache_pool *pool, cache_call *call, cache_exchange *exchange,
                            const void *request);

/* Runs an exchange on a link of its own, for a space that is not open. */
cache_result cache_pool_run_once(const cache_connector *connector, cache_call *call,
                                 const cache_config *config, cache_exchange *exchange,
                                 const void *request);

/* For a method that has no "no" among its answers. */
static inline cache_result cache_no_is_ok(cache_result result)
{
    return result == CACHE_NO ? CACHE_OK : result;
}

#endif
