#include "lock_grant.h"

#include "request.h"
#include "store_calls.h"

enum {
    TTL_PER_MARGIN = 100 /* a hold is given up this fraction early, as clocks run at other rates */
};

cache_term cache_term_from_now(const cache_lock *lock)
{
    const cache_hooks *hooks = &lock->cache->hooks;
    return (cache_term){cache_after(cache_steady_now(hooks), lock->ttl_ms),
                        cache_from_now(hooks, lock->ttl_ms)};
}

void cache_grant_end(cache_lock *lock)
{
    lock->grant = (cache_grant){.number = lock->grant.number + 1};
    pthread_cond_broadcast(&lock->changed);
}

void cache_grant_replace(cache_lock *lock, cache_term term)
{
    pthread_mutex_lock(&lock->mutex);
    cache_grant_end(lock);
    lock->grant.term = term;
    pthread_mutex_unlock(&lock->mutex);
}

int64_t cache_grant_time_left(const cache_lock *lock)
{
    const cache_hooks *hooks = &lock->cache->hooks;
    int64_t steady = lock->grant.term.steady_end - cache_steady_now(hooks);
    int64_t wall = lock->grant.term.expires - cache_now(hooks);
    int64_t left = (steady < wall ? steady : wall) - lock->ttl_ms / TTL_PER_MARGIN;
    return left > 0 ? left : 0;
}

bool cache_lock_held(cache_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    bool held = cache_grant_time_left(lock) > 0;
    pthread_mutex_unlock(&lock->mutex);
    return held;
}

cache_result cache_grant_renew(cache_lock *lock, cache_request *request, uint64_t number)
{
    pthread_mutex_lock(&lock->mutex);
    cache_term term = cache_term_from_now(lock);
    if (lock->renewals++ == 0)
        lock->assured = term;
    pthread_mutex_unlock(&lock->mutex);

    cache_result result =
        cache_store_extend(lock->cache, request, &lock->key, cache_lock_owner(lock), term.expires);

    pthread_mutex_lock(&lock->mutex);
    lock->renewals--;
    if (lock->grant.number == number && result == CACHE_OK)
        lock->grant.term = lock->assured;
    if (lock->grant.number == number && result == CACHE_NO)
        cache_grant_end(lock);
    pthread_mutex_unlock(&lock->mutex);
    return result;
}

cache_result cache_lock_extend(cache_lock *lock, cache_request *request)
{
    if (!cache_store_can_extend(lock->cache))
        return cache_store_lacks(lock->cache, request, "renewing a lock", "extend");
    if (cache_check(lock->cache, request) != CACHE_OK)
        return CACHE_ERROR;
    pthread_mutex_lock(&lock->mutex);
    uint64_t number = lock->grant.number;
    pthread_mutex_unlock(&lock->mutex);
    return cache_grant_renew(lock, request, number);
}
