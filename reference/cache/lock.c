/* A lock is a row whose value is its owner: taken with add, and let go with delete_if. */
#include "fence.h"
#include "line.h"
#include "lock_keeper.h"
#include "request.h"
#include "store_calls.h"

#include <stdlib.h>

enum {
    LONGEST_NAP_MS = 50,
    WAIT_PER_NAP = 16, /* a nap is this fraction of the wait so far */
};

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
    cache_lock made = {
        .cache = cache, .key = cache_key_of("lock", name), .ttl_ms = cache_after(0, ttl_ms)};
    if (!cache_random(&cache->hooks, made.owner, sizeof made.owner)) {
        cache_fail(request, CACHE_CAUSE_CALLBACK, "the random source failed");
        return NULL;
    }
    cache_lock *lock = malloc(sizeof *lock);
    if (!lock) {
        cache_out_of_memory(request);
        return NULL;
    }
    *lock = made;
    pthread_mutex_init(&lock->mutex, NULL);
    pthread_cond_init(&lock->changed, NULL);
    return lock;
}

void cache_lock_free(cache_lock *lock)
{
    if (!lock)
        return;
    cache_keeper_dismiss(lock);
    pthread_cond_destroy(&lock->changed);
    pthread_mutex_destroy(&lock->mutex);
    free(lock);
}

static cache_place place_for(const cache_lock *lock)
{
    return (cache_place){.cache = lock->cache, .lock = lock->key, .owner = cache_lock_owner(lock)};
}

static cache_result take(cache_lock *lock, cache_request *request)
{
    cache_term term = cache_term_from_now(lock);
    cache_result result =
        cache_store_add(lock->cache, request, &lock->key, cache_lock_owner(lock), term.expires);
    if (result == CACHE_OK)
        cache_grant_replace(lock, term);
    return result;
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
    cache_keeper_dismiss(lock);
    cache_grant_replace(lock, (cache_term){0});
    cache_request own = cache_with_grace(&lock->cache->hooks, request);
    return pass_on(request, &own,
                   cache_store_delete_if(lock->cache, &own, &lock->key, cache_lock_owner(lock)));
}

/*
 * A holder that is paused before it draws may draw after its successor, and so get the higher
 * number. Its token therefore counts only if the row is still its own afterwards.
 */
static cache_result draw_token(cache_lock *lock, cache_request *request, int64_t *token)
{
    if (cache_fence_draw(lock->cache, request, token) != CACHE_OK)
        return CACHE_ERROR;
    return cache_store_holds(lock->cache, request, &lock->key, cache_lock_owner(lock));
}

cache_result cache_lock_token(cache_lock *lock, cache_request *request, int64_t *token)
{
    if (!cache_store_can_increment(lock->cache))
        return cache_store_lacks(lock->cache, request, "a fencing token", "increment");
    if (cache_check(lock->cache, request) != CACHE_OK)
        return CACHE_ERROR;
    pthread_mutex_lock(&lock->mutex);
    cache_grant grant = lock->grant;
    bool held = cache_grant_time_left(lock) > 0;
    pthread_mutex_unlock(&lock->mutex);
    if (!held)
        return CACHE_NO;

    cache_result result = grant.token ? CACHE_OK : draw_token(lock, request, &grant.token);
    if (result == CACHE_ERROR)
        return CACHE_ERROR;
    pthread_mutex_lock(&lock->mutex);
    if (lock->grant.number != grant.number)
        result = CACHE_NO;
    else if (result == CACHE_NO)
        cache_grant_end(lock);
    else if (!lock->grant.token) /* or another thread has drawn too, and was quicker */
        lock->grant.token = grant.token;
    *token = lock->grant.token;
    pthread_mutex_unlock(&lock->mutex);
    return result;
}
