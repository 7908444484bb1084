#include "stamps.h"

#include "store_calls.h"

#include <string.h>

/* How long a stamp outlives the entry that last took it. A tag's serves entries of any life. */
#define NAME_MARGIN_MS INT64_C(3600000)
#define TAG_MARGIN_MS (NAME_MARGIN_MS * 24 * 30)

enum {
    MAX_TRIES = 100 /* each lost one is an invalidation, unless the store is broken */
};

cache_result cache_stamps_list(cache_request *request, const char *name, const char *const *tags,
                               cache_stamps *stamps)
{
    stamps->of[0].key = cache_stamp_key_of_name(name);
    for (stamps->count = 1; tags && *tags; tags++) {
        if (stamps->count > CACHE_MAX_TAGS)
            return cache_fail(request, CACHE_CAUSE_INVALID, "an entry may have at most 32 tags");
        stamps->of[stamps->count++].key = cache_stamp_key_of_tag(*tags);
    }
    return CACHE_OK;
}

static cache_time expiry(const cache_client *cache, int64_t life_ms, int64_t margin_ms)
{
    return cache_after(cache_from_now(&cache->hooks, life_ms), margin_ms);
}

/* CACHE_NO if the row came or went meanwhile. */
static cache_result try_take(cache_client *cache, cache_request *request, cache_stamp *stamp,
                             cache_time expires)
{
    cache_value nonce = cache_nonce_value(&stamp->nonce);
    cache_result found =
        cache_store_get_fixed(cache, request, &stamp->key, &stamp->nonce, sizeof stamp->nonce);
    if (found == CACHE_OK && cache_store_can_extend(cache))
        return cache_store_extend(cache, request, &stamp->key, nonce, expires);
    if (found != CACHE_NO)
        return found;
    if (cache_nonce_draw(request, &stamp->nonce) != CACHE_OK)
        return CACHE_ERROR;
    return cache_store_add(cache, request, &stamp->key, nonce, expires);
}

static cache_result take(cache_client *cache, cache_request *request, cache_stamp *stamp,
                         cache_time expires)
{
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        if (cache_check(cache, request) != CACHE_OK)
            return CACHE_ERROR;
        cache_result result = try_take(cache, request, stamp, expires);
        if (result != CACHE_NO)
            return result;
    }
    return cache_fail(request, CACHE_CAUSE_STORE, "the store would not keep a stamp");
}

static cache_result take_tags(cache_client *cache, cache_request *request, cache_stamps *stamps,
                              int64_t life_ms)
{
    for (size_t i = 1; i < stamps->count; i++)
        if (take(cache, request, &stamps->of[i], expiry(cache, life_ms, TAG_MARGIN_MS)) != CACHE_OK)
            return CACHE_ERROR;
    return CACHE_OK;
}

cache_result cache_stamps_take(cache_client *cache, cache_request *request, cache_stamps *stamps,
                               int64_t life_ms)
{
    if (take(cache, request, &stamps->of[0], expiry(cache, life_ms, NAME_MARGIN_MS)) != CACHE_OK)
        return CACHE_ERROR;
    return take_tags(cache, request, stamps, life_ms);
}

cache_result cache_stamps_take_anew(cache_client *cache, cache_request *request,
                                    cache_stamps *stamps, int64_t life_ms)
{
    if (cache_nonce_draw(request, &stamps->of[0].nonce) != CACHE_OK)
        return CACHE_ERROR;
    return take_tags(cache, request, stamps, life_ms);
}

cache_result cache_stamps_install(cache_client *cache, cache_request *request,
                                  const cache_stamps *stamps, int64_t life_ms)
{
    const cache_stamp *own = &stamps->of[0];
    return cache_store_set(cache, request, &own->key, cache_nonce_value(&own->nonce),
                           expiry(cache, life_ms, NAME_MARGIN_MS));
}

cache_result cache_stamps_check(cache_client *cache, cache_request *request,
                                const cache_stamps *stamps)
{
    cache_result result = CACHE_OK;
    for (size_t i = 0; result == CACHE_OK && i < stamps->count; i++)
        result = cache_store_holds(cache, request, &stamps->of[i].key,
                                   cache_nonce_value(&stamps->of[i].nonce));
    return result;
}

static bool has_key(const cache_stamps *stamps, const cache_key *key)
{
    for (size_t i = 0; i < stamps->count; i++)
        if (memcmp(&stamps->of[i].key, key, sizeof *key) == 0)
            return true;
    return false;
}

bool cache_stamps_cover(const cache_stamps *stamps, const cache_stamps *wanted)
{
    for (size_t i = 0; i < wanted->count; i++)
        if (!has_key(stamps, &wanted->of[i].key))
            return false;
    return true;
}
