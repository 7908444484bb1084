#include "lock_keeper.h"

#include "request.h"
#include "store_calls.h"

#include <stdlib.h>

enum {
    RENEWALS_PER_TTL = 3,
    RETRIES_PER_TTL = 20,
    LONGEST_RETRY_MS = 1000,
    LONGEST_TRY_MS = 5000, /* a release waits for a renewal that is under way */
    LONGEST_NAP_MS = 250,  /* a clock that jumps wakes nobody */
};

typedef struct cache_keeper {
    cache_lock *lock;
    uint64_t grant;
    cache_lock_lost *lost;
    void *user;
    bool dismissed; /* under the lock's mutex */
    int thread_count;
    pthread_t threads[2];
} cache_keeper;

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* With the mutex held. 0 once the keeper has nothing left to keep. */
static int64_t time_left(const cache_keeper *keeper)
{
    const cache_lock *lock = keeper->lock;
    return keeper->dismissed || lock->grant.number != keeper->grant ? 0
                                                                    : cache_grant_time_left(lock);
}

static void nap(cache_lock *lock, int64_t ms)
{
    cache_wait_for(&lock->changed, &lock->mutex, least(ms, LONGEST_NAP_MS));
}

static void *renew(void *argument)
{
    cache_keeper *keeper = argument;
    cache_lock *lock = keeper->lock;
    const cache_hooks *hooks = &lock->cache->hooks;
    int64_t period_ms = 1 + lock->ttl_ms / RENEWALS_PER_TTL;
    int64_t retry_ms = least(1 + lock->ttl_ms / RETRIES_PER_TTL, LONGEST_RETRY_MS);
    int64_t not_before = 0;

    pthread_mutex_lock(&lock->mutex);
    for (int64_t left; (left = time_left(keeper)) > 0;) {
        int64_t until_due = left - (lock->ttl_ms - period_ms);
        int64_t until_retry = not_before - cache_steady_now(hooks);
        if (until_due > 0 || until_retry > 0) {
            nap(lock, until_due > until_retry ? until_due : until_retry);
            continue;
        }
        not_before = cache_steady_now(hooks) + retry_ms;
        pthread_mutex_unlock(&lock->mutex);
        cache_request request = cache_within(lock->cache, least(period_ms, LONGEST_TRY_MS));
        cache_tolerate(lock->cache, &request, "extend",
                       cache_grant_renew(lock, &request, keeper->grant));
        pthread_mutex_lock(&lock->mutex);
    }
    pthread_mutex_unlock(&lock->mutex);
    return NULL;
}

static void *watch(void *argument)
{
    cache_keeper *keeper = argument;
    cache_lock *lock = keeper->lock;
    pthread_mutex_lock(&lock->mutex);
    for (int64_t left; (left = time_left(keeper)) > 0;)
        nap(lock, left);
    bool is_lost = !keeper->dismissed;
    if (is_lost && lock->grant.number == keeper->grant)
        cache_grant_end(lock); /* so that a renewal which is stuck cannot take this back */
    pthread_mutex_unlock(&lock->mutex);
    if (is_lost && keeper->lost)
        keeper->lost(keeper->user);
    return NULL;
}

/* Called with the mutex held, which it lets go. */
static void dismiss_and_unlock(cache_lock *lock, cache_keeper *keeper)
{
    if (keeper) {
        keeper->dismissed = true;
        pthread_cond_broadcast(&lock->changed);
    }
    pthread_mutex_unlock(&lock->mutex);
    for (int i = 0; keeper && i < keeper->thread_count; i++)
        pthread_join(keeper->threads[i], NULL);
    free(keeper);
}

void cache_keeper_dismiss(cache_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    cache_keeper *keeper = lock->keeper;
    lock->keeper = NULL;
    dismiss_and_unlock(lock, keeper);
}

static cache_result start(cache_keeper *keeper, cache_request *request, void *(*job)(void *))
{
    cache_result result =
        cache_start_thread(request, &keeper->threads[keeper->thread_count], job, keeper);
    keeper->thread_count += result == CACHE_OK;
    return result;
}

cache_result cache_lock_keep_alive(cache_lock *lock, cache_request *request, cache_lock_lost *lost,
                                   void *user)
{
    if (!cache_store_can_extend(lock->cache))
        return cache_store_lacks(lock->cache, request, "renewing a lock", "extend");
    if (lock->cache->manual_ticks)
        return cache_fail(request, CACHE_CAUSE_INVALID,
                          "a client with manual_ticks starts no threads: call cache_lock_extend");
    cache_keeper *keeper = malloc(sizeof *keeper);
    if (!keeper)
        return cache_out_of_memory(request);

    pthread_mutex_lock(&lock->mutex);
    *keeper = (cache_keeper){.lock = lock, .grant = lock->grant.number, .lost = lost, .user = user};
    cache_result result = time_left(keeper) > 0 ? start(keeper, request, renew) : CACHE_NO;
    if (result == CACHE_OK)
        result = start(keeper, request, watch);
    cache_keeper *unwanted = keeper;
    if (result == CACHE_OK) {
        unwanted = lock->keeper;
        lock->keeper = keeper;
    }
    dismiss_and_unlock(lock, unwanted);
    return result;
}
