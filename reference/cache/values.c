/* Get, Set, Delete and Remember. */
#include "client.h"
#include "codec.h"
#include "request.h"

static cache_key value_key(const char *name)
{
    return cache_key_of("value", name);
}

static cache_result fetch(cache_client *cache, cache_request *request, const cache_key *key,
                          const cache_codec *codec, void *value, cache_buffer *bytes)
{
    cache_result result = cache_store_get(cache, request, key, bytes);
    return result == CACHE_OK ? cache_decode(request, codec, bytes, 0, value) : result;
}

static cache_result get_key(cache_client *cache, cache_request *request, const cache_key *key,
                            const cache_codec *codec, void *value)
{
    if (cache_check(cache, request) != CACHE_OK)
        return CACHE_ERROR;
    cache_buffer bytes;
    cache_buffer_init(&bytes);
    cache_result result = fetch(cache, request, key, codec, value, &bytes);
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
    return cache_store_set(cache, request, key, bytes,
                           cache_after(cache_now(&cache->hooks), ttl_ms));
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
    cache_result result = cache_store_delete(cache, request, &key);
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

static cache_result lead(cache_read *read, cache_activity *activity)
{
    cache_client *cache = read->owner;
    cache_flight *flight = activity->flight;

    /* Another flight may have landed between this call's miss and now. */
    cache_result result =
        fetch(cache, read->request, &read->key, read->codec, read->value, &flight->bytes);
    result = miss_if_store_failed(cache, read->request, result);
    if (result != CACHE_NO)
        return result;

    cache_buffer_clear(&flight->bytes);
    result = cache_flight_load(read, flight);
    if (result == CACHE_OK && cache_flights_begin_keep(&cache->flights, activity)) {
        cache_result kept =
            set_bytes(cache, read->request, &read->key, &flight->bytes, read->ttl_ms);
        cache_flights_end_keep(&cache->flights, activity);
        cache_tolerate(cache, read->request, "set", kept);
    }
    return result;
}

cache_result cache_remember(cache_client *cache, cache_request *request, const char *name,
                            int64_t ttl_ms, const cache_codec *codec, void *value, cache_load *load,
                            void *user)
{
    if (cache_check_ttl(request, ttl_ms) != CACHE_OK)
        return CACHE_ERROR;
    cache_read read = {.request = request,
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
