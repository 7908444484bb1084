/* A lock is a row whose value is its owner: taken with add, and let go with delete_if. */
#include "client.h"
#include "request.h"

#include <stdlib.h>

enum {
    RETRY_MS = 250,
    MIN_RELEASE_MS = 1000,
};

struct cache_lock {
    cache_client *cache;
    cache_key key;
    int64_t ttl_ms;
    uint8_t owner[16];
};

static cache_value owner_of(const cache_lock *lock)
{
    return (cache_value){lock->owner, sizeof lock->owner};
}

static cache_result check_store(const cache_client *cache, cache_request *request)
{
    const cache_driver *driver = cache->driver;
    if (!driver->add || !driver->delete_if)
        return cache_fail(request, CACHE_CAUSE_INVALID, "locks need the store's add and delete_if");
    cache_traits traits = {0};
    if (driver->describe)
        driver->describe(cache->store, &traits);
    if (traits.flags & CACHE_EVICTS)
        return cache_fail(request, CACHE_CAUSE_INVALID, "a store that evicts cannot hold locks");
    return CACHE_OK;
}

cache_lock *cache_lock_new(cache_client *cache, cache_request *request, const char *name,
                           int64_t ttl_ms)
{
    if (cache_check_ttl(request, ttl_ms) != CACHE_OK || check_store(cache, request) != CACHE_OK)
        return NULL;
    cache_lock made = {.cache = cache, .key = cache_key_of("lock", name), .ttl_ms = ttl_ms};
    if (!cache_random(&cache->hooks, made.owner, sizeof made.owner)) {
        cache_fail(request, CACHE_CAUSE_CALLBACK, "the random source failed");
        return NULL;
    }
    cache_lock *lock = malloc(sizeof *lock);
    if (lock)
        *lock = made;
    else
        cache_out_of_memory(request);
    return lock;
}

void cache_lock_free(cache_lock *lock)
{
    free(lock);
}

cache_result cache_lock_try(cache_lock *lock, cache_request *request)
{
    cache_client *cache = lock->cache;
    if (cache_check(cache, request) != CACHE_OK)
        return CACHE_ERROR;
    cache_time now = cache_now(&cache->hooks);
    return cache_store_add(cache, request, &lock->key, owner_of(lock),
                           cache_after(now, lock->ttl_ms), now);
}

cache_result cache_lock_wait(cache_lock *lock, cache_request *request)
{
    cache_result result;
    while ((result = cache_lock_try(lock, request)) == CACHE_NO)
        cache_flights_sleep(&lock->cache->flights, request, RETRY_MS);
    return result;
}

cache_result cache_lock_release(cache_lock *lock, cache_request *request)
{
    cache_client *cache = lock->cache;
    cache_call call;
    cache_call_begin(cache, request, &call);
    if (call.timeout_ms && call.timeout_ms < MIN_RELEASE_MS)
        call.timeout_ms = MIN_RELEASE_MS;
    cache_result result = cache->driver->delete_if(cache->store, &call, &lock->key, owner_of(lock));
    return cache_call_end(request, &call, result);
}
