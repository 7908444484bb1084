#include "store_calls.h"

#include "request.h"

#include <stdio.h>
#include <string.h>

void cache_call_begin(const cache_client *cache, const cache_request *request, cache_call *call)
{
    *call = (cache_call){.timeout_ms = cache_time_left(&cache->hooks, request)};
}

cache_result cache_call_end(cache_request *request, cache_call *call, cache_result result)
{
    if (result == CACHE_OK || result == CACHE_NO)
        return result;
    if (result == CACHE_FULL)
        return cache_fail(request, CACHE_CAUSE_FULL, "the store is full");
    call->error[sizeof call->error - 1] = '\0';
    return cache_fail(request, CACHE_CAUSE_STORE, *call->error ? call->error : "the store failed");
}

cache_result cache_tolerate(cache_client *cache, cache_request *request, const char *what,
                            cache_result result)
{
    if (result == CACHE_ERROR) {
        cache_log(&cache->hooks, what, request->error);
        cache_before_callback(request); /* the caller may be a load, which has yet to answer */
    }
    return result;
}

cache_traits cache_store_traits(const cache_client *cache)
{
    cache_traits traits = {0};
    if (cache->driver->describe)
        cache->driver->describe(cache->store, &traits);
    return traits;
}

cache_result cache_store_get(cache_client *cache, cache_request *request, const cache_key *key,
                             cache_buffer *bytes)
{
    cache_call call;
    cache_call_begin(cache, request, &call);
    cache_result result = cache->driver->get(cache->store, &call, key, cache_now(&cache->hooks),
                                             cache_buffer_sink(bytes));
    return cache_call_end(request, &call, result);
}

cache_result cache_store_look(cache_client *cache, const cache_request *request,
                              const cache_key *key, cache_buffer *bytes)
{
    cache_request own = {.deadline = request->deadline};
    if (cache_check(cache, &own) != CACHE_OK)
        return CACHE_NO;
    cache_result result = cache_store_get(cache, &own, key, bytes);
    return cache_tolerate(cache, &own, "get", result) == CACHE_OK ? CACHE_OK : CACHE_NO;
}

cache_result cache_store_get_fixed(cache_client *cache, cache_request *request,
                                   const cache_key *key, void *bytes, size_t size)
{
    cache_buffer found;
    cache_buffer_init(&found);
    cache_result result = cache_store_get(cache, request, key, &found);
    if (result == CACHE_OK && found.size != size)
        result = CACHE_NO;
    if (result == CACHE_OK)
        memcpy(bytes, found.data, size);
    cache_buffer_clear(&found);
    return result;
}

cache_result cache_store_holds(cache_client *cache, cache_request *request, const cache_key *key,
                               cache_value value)
{
    cache_buffer found;
    cache_buffer_init(&found);
    cache_result result = cache_store_get(cache, request, key, &found);
    if (found.out_of_memory)
        result = cache_out_of_memory(request);
    if (result == CACHE_OK &&
        (found.size != value.size || memcmp(found.data, value.data, value.size) != 0))
        result = CACHE_NO;
    cache_buffer_clear(&found);
    return result;
}

cache_result cache_store_set(cache_client *cache, cache_request *request, const cache_key *key,
                             cache_value value, cache_time expires)
{
    cache_call call;
    cache_call_begin(cache, request, &call);
    cache_result result = cache->driver->set(cache->store, &call, key, value, expires);
    return cache_call_end(request, &call, result);
}

cache_result cache_store_delete(cache_client *cache, cache_request *request, const cache_key *key)
{
    cache_call call;
    cache_call_begin(cache, request, &call);
    return cache_call_end(request, &call, cache->driver->delete_key(cache->store, &call, key));
}

static cache_result set_if_absent(cache_client *cache, cache_request *request, const cache_key *key,
                                  cache_value value, cache_time expires)
{
    cache_buffer found;
    cache_buffer_init(&found);
    cache_result result = cache_store_get(cache, request, key, &found);
    cache_buffer_clear(&found);
    if (result == CACHE_NO)
        return cache_store_set(cache, request, key, value, expires);
    return result == CACHE_OK ? CACHE_NO : result;
}

/* A short ttl may run out on the way here, and a method that is told the time refuses that. */
static cache_time still_ahead(cache_time expires, cache_time now)
{
    return expires > now ? expires : now + 1;
}

cache_result cache_store_add(cache_client *cache, cache_request *request, const cache_key *key,
                             cache_value value, cache_time expires)
{
    if (!cache->driver->add)
        return set_if_absent(cache, request, key, value, expires);
    cache_call call;
    cache_call_begin(cache, request, &call);
    cache_time now = cache_now(&cache->hooks);
    cache_result result =
        cache->driver->add(cache->store, &call, key, value, still_ahead(expires, now), now);
    return cache_call_end(request, &call, result);
}

cache_result cache_store_delete_if(cache_client *cache, cache_request *request,
                                   const cache_key *key, cache_value value)
{
    if (!cache->driver->delete_if) {
        cache_result held = cache_store_holds(cache, request, key, value);
        return held == CACHE_OK ? cache_store_delete(cache, request, key) : held;
    }
    cache_call call;
    cache_call_begin(cache, request, &call);
    cache_result result = cache->driver->delete_if(cache->store, &call, key, value);
    return cache_call_end(request, &call, result);
}

bool cache_store_can_extend(const cache_client *cache)
{
    return cache->driver->abi >= 2 && cache->driver->extend;
}

bool cache_store_can_increment(const cache_client *cache)
{
    return cache->driver->abi >= 2 && cache->driver->increment;
}

cache_result cache_store_lacks(const cache_client *cache, cache_request *request,
                               const char *feature, const char *method)
{
    char message[CACHE_ERROR_SIZE];
    snprintf(message, sizeof message, "%s needs the store's %s, which \"%.64s\" lacks", feature,
             method, cache->driver->name ? cache->driver->name : "");
    return cache_fail(request, CACHE_CAUSE_INVALID, message);
}

cache_result cache_store_extend(cache_client *cache, cache_request *request, const cache_key *key,
                                cache_value value, cache_time expires)
{
    cache_call call;
    cache_call_begin(cache, request, &call);
    cache_time now = cache_now(&cache->hooks);
    cache_result result =
        cache->driver->extend(cache->store, &call, key, value, still_ahead(expires, now), now);
    return cache_call_end(request, &call, result);
}

cache_result cache_store_increment(cache_client *cache, cache_request *request,
                                   const cache_key *key, int64_t by, cache_time expires,
                                   int64_t *total)
{
    cache_call call;
    cache_call_begin(cache, request, &call);
    cache_time now = cache_now(&cache->hooks);
    cache_result result = cache->driver->increment(cache->store, &call, key, by,
                                                   still_ahead(expires, now), now, total);
    return cache_call_end(request, &call, result);
}

cache_result cache_store_replace(cache_client *cache, cache_request *request, const cache_key *key,
                                 const cache_buffer *found, cache_value value, cache_time expires)
{
    if (found &&
        cache_store_delete_if(cache, request, key, cache_buffer_from(found, 0)) == CACHE_ERROR)
        return CACHE_ERROR;
    return cache_store_add(cache, request, key, value, expires);
}
