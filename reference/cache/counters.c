/* Counters, and rate limits made of one counter for each window. */
#include "request.h"
#include "store_calls.h"

#include <inttypes.h>
#include <stdio.h>

#define LARGEST_TOTAL (INT64_C(1) << 53)
#define LARGEST_LIMIT INT64_C(1000000000000) /* leaves room for thousands of refusals at once */

static cache_result check_store(cache_client *cache, cache_request *request, const char *feature)
{
    if (!cache_store_can_increment(cache))
        return cache_store_lacks(cache, request, feature, "increment");
    return cache_check(cache, request);
}

cache_result cache_increment(cache_client *cache, cache_request *request, const char *name,
                             int64_t by, int64_t ttl_ms, int64_t *total)
{
    if (by < -LARGEST_TOTAL || by > LARGEST_TOTAL)
        return cache_fail(request, CACHE_CAUSE_INVALID, "a counter must stay within 2^53 of 0");
    if (cache_check_ttl(request, ttl_ms) != CACHE_OK ||
        check_store(cache, request, "a counter") != CACHE_OK)
        return CACHE_ERROR;
    cache_key key = cache_key_of("counter", name);
    return cache_store_increment(cache, request, &key, by, cache_from_now(&cache->hooks, ttl_ms),
                                 total);
}

cache_result cache_reset_counter(cache_client *cache, cache_request *request, const char *name)
{
    if (check_store(cache, request, "a counter") != CACHE_OK)
        return CACHE_ERROR;
    cache_key key = cache_key_of("counter", name);
    return cache_store_delete(cache, request, &key);
}

typedef struct window {
    cache_key key;
    cache_time ends;
    cache_time expires; /* a window later, for instances whose clocks are behind */
} window;

static window window_at(cache_time now, const char *name, int64_t length_ms)
{
    char kind[64];
    snprintf(kind, sizeof kind, "rate %" PRId64 " %" PRId64, length_ms, now / length_ms);
    cache_time ends = cache_after(now - now % length_ms, length_ms);
    return (window){cache_key_of(kind, name), ends, cache_after(ends, length_ms)};
}

/* Or one refusal of a large cost would use up what is left for small ones. */
static void refund(cache_client *cache, const cache_request *request, const window *w, int64_t cost)
{
    cache_request own = cache_with_grace(&cache->hooks, request);
    int64_t total;
    if (cache_now(&cache->hooks) < w->ends)
        cache_tolerate(cache, &own, "refund",
                       cache_store_increment(cache, &own, &w->key, -cost, w->expires, &total));
}

static cache_result check_rate(cache_request *request, const cache_rate *rate)
{
    if (rate->limit <= 0 || rate->limit > LARGEST_LIMIT)
        return cache_fail(request, CACHE_CAUSE_INVALID, "the limit must be from 1 to 10^12");
    if (rate->window_ms <= 0)
        return cache_fail(request, CACHE_CAUSE_INVALID, "the window must be above 0");
    if (rate->cost < 0 || rate->cost > rate->limit)
        return cache_fail(request, CACHE_CAUSE_INVALID, "the cost must be from 1 to the limit");
    return CACHE_OK;
}

cache_result cache_rate_limit(cache_client *cache, cache_request *request, const char *name,
                              const cache_rate *rate, cache_allowance *allowance)
{
    if (check_rate(request, rate) != CACHE_OK ||
        check_store(cache, request, "a rate limit") != CACHE_OK)
        return CACHE_ERROR;
    cache_time now = cache_now(&cache->hooks);
    window w = window_at(now, name, rate->window_ms);
    int64_t cost = rate->cost ? rate->cost : 1, spent;
    if (cache_store_increment(cache, request, &w.key, cost, w.expires, &spent) != CACHE_OK)
        return CACHE_ERROR;

    bool allowed = spent <= rate->limit;
    if (!allowed) {
        refund(cache, request, &w, cost);
        spent -= cost;
    }
    if (allowance)
        *allowance = (cache_allowance){spent < rate->limit ? rate->limit - spent : 0, w.ends - now};
    return allowed ? CACHE_OK : CACHE_NO;
}
