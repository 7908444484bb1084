/* The linker sends calls between the library's own files here, by --wrap. */
#include "flaws.h"

#include "adapter.h"
#include "fence.h"
#include "lease.h"
#include "near_table.h"
#include "stamps.h"
#include "store_calls.h"

#include <string.h>

static const char *const flaws[] = {
    "two-step-take",   "anyone-releases",       "renewal-revives",
    "token-unchecked", "tokens-expire",         "tokens-in-process",
    "lease-left",      "stamps-after-load",     "flight-left-open",
    "message-ignored", "message-misses-flight",
};

static const char *_Atomic chosen = "";

void choose_flaw(const cache_config *config)
{
    for (size_t i = 0; i < sizeof flaws / sizeof *flaws; i++)
        if (target_has(config, flaws[i]))
            chosen = flaws[i];
}

static bool has(const char *flaw)
{
    return strcmp(chosen, flaw) == 0;
}

#define WRAP(type, name, ...)                      \
    __typeof__(name) __real_##name, __wrap_##name; \
    type __wrap_##name(__VA_ARGS__)

#define ON_A_ROW cache_client *cache, cache_request *request, const cache_key *key

/* One holder at a time */

WRAP(cache_result, cache_store_add, ON_A_ROW, cache_value value, cache_time expires)
{
    if (!has("two-step-take"))
        return __real_cache_store_add(cache, request, key, value, expires);
    cache_nonce holder;
    cache_result held = cache_store_get_fixed(cache, request, key, &holder, sizeof holder);
    if (held == CACHE_NO)
        return cache_store_set(cache, request, key, value, expires);
    return held == CACHE_OK ? CACHE_NO : held;
}

WRAP(cache_result, cache_store_delete_if, ON_A_ROW, cache_value value)
{
    cache_result result = __real_cache_store_delete_if(cache, request, key, value);
    if (has("anyone-releases"))
        cache_store_delete(cache, request, key);
    return result;
}

WRAP(cache_result, cache_store_extend, ON_A_ROW, cache_value value, cache_time expires)
{
    cache_result result = __real_cache_store_extend(cache, request, key, value, expires);
    if (has("renewal-revives") && result == CACHE_NO)
        return cache_store_add(cache, request, key, value, expires);
    return result;
}

/* Tokens in order */

WRAP(cache_result, cache_store_holds, ON_A_ROW, cache_value value)
{
    return has("token-unchecked") ? CACHE_OK : __real_cache_store_holds(cache, request, key, value);
}

WRAP(cache_result, cache_fence_draw, cache_client *cache, cache_request *request, int64_t *number)
{
    static _Atomic int64_t drawn;
    if (has("tokens-in-process")) {
        *number = ++drawn;
        return CACHE_OK;
    }
    if (!has("tokens-expire"))
        return __real_cache_fence_draw(cache, request, number);
    cache_key key = cache_key_of("fence", "");
    return cache_store_increment(cache, request, &key, 1, cache_from_now(&cache->hooks, 86400000),
                                 number);
}

/* Nothing stale after an invalidation returns */

WRAP(cache_result, cache_lease_revoke, ON_A_ROW)
{
    return has("lease-left") ? CACHE_OK : __real_cache_lease_revoke(cache, request, key);
}

WRAP(cache_result, cache_lease_revoke_and_delete, ON_A_ROW)
{
    return has("lease-left") ? cache_store_delete(cache, request, key)
                             : __real_cache_lease_revoke_and_delete(cache, request, key);
}

static _Thread_local struct {
    cache_client *cache;
    cache_stamps *stamps;
    int64_t life_ms;
} last_taken;

WRAP(cache_result, cache_stamps_take, cache_client *cache, cache_request *request,
     cache_stamps *stamps, int64_t life_ms)
{
    last_taken.cache = cache;
    last_taken.stamps = stamps;
    last_taken.life_ms = life_ms;
    return __real_cache_stamps_take(cache, request, stamps, life_ms);
}

WRAP(cache_result, cache_read_load, cache_read *read, cache_buffer *bytes)
{
    cache_result result = __real_cache_read_load(read, bytes);
    if (has("stamps-after-load"))
        __real_cache_stamps_take(last_taken.cache, read->request, last_taken.stamps,
                                 last_taken.life_ms);
    return result;
}

WRAP(void, cache_flights_close, cache_flights *flights, cache_flight *flight)
{
    if (!has("flight-left-open"))
        __real_cache_flights_close(flights, flight);
}

WRAP(bool, cache_table_receive, cache_table *table, const cache_key *key,
     const cache_version *version)
{
    return !has("message-ignored") && __real_cache_table_receive(table, key, version);
}

WRAP(void, cache_flights_note_message, cache_flights *flights, const cache_key *key,
     const cache_version *version)
{
    if (!has("message-misses-flight"))
        __real_cache_flights_note_message(flights, key, version);
}
