/* The near cache's reads and writes, through L1 and L2. */
#include "codec.h"
#include "near_table.h"
#include "request.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_MAX_SIZE = 10000,
    LARGEST_MAX_SIZE = 1000000000,
    DEFAULT_SWEEP_MS = 1000,
    HIT_LANES = 32,
    CACHE_LINE = 64,
};

struct cache_near {
    cache_client *cache;
    cache_near_options options;
    cache_table l1;
    cache_mint mint;
    _Atomic uint64_t misses, fills, l2_hits, coalesced;

    /* Threads count hits apart, or one counter would be all that they wait for. */
    struct {
        alignas(CACHE_LINE) _Atomic uint64_t count;
    } hits[HIT_LANES];
};

static cache_key near_key(const char *name)
{
    return cache_key_of("near", name);
}

static cache_time jittered_expiry(const cache_near *near, int64_t ttl_ms)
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
    if (cache_table_open(&near->l1, cache, request, o.max_size, o.sweep_every_ms) == CACHE_OK)
        return near;
    free(near);
    return NULL;
}

void cache_near_close(cache_near *near)
{
    if (near)
        cache_table_close(&near->l1);
    free(near);
}

/* Reading */

static void count_hit(cache_near *near)
{
    static atomic_uint threads;
    static _Thread_local unsigned thread;
    if (!thread)
        thread = ++threads;
    atomic_fetch_add_explicit(&near->hits[thread % HIT_LANES].count, 1, memory_order_relaxed);
}

static cache_result read_l1(cache_near *near, const cache_read *read, cache_buffer *row)
{
    if (!cache_table_get(&near->l1, &read->key, cache_buffer_sink(row)))
        return CACHE_NO;
    return cache_decode(read->request, read->codec, row, CACHE_ROW_HEADER_SIZE, read->value);
}

/* CACHE_NO unless the row that L2 gave is whole, and of the right type. */
static cache_result copy_from_l2(cache_near *near, cache_read *read, cache_activity *activity)
{
    cache_flights *flights = &near->cache->flights;
    const cache_buffer *row = &activity->flight->bytes;
    cache_row_header header;
    if (row->out_of_memory)
        return cache_out_of_memory(read->request);
    if (!cache_row_read_header(row, &header))
        return CACHE_NO;
    cache_result result =
        cache_decode(read->request, read->codec, row, CACHE_ROW_HEADER_SIZE, read->value);
    if (result != CACHE_OK)
        return result;

    near->l2_hits++;
    activity->flight->source = CACHE_FROM_L2;
    if (cache_flights_begin_keep(flights, activity)) {
        cache_time expires = jittered_expiry(near, read->ttl_ms);
        cache_table_insert(&near->l1, activity, row, &header.version,
                           expires < header.expires ? expires : header.expires);
        cache_flights_end_keep(flights, activity);
    }
    return CACHE_OK;
}

/* Where L2 had nothing, a load uses add: whatever came meanwhile, from any instance, stays. */
static cache_result fill_l2(cache_client *cache, const cache_read *read, const cache_buffer *row,
                            cache_time expires, bool replace)
{
    cache_time now = cache_now(&cache->hooks);
    if (replace || !cache->driver->add)
        return cache_store_set(cache, read->request, &read->key, row, expires);
    if (expires <= now)
        return CACHE_NO;
    return cache_store_add(cache, read->request, &read->key, cache_buffer_from(row, 0), expires,
                           now);
}

static cache_result take_back_from_l2(cache_client *cache, const cache_read *read,
                                      const cache_buffer *row)
{
    if (!cache->driver->delete_if)
        return cache_store_delete(cache, read->request, &read->key);
    cache_call call;
    cache_call_begin(cache, read->request, &call);
    cache_result result =
        cache->driver->delete_if(cache->store, &call, &read->key, cache_buffer_from(row, 0));
    return cache_call_end(read->request, &call, result);
}

static void keep_loaded(cache_near *near, const cache_read *read, cache_activity *turn,
                        const cache_row_header *header, bool replace)
{
    cache_client *cache = near->cache;
    const cache_buffer *row = &turn->flight->bytes;
    if (cache_table_outdated(&near->l1, turn, &header->version))
        return;
    cache_result written = fill_l2(cache, read, row, header->expires, replace);
    if (cache_tolerate(cache, read->request, "set", written) == CACHE_NO)
        return;
    if (!cache_table_insert(&near->l1, turn, row, &header->version, header->expires))
        cache_tolerate(cache, read->request, "delete", take_back_from_l2(cache, read, row));
}

static cache_result load_row(cache_near *near, cache_read *read, cache_activity *activity,
                             bool replace)
{
    cache_client *cache = near->cache;
    cache_flight *flight = activity->flight;
    cache_row_header header = {
        .version = cache_version_mint(&near->mint, "lod", cache_now(&cache->hooks))};
    cache_row_begin(&flight->bytes);
    cache_result result = cache_flight_load(read, flight);
    if (result != CACHE_OK)
        return result;

    near->fills++;
    header.expires = jittered_expiry(near, read->ttl_ms);
    cache_row_write_header(&flight->bytes, &header);
    if (cache_flights_begin_keep(&cache->flights, activity)) {
        keep_loaded(near, read, activity, &header, replace);
        cache_flights_end_keep(&cache->flights, activity);
    }
    return CACHE_OK;
}

static cache_result lead(cache_read *read, cache_activity *activity)
{
    cache_near *near = read->owner;
    cache_flight *flight = activity->flight;

    /* Another flight may have landed between this call's miss and now. */
    flight->source = CACHE_FROM_L1;
    cache_result result = read_l1(near, read, &flight->bytes);
    if (result != CACHE_NO)
        return result;

    cache_buffer_clear(&flight->bytes);
    result = cache_store_get(near->cache, read->request, &read->key, &flight->bytes);
    bool in_l2 = cache_tolerate(near->cache, read->request, "get", result) == CACHE_OK;
    result = in_l2 ? copy_from_l2(near, read, activity) : CACHE_NO;
    return result == CACHE_NO ? load_row(near, read, activity, in_l2) : result;
}

cache_result cache_near_get(cache_near *near, cache_request *request, const char *name,
                            int64_t ttl_ms, const cache_codec *codec, void *value, cache_load *load,
                            void *user, cache_source *source)
{
    if (cache_check_ttl(request, ttl_ms) != CACHE_OK ||
        cache_check(near->cache, request) != CACHE_OK)
        return CACHE_ERROR;
    cache_read read = {.request = request,
                       .key = near_key(name),
                       .ttl_ms = ttl_ms,
                       .codec = codec,
                       .value = value,
                       .load = load,
                       .user = user,
                       .lead = lead,
                       .owner = near,
                       .header_size = CACHE_ROW_HEADER_SIZE,
                       .joins = &near->coalesced,
                       .source = CACHE_FROM_L1};
    cache_buffer row;
    cache_buffer_init(&row);
    cache_result result = read_l1(near, &read, &row);
    cache_buffer_clear(&row);

    if (result == CACHE_OK) {
        count_hit(near);
    } else if (result == CACHE_NO) {
        near->misses++;
        result = cache_flights_share(&near->cache->flights, &read);
    }
    if (result == CACHE_OK && source)
        *source = read.source;
    return result;
}

/* Writing */

/*
 * Other instances evict only for a version newer than their copy's, which a node with a faster
 * clock, or a higher number in the same millisecond, may have minted. So a write looks first.
 */
static cache_version mint_for_write(cache_near *near, const cache_request *request,
                                    const cache_key *key, const char *kind)
{
    cache_client *cache = near->cache;
    cache_time now = cache_now(&cache->hooks);
    cache_version version = cache_version_mint(&near->mint, kind, now);
    if (!near->options.publish)
        return version;

    cache_buffer row;
    cache_buffer_init(&row);
    cache_row_header kept;
    cache_call call;
    cache_call_begin(cache, request, &call);
    if (cache->driver->get(cache->store, &call, key, now, cache_row_header_sink(&row)) ==
            CACHE_OK &&
        cache_row_read_header(&row, &kept))
        cache_version_outrank(&version, &kept.version, near->mint.node);
    return version;
}

/* Also after a failed write, which may have taken effect. The write's error comes first. */
static cache_result publish(cache_near *near, cache_request *request, const char *name,
                            const cache_version *version, cache_result written)
{
    if (!near->options.publish)
        return written;
    cache_request spare = {.deadline = request->deadline};
    cache_request *own = written == CACHE_OK ? request : &spare;
    cache_before_callback(own);
    if (near->options.publish(near->options.user, own, name, version->text) != CACHE_ERROR)
        return written;
    return cache_callback_failed(own, "the message was not published");
}

static cache_result put_row(cache_near *near, cache_request *request, const char *name,
                            int64_t ttl_ms, cache_buffer *row, const cache_version *given)
{
    cache_flights *flights = &near->cache->flights;
    cache_key key = near_key(name);
    cache_activity *turn = cache_flights_begin_write(flights, request, &key);
    if (!turn)
        return CACHE_ERROR;
    cache_row_header header = {given ? *given : mint_for_write(near, request, &key, "put"),
                               jittered_expiry(near, ttl_ms)};
    cache_row_write_header(row, &header);
    cache_result result = cache_store_set(near->cache, request, &key, row, header.expires);
    if (result == CACHE_OK)
        cache_table_insert(&near->l1, turn, row, &header.version, header.expires);
    else
        cache_table_drop(&near->l1, &key);
    cache_flights_end_write(flights, turn);
    return publish(near, request, name, &header.version, result);
}

cache_result cache_near_put(cache_near *near, cache_request *request, const char *name,
                            int64_t ttl_ms, const cache_codec *codec, const void *value,
                            const char *version)
{
    cache_version given;
    if (version && !cache_version_parse(version, &given))
        return cache_fail(request, CACHE_CAUSE_INVALID,
                          "a version is three letters and then 11 base-62 digits");
    if (cache_check_ttl(request, ttl_ms) != CACHE_OK)
        return CACHE_ERROR;
    cache_buffer row;
    cache_buffer_init(&row);
    cache_row_begin(&row);
    cache_result result = cache_encode(request, codec, value, &row);
    if (result == CACHE_OK)
        result = put_row(near, request, name, ttl_ms, &row, version ? &given : NULL);
    cache_buffer_clear(&row);
    return result;
}

cache_result cache_near_invalidate(cache_near *near, cache_request *request, const char *name)
{
    cache_flights *flights = &near->cache->flights;
    cache_key key = near_key(name);
    cache_activity *turn = cache_flights_begin_write(flights, request, &key);
    if (!turn)
        return CACHE_ERROR;
    cache_version version = mint_for_write(near, request, &key, "del");
    cache_result result = cache_store_delete(near->cache, request, &key);
    cache_table_drop(&near->l1, &key);
    cache_flights_end_write(flights, turn);
    return publish(near, request, name, &version, result);
}

/* Coherence and upkeep */

cache_result cache_near_receive(cache_near *near, const char *name, const char *version)
{
    cache_version parsed;
    if (!cache_version_parse(version, &parsed))
        return CACHE_ERROR;
    cache_key key = near_key(name);
    return cache_table_evict_older(&near->l1, &key, &parsed) ? CACHE_OK : CACHE_NO;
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
}

cache_near_stats cache_near_count(cache_near *near)
{
    cache_near_stats stats = {.misses = near->misses,
                              .fills = near->fills,
                              .l2_hits = near->l2_hits,
                              .coalesced = near->coalesced};
    for (int i = 0; i < HIT_LANES; i++)
        stats.hits += near->hits[i].count;
    cache_table_count(&near->l1, &stats);
    return stats;
}

double cache_near_degrade_rate(const cache_near_stats *stats)
{
    uint64_t total = stats->fills + stats->full_skips;
    return total ? (double)stats->full_skips / (double)total : 0;
}
