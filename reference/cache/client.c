#include "client.h"

#include "annex.h"
#include "request.h"
#include "store_calls.h"

#include <cachetest/stores.h>

#include <nettle/sha2.h>
#include <nettle/version.h>
#include <stdlib.h>
#include <string.h>

enum {
    HOUR_MS = 3600000,
    PRUNE_TIMEOUT_MS = 30000,
    OPENING_PRUNE_MS = 1000,
    MAX_SPACE_LENGTH = 32,
};

static cache_key hash_of(const char *kind, const void *name, size_t size)
{
    cache_key key;
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, strlen(kind) + 1, (const uint8_t *)kind);
    sha256_update(&hash, size, name);
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(&hash, key.bytes);
#else
    sha256_digest(&hash, sizeof key.bytes, key.bytes);
#endif
    return key;
}

cache_key cache_key_of(const char *kind, const char *name)
{
    return hash_of(kind, name, strlen(name));
}

cache_key cache_key_beside(const char *kind, const cache_key *other)
{
    return hash_of(kind, other->bytes, sizeof other->bytes);
}

static void prune_within(cache_client *cache, int64_t timeout_ms)
{
    cache_request request = {0};
    cache_call call = {.timeout_ms = timeout_ms};
    cache_result result = cache->driver->prune(cache->store, &call, cache_now(&cache->hooks));
    cache_tolerate(cache, &request, "prune", cache_call_end(&request, &call, result));
}

static void prune(void *client)
{
    prune_within(client, PRUNE_TIMEOUT_MS);
}

/* Not left to the pruner's thread: the program may exit, or fork, before that has finished. */
static void prune_on_opening(cache_client *cache, const cache_request *request)
{
    cache_request half = cache_half_of(&cache->hooks, request);
    int64_t left = cache_time_left(&cache->hooks, &half);
    prune_within(cache, left && left < OPENING_PRUNE_MS ? left : OPENING_PRUNE_MS);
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

static cache_result find_room_for_leases(cache_client *cache, cache_request *request)
{
    cache_traits traits = cache_store_traits(cache);
    cache->lessor = cache;
    if (cache->store_is_private || traits.flags & CACHE_SHARED)
        return CACHE_OK;
    if (!(cache->annex = cache_annex_open(&cache->hooks)))
        return cache_out_of_memory(request);
    if (traits.capacity)
        cache->lessor = cache->annex;
    return CACHE_OK;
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
    cache->store_is_private = cache->owns_store && cache->driver == &cache_memory_driver;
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
    if (cache->pruner.every_ms > 0)
        prune_on_opening(cache, request);
    if (cache_ticker_start(&cache->pruner, request, o.manual_ticks) != CACHE_OK ||
        find_room_for_leases(cache, request) != CACHE_OK) {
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
    cache_annex_close(cache->annex);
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
