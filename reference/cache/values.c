/* Get, Set, Delete and Remember. */
#include "codec.h"
#include "lease.h"
#include "request.h"
#include "store_calls.h"

static cache_key value_key(const char *name)
{
    return cache_key_of("value", name);
}

static cache_result get_key(cache_client *cache, cache_request *request, const cache_key *key,
                            const cache_codec *codec, void *value)
{
    if (cache_check(cache, request) != CACHE_OK)
        return CACHE_ERROR;
    cache_buffer bytes;
    cache_buffer_init(&bytes);
    cache_result result = cache_store_get(cache, request, key, &bytes);
    if (result == CACHE_OK)
        result = cache_decode(request, codec, &bytes, 0, value);
    cache_buffer_clear(&bytes);
    return result;
}

cache_result cache_get(cache_client *cache, cache_request *request, const char *name,
                       const cache_codec *codec, void *value)
{
    cache_key key = value_key(name);
    return get_key(cache, request, &key, codec, value);
}

static cache_result set_bytes(cache_client *cache, cache_request *request, const cache_key *key,
                              const cache_buffer *bytes, int64_t ttl_ms)
{
    if (cache_lease_revoke(cache, request, key) != CACHE_OK)
        return CACHE_ERROR;
    return cache_store_set(cache, request, key, cache_buffer_from(bytes, 0),
                           cache_from_now(&cache->hooks, ttl_ms));
}

cache_result cache_set(cache_client *cache, cache_request *request, const char *name,
                       int64_t ttl_ms, const cache_codec *codec, const void *value)
{
    cache_key key = value_key(name);
    cache_buffer bytes;
    cache_buffer_init(&bytes);
    cache_activity *turn = NULL;
    if (cache_check_ttl(request, ttl_ms) == CACHE_OK &&
        cache_encode(request, codec, value, &bytes) == CACHE_OK)
        turn = cache_flights_begin_write(&cache->flights, request, &key);

    cache_result result = CACHE_ERROR;
    if (turn) {
        result = set_bytes(cache, request, &key, &bytes, ttl_ms);
        cache_flights_end_write(&cache->flights, turn);
    }
    cache_buffer_clear(&bytes);
    return result;
}

cache_result cache_delete(cache_client *cache, cache_request *request, const char *name)
{
    cache_key key = value_key(name);
    cache_activity *turn = cache_flights_begin_write(&cache->flights, request, &key);
    if (!turn)
        return CACHE_ERROR;
    cache_result result = cache_lease_revoke_and_delete(cache, request, &key);
    cache_flights_end_write(&cache->flights, turn);
    return result;
}

static cache_result miss_if_store_failed(cache_client *cache, cache_request *request,
                                         cache_result result)
{
    if (result != CACHE_ERROR || request->cause != CACHE_CAUSE_STORE)
        return result;
    cache_tolerate(cache, request, "get", result);
    return CACHE_NO;
}

static cache_result load_and_keep(cache_read *read, cache_activity *activity,
                                  const cache_buffer *unusable)
{
    cache_client *cache = read->owner;
    cache_flight *flight = activity->flight;
    cache_lease lease = cache_lease_take(cache, read->request, &read->key);
    cache_result result = cache_flight_load(read, flight);
    if (result != CACHE_OK || !cache_flights_begin_keep(&cache->flights, activity)) {
        cache_lease_give_up(&lease, read->request);
        flight->unproven = lease.held;
        return result;
    }
    flight->unproven = cache_keeping_shows_old(
        cache_lease_keep(&lease, read->request, unusable, cache_buffer_from(&flight->bytes, 0),
                         cache_from_now(&cache->hooks, read->ttl_ms)));
    cache_flights_end_keep(&cache->flights, activity);
    return CACHE_OK;
}

static cache_result lead(cache_read *read, cache_activity *activity)
{
    cache_client *cache = read->owner;
    cache_flight *flight = activity->flight;

    /* Another flight may have landed between this call's miss and now. */
    cache_result stored = cache_store_look(cache, read->request, &read->key, &flight->bytes);
    cache_result result = stored == CACHE_OK ? cache_decode(read->request, read->codec,
                                                            &flight->bytes, 0, read->value)
                                             : CACHE_NO;
    if (result != CACHE_NO) {
        flight->unproven = true;
        return result;
    }
    cache_buffer unusable;
    cache_buffer_move(&flight->bytes, &unusable);
    result = load_and_keep(read, activity, stored == CACHE_OK ? &unusable : NULL);
    cache_buffer_clear(&unusable);
    return result;
}

cache_result cache_remember(cache_client *cache, cache_request *request, const char *name,
                            int64_t ttl_ms, const cache_codec *codec, void *value, cache_load *load,
                            void *user)
{
    if (cache_check_ttl(request, ttl_ms) != CACHE_OK)
        return CACHE_ERROR;
    cache_read read = {.request = request,
                       .name = name,
                       .key = value_key(name),
                       .ttl_ms = ttl_ms,
                       .codec = codec,
                       .value = value,
                       .load = load,
                       .user = user,
                       .lead = lead,
                       .owner = cache};
    cache_result result = get_key(cache, request, &read.key, codec, value);
    result = miss_if_store_failed(cache, request, result);
    return result == CACHE_NO ? cache_flights_share(&cache->flights, &read) : result;
}
