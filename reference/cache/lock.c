/* A lock is a row whose value is its owner: taken with add, and let go with delete_if. */
#include "line.h"
#include "request.h"
#include "store_calls.h"

#include <stdlib.h>

enum {
    LONGEST_NAP_MS = 50,
    WAIT_PER_NAP = 16, /* a nap is this fraction of the wait so far */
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
    if (cache_store_traits(cache).flags & CACHE_EVICTS)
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

static cache_place place_for(const cache_lock *lock)
{
    return (cache_place){.cache = lock->cache, .lock = lock->key, .owner = owner_of(lock)};
}

static cache_result take(cache_lock *lock, cache_request *request)
{
    return cache_store_add(lock->cache, request, &lock->key, owner_of(lock),
                           cache_from_now(&lock->cache->hooks, lock->ttl_ms));
}

/* It defers to the line, or a holder that releases and tries again would never let anyone in. */
cache_result cache_lock_try(cache_lock *lock, cache_request *request)
{
    if (cache_check(lock->cache, request) != CACHE_OK)
        return CACHE_ERROR;
    cache_place place = place_for(lock);
    cache_result others = cache_line_has_waiters(&place, request);
    if (others == CACHE_NO)
        return take(lock, request);
    return others == CACHE_OK ? CACHE_NO : CACHE_ERROR;
}

static cache_result take_if_first(cache_lock *lock, cache_request *request, cache_place *place)
{
    cache_result result = cache_line_advance(place, request);
    if (result == CACHE_OK)
        result = take(lock, request);
    if (result != CACHE_ERROR || request->cause != CACHE_CAUSE_FULL || !place->number)
        return result;
    cache_line_leave(place, request); /* the line may have the room that the lock needs */
    return take(lock, request);
}

static cache_result pass_on(cache_request *request, const cache_request *own, cache_result result)
{
    return result == CACHE_ERROR ? cache_fail(request, own->cause, own->error) : result;
}

/* A try just before the deadline gets time to finish, or it might take the lock and not know. */
static cache_result try_in_line(cache_lock *lock, cache_request *request, cache_place *place)
{
    if (cache_check(lock->cache, request) != CACHE_OK)
        return CACHE_ERROR;
    cache_request own = cache_with_grace(&lock->cache->hooks, request);
    return pass_on(request, &own, take_if_first(lock, &own, place));
}

cache_result cache_lock_wait(cache_lock *lock, cache_request *request)
{
    cache_result result = cache_lock_try(lock, request);
    if (result != CACHE_NO)
        return result;
    cache_place place = place_for(lock);
    uint64_t ahead = 0;
    int64_t waited_ms = 0; /* since the line last moved, as far as this place can see */
    while ((result = try_in_line(lock, request, &place)) == CACHE_NO) {
        if (place.ahead != ahead)
            waited_ms = 0;
        ahead = place.ahead;
        int64_t nap_ms = 1 + waited_ms / WAIT_PER_NAP;
        nap_ms = nap_ms < LONGEST_NAP_MS ? nap_ms : LONGEST_NAP_MS;
        cache_flights_sleep(&lock->cache->flights, request, nap_ms);
        waited_ms += nap_ms;
    }
    cache_line_leave(&place, request);
    return result;
}

cache_result cache_lock_release(cache_lock *lock, cache_request *request)
{
    cache_request own = cache_with_grace(&lock->cache->hooks, request);
    return pass_on(request, &own,
                   cache_store_delete_if(lock->cache, &own, &lock->key, owner_of(lock)));
}
