/* A near cache's options, upkeep and counts. */
#include "near_state.h"
#include "request.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_MAX_SIZE = 10000,
    LARGEST_MAX_SIZE = 1000000000,
    DEFAULT_MAX_BYTES = 64 << 20,
    DEFAULT_BYTES_A_ROW = 256, /* if that is more, so that a large max_size can be reached */
    DEFAULT_SWEEP_MS = 1000,
};

cache_time cache_near_expiry(const cache_near *near, int64_t ttl_ms)
{
    const cache_hooks *hooks = &near->cache->hooks;
    cache_time now = cache_now(hooks);
    ttl_ms = cache_after(now, ttl_ms) - now;
    int64_t spread = (int64_t)((double)ttl_ms * near->options.jitter);
    uint64_t dice;
    if (spread > 0 && cache_random(hooks, &dice, sizeof dice))
        ttl_ms += (int64_t)(dice % (uint64_t)(2 * spread + 1)) - spread;
    return cache_after(now, ttl_ms);
}

/* Opening */

static size_t default_max_bytes(size_t max_size)
{
    if (max_size > SIZE_MAX / DEFAULT_BYTES_A_ROW)
        return SIZE_MAX;
    size_t for_rows = max_size * DEFAULT_BYTES_A_ROW;
    return for_rows > DEFAULT_MAX_BYTES ? for_rows : DEFAULT_MAX_BYTES;
}

static cache_result settle_options(cache_client *cache, cache_request *request,
                                   cache_near_options *o)
{
    if (o->jitter != CACHE_NO_JITTER && !(o->jitter >= 0 && o->jitter <= 0.5))
        return cache_fail(request, CACHE_CAUSE_INVALID, "jitter must be from 0 to 0.5");
    if (o->max_size > LARGEST_MAX_SIZE)
        return cache_fail(request, CACHE_CAUSE_INVALID, "max_size must be at most 1000000000");
    if (o->node > CACHE_MAX_NODE)
        return cache_fail(request, CACHE_CAUSE_INVALID, "node must be at most 1023");
    if (!o->node && !cache_random(&cache->hooks, &o->node, sizeof o->node))
        return cache_fail(request, CACHE_CAUSE_CALLBACK, "the random source failed");
    o->node %= CACHE_MAX_NODE + 1;
    o->jitter = o->jitter == CACHE_NO_JITTER ? 0 : o->jitter == 0 ? 0.1 : o->jitter;
    o->max_size = o->max_size ? o->max_size : DEFAULT_MAX_SIZE;
    if (!o->max_bytes)
        o->max_bytes = default_max_bytes(o->max_size);
    o->sweep_every_ms = o->sweep_every_ms ? o->sweep_every_ms : DEFAULT_SWEEP_MS;
    return CACHE_OK;
}

cache_near *cache_near_open(cache_client *cache, cache_request *request,
                            const cache_near_options *options)
{
    cache_near_options o = options ? *options : (cache_near_options){0};
    if (settle_options(cache, request, &o) != CACHE_OK)
        return NULL;
    cache_near *near = aligned_alloc(alignof(cache_near), sizeof *near);
    if (!near) {
        cache_out_of_memory(request);
        return NULL;
    }
    *near = (cache_near){.cache = cache, .options = o, .mint.node = o.node};
    if (cache_table_open(&near->l1, cache, request, &o) != CACHE_OK) {
        free(near);
        return NULL;
    }
    if (cache_alarm_start(&near->alarm, &near->l1, request) == CACHE_OK)
        return near;
    cache_near_close(near);
    return NULL;
}

void cache_near_close(cache_near *near)
{
    if (!near)
        return;
    cache_alarm_stop(&near->alarm);
    cache_table_close(&near->l1);
    free(near);
}

/* Coherence and upkeep */

cache_result cache_near_publish(cache_near *near, cache_request *request, const char *name,
                                const cache_version *version)
{
    if (!near->options.publish)
        return CACHE_OK;
    cache_before_callback(request);
    if (near->options.publish(near->options.user, request, name, version->text) != CACHE_ERROR)
        return CACHE_OK;
    cache_alarm_raise(&near->alarm);
    return cache_callback_failed(request, "the message was not published");
}

cache_result cache_near_receive(cache_near *near, const char *name, const char *version)
{
    cache_version parsed;
    if (!cache_version_parse(version, &parsed))
        return CACHE_ERROR;
    cache_key key = cache_near_key(name);
    return cache_table_receive(&near->l1, &key, &parsed) ? CACHE_OK : CACHE_NO;
}

void cache_near_clear(cache_near *near)
{
    cache_table_clear(&near->l1);
}

bool cache_near_mint(cache_near *near, const char *kind, char version[CACHE_VERSION_LENGTH + 1])
{
    if (!cache_version_is_kind(kind))
        return false;
    cache_version minted = cache_version_mint(&near->mint, kind, cache_now(&near->cache->hooks));
    memcpy(version, minted.text, sizeof minted.text);
    return true;
}

void cache_near_tick(cache_near *near)
{
    cache_ticker_poll(&near->l1.sweeper);
    cache_ticker_poll(&near->alarm.watcher);
}

cache_near_stats cache_near_count(cache_near *near)
{
    cache_near_stats stats = {.misses = near->misses,
                              .fills = near->fills,
                              .l2_hits = near->l2_hits,
                              .coalesced = near->coalesced};
    for (int i = 0; i < CACHE_HIT_LANES; i++)
        stats.hits += near->hits[i].count;
    cache_table_count(&near->l1, &stats);
    return stats;
}

double cache_near_degrade_rate(const cache_near_stats *stats)
{
    uint64_t total = stats->fills + stats->full_skips;
    return total ? (double)stats->full_skips / (double)total : 0;
}
