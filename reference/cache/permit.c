#include "permit.h"

#include "store_calls.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const cache_nonce mark_of_failure = {0};

/* It looks before it adds, since nearly every caller loses and a read costs less. */
cache_permission cache_permit_take(cache_permit *permit, const cache_entry *entry,
                                   const cache_request *request, cache_time fresh_until)
{
    cache_client *cache = entry->cache;
    char kind[32];
    snprintf(kind, sizeof kind, "refresh %" PRId64, fresh_until);
    *permit = (cache_permit){.entry = entry, .key = cache_key_beside(kind, &entry->key)};

    cache_request own = cache_half_of(&cache->hooks, request);
    cache_nonce held;
    cache_result result = cache_store_get_fixed(cache, &own, &permit->key, &held, sizeof held);
    if (result == CACHE_OK)
        return memcmp(&held, &mark_of_failure, sizeof held) == 0 ? CACHE_PERMIT_JUST_FAILED
                                                                 : CACHE_PERMIT_BUSY;
    if (result == CACHE_NO && (result = cache_nonce_draw(&own, &permit->owner)) == CACHE_OK)
        result = cache_store_add(cache, &own, &permit->key, cache_nonce_value(&permit->owner),
                                 cache_from_now(&cache->hooks, entry->policy.refresh_ms));
    if (cache_tolerate(cache, &own, "permit", result) == CACHE_ERROR)
        return CACHE_PERMIT_UNKNOWN;
    return result == CACHE_OK ? CACHE_PERMIT_WON : CACHE_PERMIT_BUSY;
}

/* In place, or a waiter would take the empty key for its turn. */
static cache_result mark_failure(const cache_permit *permit, cache_request *request)
{
    cache_client *cache = permit->entry->cache;
    cache_value mark = cache_nonce_value(&mark_of_failure);
    cache_time expires = cache_from_now(&cache->hooks, permit->entry->policy.retry_ms);
    cache_result mine =
        cache_store_holds(cache, request, &permit->key, cache_nonce_value(&permit->owner));
    if (mine == CACHE_NO) /* it has lapsed, and another caller may have it */
        return cache_store_add(cache, request, &permit->key, mark, expires);
    return mine == CACHE_OK ? cache_store_set(cache, request, &permit->key, mark, expires) : mine;
}

void cache_permit_end(const cache_permit *permit, const cache_request *request, bool failed)
{
    cache_client *cache = permit->entry->cache;
    cache_request own = cache_with_grace(&cache->hooks, request);
    cache_tolerate(cache, &own, "permit",
                   failed ? mark_failure(permit, &own)
                          : cache_store_delete_if(cache, &own, &permit->key,
                                                  cache_nonce_value(&permit->owner)));
}
