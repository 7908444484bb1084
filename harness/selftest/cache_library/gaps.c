#include "gaps.h"

#include <pthread.h>

static pthread_rwlock_t gap = PTHREAD_RWLOCK_INITIALIZER;

/* A macro, because the kit samples points by where they are called from. */
#define PASS_ON(method, ...)     \
    const beneath *b = store;    \
    pthread_rwlock_rdlock(&gap); \
    pthread_rwlock_unlock(&gap); \
    return b->driver->method(b->store, call, __VA_ARGS__)

static cache_result pass_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                             cache_sink sink)
{
    PASS_ON(get, key, now, sink);
}

static cache_result pass_set(void *store, cache_call *call, const cache_key *key, cache_value value,
                             cache_time expires)
{
    PASS_ON(set, key, value, expires);
}

static cache_result pass_add(void *store, cache_call *call, const cache_key *key, cache_value value,
                             cache_time expires, cache_time now)
{
    PASS_ON(add, key, value, expires, now);
}

static cache_result pass_delete_key(void *store, cache_call *call, const cache_key *key)
{
    PASS_ON(delete_key, key);
}

static cache_result pass_delete_if(void *store, cache_call *call, const cache_key *key,
                                   cache_value value)
{
    PASS_ON(delete_if, key, value);
}

static cache_result pass_extend(void *store, cache_call *call, const cache_key *key,
                                cache_value value, cache_time expires, cache_time now)
{
    PASS_ON(extend, key, value, expires, now);
}

static cache_result pass_increment(void *store, cache_call *call, const cache_key *key, int64_t by,
                                   cache_time expires, cache_time now, int64_t *total)
{
    PASS_ON(increment, key, by, expires, now, total);
}

static void pass_describe(void *store, cache_traits *traits)
{
    const beneath *b = store;
    b->driver->describe(b->store, traits);
}

const cache_driver gaps_driver = {
    .abi = CACHE_STORE_ABI,
    .name = "gaps",
    .get = pass_get,
    .set = pass_set,
    .add = pass_add,
    .delete_key = pass_delete_key,
    .delete_if = pass_delete_if,
    .describe = pass_describe,
    .extend = pass_extend,
    .increment = pass_increment,
};
