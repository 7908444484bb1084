#include "client.h"

#include "request.h"

#include <cachetest/stores.h>

#include <nettle/sha2.h>
#include <nettle/version.h>
#include <stdlib.h>
#include <string.h>

enum {
    HOUR_MS = 3600000,
    PRUNE_TIMEOUT_MS = 30000,
    MAX_SPACE_LENGTH = 32,
};

cache_key cache_key_of(const char *kind, const char *name)
{
    cache_key key;
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, strlen(kind) + 1, (const uint8_t *)kind);
    sha256_update(&hash, strlen(name), (const uint8_t *)name);
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(&hash, key.bytes);
#else
    sha256_digest(&hash, sizeof key.bytes, key.bytes);
#endif
    return key;
}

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

cache_result cache_store_get(cache_client *cache, cache_request *request, const cache_key *key,
                             cache_buffer *bytes)
{
    cache_call call;
    cache_call_begin(cache, request, &call);
    cache_result result = cache->driver->get(cache->store, &call, key, cache_now(&cache->hooks),
                                             cache_buffer_sink(bytes));
    return cache_call_end(request, &call, result);
}

cache_result cache_store_set(cache_client *cache, cache_request *request, const cache_key *key,
                             const cache_buffer *bytes, cache_time expires)
{
    cache_call call;
    cache_call_begin(cache, request, &call);
    cache_result result =
        cache->driver->set(cache->store, &call, key, cache_buffer_from(bytes, 0), expires);
    return cache_call_end(request, &call, result);
}

cache_result cache_store_add(cache_client *cache, cache_request *request, const cache_key *key,
                             cache_value value, cache_time expires, cache_time now)
{
    cache_call call;
    cache_call_begin(cache, request, &call);
    cache_result result = cache->driver->add(cache->store, &call, key, value, expires, now);
    return cache_call_end(request, &call, result);
}

cache_result cache_store_delete(cache_client *cache, cache_request *request, const cache_key *key)
{
    cache_call call;
    cache_call_begin(cache, request, &call);
    return cache_call_end(request, &call, cache->driver->delete_key(cache->store, &call, key));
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

static void prune(void *client)
{
    cache_client *cache = client;
    cache_request request = {0};
    cache_call call = {.timeout_ms = PRUNE_TIMEOUT_MS};
    cache_result result = cache->driver->prune(cache->store, &call, cache_now(&cache->hooks));
    cache_tolerate(cache, &request, "prune", cache_call_end(&request, &call, result));
}

/* Stores put the space into SQL and paths, trusting that it has this form. */
static bool is_space(const char *space)
{
    size_t length = strspn(space, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return *space >= 'a' && length <= MAX_SPACE_LENGTH && !space[length];
}

static cache_result open_store(cache_client *cache, cache_request *request, cache_config config)
{
    if (!config.space)
        config.space = "cache";
    if (!is_space(config.space))
        return cache_fail(request, CACHE_CAUSE_INVALID,
                          "the space must match [a-z][a-z0-9_]{0,31}");
    cache_call call;
    cache_call_begin(cache, request, &call);
    cache_result result = cache->driver->open(&call, &config, &cache->store);
    return cache_call_end(request, &call, result == CACHE_OK ? CACHE_OK : CACHE_ERROR);
}

cache_client *cache_open(cache_request *request, const cache_options *options)
{
    cache_options o = options ? *options : (cache_options){0};
    if (o.store && !o.driver) {
        cache_fail(request, CACHE_CAUSE_INVALID, "an open store must come with its driver");
        return NULL;
    }
    cache_client *cache = malloc(sizeof *cache);
    if (!cache) {
        cache_out_of_memory(request);
        return NULL;
    }
    *cache = (cache_client){.driver = o.driver ? o.driver : &cache_memory_driver,
                            .store = o.store,
                            .owns_store = !o.store,
                            .manual_ticks = o.manual_ticks,
                            .hooks = o.hooks};
    if (cache->owns_store && open_store(cache, request, o.config) != CACHE_OK) {
        free(cache);
        return NULL;
    }
    cache_flights_init(&cache->flights, &cache->hooks);

    int64_t every_ms = o.prune_every_ms ? o.prune_every_ms : HOUR_MS;
    cache->pruner = (cache_ticker){.hooks = &cache->hooks,
                                   .every_ms = cache->driver->prune ? every_ms : -1,
                                   .job = prune,
                                   .user = cache};
    if (cache_ticker_start(&cache->pruner, request, o.manual_ticks) != CACHE_OK) {
        cache_close(cache);
        return NULL;
    }
    return cache;
}

void cache_close(cache_client *cache)
{
    if (!cache)
        return;
    cache_ticker_stop(&cache->pruner);
    cache_flights_destroy(&cache->flights);
    if (cache->owns_store)
        cache->driver->close(cache->store);
    free(cache);
}

void cache_tick(cache_client *cache)
{
    cache_ticker_poll(&cache->pruner);
}

cache_request cache_within(const cache_client *cache, int64_t ms)
{
    return (cache_request){.deadline =
                               cache_after(cache_steady_now(&cache->hooks), ms > 0 ? ms : 0)};
}

void cache_cancel(cache_client *cache, cache_request *request)
{
    cache_flights_cancel(&cache->flights, request);
}

cache_result cache_check(const cache_client *cache, cache_request *request)
{
    return cache_check_request(&cache->hooks, request);
}
