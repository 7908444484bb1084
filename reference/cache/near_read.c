/* A near cache's read: from L1, or else in a flight that tries L2 and then the loader. */
#include "codec.h"
#include "near_state.h"
#include "request.h"

static void count_hit(cache_near *near)
{
    static atomic_uint threads;
    static _Thread_local unsigned thread;
    if (!thread)
        thread = ++threads;
    atomic_fetch_add_explicit(&near->hits[thread % CACHE_HIT_LANES].count, 1, memory_order_relaxed);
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
        cache_time expires = cache_near_expiry(near, read->ttl_ms);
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
    header.expires = cache_near_expiry(near, read->ttl_ms);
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
                       .key = cache_near_key(name),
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
