#include "fence.h"

#include "nonce.h"
#include "store_calls.h"

#include <string.h>

/* A counter below this was not seeded: the store has lost the one that was. */
#define LEAST_SEED (INT64_C(1) << 40)

enum {
    NUMBERS_PER_MS = 1000, /* the most that keeps the year 2200 below 2^53 */
    MAX_TRIES = 8,
};

static cache_time never(const cache_client *cache)
{
    return cache_store_traits(cache).flags & CACHE_FOREVER ? CACHE_NEVER
                                                           : cache_after(0, INT64_MAX);
}

static cache_key counter_of(const cache_nonce *id)
{
    cache_key padded = {0};
    memcpy(padded.bytes, id, sizeof *id);
    return cache_key_beside("fence counter", &padded);
}

/* CACHE_NO if another instance was first. */
static cache_result start_counter(cache_client *cache, cache_request *request,
                                  const cache_key *choice, cache_nonce *id)
{
    if (cache_nonce_draw(request, id) != CACHE_OK)
        return CACHE_ERROR;
    cache_key counter = counter_of(id);
    int64_t seed = LEAST_SEED + cache_now(&cache->hooks) * NUMBERS_PER_MS, total;
    if (cache_store_increment(cache, request, &counter, seed, never(cache), &total) != CACHE_OK)
        return CACHE_ERROR;
    cache_result result =
        cache_store_add(cache, request, choice, cache_nonce_value(id), never(cache));
    /* After any other error the add may stand, and the counter be in use. */
    if (result == CACHE_NO || (result == CACHE_ERROR && request->cause == CACHE_CAUSE_FULL)) {
        cache_request own = cache_with_grace(&cache->hooks, request);
        cache_tolerate(cache, &own, "delete", cache_store_delete(cache, &own, &counter));
    }
    return result;
}

/* CACHE_NO to be tried again. */
static cache_result try_draw(cache_client *cache, cache_request *request, int64_t *number)
{
    cache_key choice = cache_key_of("fence", "");
    cache_nonce id;
    cache_result result = cache_store_get_fixed(cache, request, &choice, &id, sizeof id);
    if (result == CACHE_NO)
        result = start_counter(cache, request, &choice, &id);
    if (result != CACHE_OK)
        return result;

    cache_key counter = counter_of(&id);
    if (cache_store_increment(cache, request, &counter, 1, never(cache), number) != CACHE_OK)
        return CACHE_ERROR;
    if (*number > LEAST_SEED)
        return CACHE_OK;
    if (cache_store_delete_if(cache, request, &choice, cache_nonce_value(&id)) == CACHE_ERROR ||
        cache_store_delete(cache, request, &counter) == CACHE_ERROR)
        return CACHE_ERROR;
    return CACHE_NO;
}

cache_result cache_fence_draw(cache_client *cache, cache_request *request, int64_t *number)
{
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        cache_result result = try_draw(cache, request, number);
        if (result != CACHE_NO)
            return result;
    }
    return cache_fail(request, CACHE_CAUSE_STORE, "the store does not keep the tokens' counter");
}
