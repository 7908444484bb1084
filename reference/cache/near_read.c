/* A near cache's read: from L1, or else in a flight that tries L2 and then the loader. */
#include "codec.h"
#include "lease.h"
#include "near_state.h"
#include "request.h"
#include "store_calls.h"

static void count_hit(cache_near *near)
{
    static atomic_uint threads;
    static _Thread_local unsigned thread;
    if (!thread)
        thread = ++threads;
    atomic_fetch_add_explicit(&near->hits[thread % CACHE_HIT_LANES].count, 1, memory_order_relaxed);
}

static inline cache_result read_l1(cache_near *near, cache_request *request, const cache_key *key,
                                   const cache_codec *codec, void *value, cache_buffer *row)
{
    if (!cache_table_get(&near->l1, key, cache_buffer_sink(row)) ||
        cache_row_is_doubted(row->data, row->size))
        return CACHE_NO;
    return cache_decode(request, codec, row, CACHE_ROW_HEADER_SIZE, value);
}

typedef struct raw_hit {
    cache_bytes *value;
    cache_result result;
} raw_hit;

static void take_raw(void *user, const void *data, size_t size)
{
    raw_hit *hit = user;
    const uint8_t *row = data;
    if (!cache_row_is_doubted(row, size))
        hit->result = cache_raw.decode(
            NULL, (cache_value){row + CACHE_ROW_HEADER_SIZE, size - CACHE_ROW_HEADER_SIZE},
            hit->value);
}

/* A caller's codec must not run under L1's lock, so it gets a copy of the row. Ours needs none. */
static cache_result try_l1(cache_near *near, cache_request *request, const cache_key *key,
                           const cache_codec *codec, void *value)
{
    if (codec == &cache_raw) {
        raw_hit hit = {value, CACHE_NO};
        cache_table_get(&near->l1, key, (cache_sink){take_raw, &hit});
        return hit.result == CACHE_ERROR ? cache_out_of_memory(request) : hit.result;
    }
    cache_buffer row;
    cache_buffer_init(&row);
    cache_result result = read_l1(near, request, key, codec, value, &row);
    cache_buffer_clear(&row);
    return result;
}

static bool is_in_l1(cache_near *near, const cache_key *key, const cache_buffer *row)
{
    cache_buffer held;
    cache_buffer_init(&held);
    bool same =
        cache_table_get(&near->l1, key, cache_buffer_sink(&held)) && cache_row_equals(&held, row);
    cache_buffer_clear(&held);
    return same;
}

/* CACHE_NO unless the row that L2 gave is whole, and of the right type. */
static cache_result copy_from_l2(cache_near *near, cache_read *read, cache_activity *activity,
                                 bool in_doubt)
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

    if (!in_doubt || !is_in_l1(near, &read->key, row)) { /* or L2 has only lifted a doubt */
        near->l2_hits++;
        activity->flight->source = CACHE_FROM_L2;
    }
    if (cache_flights_begin_keep(flights, activity)) {
        cache_time expires = cache_near_expiry(near, read->ttl_ms);
        cache_table_insert(&near->l1, activity, row, &header.version,
                           expires < header.expires ? expires : header.expires);
        cache_flights_end_keep(flights, activity);
    }
    return CACHE_OK;
}

/*
 * L1 takes a value that L2 could not, but not one that is known to be old. True if an old one lay
 * in L2 where another instance may have copied it, after the message that would have evicted it.
 */
static bool keep_loaded(cache_near *near, const cache_read *read, cache_activity *turn,
                        const cache_lease *lease, const cache_buffer *unusable,
                        const cache_row_header *header)
{
    cache_client *cache = near->cache;
    cache_flight *flight = turn->flight;
    cache_value row = cache_buffer_from(&flight->bytes, 0);
    cache_keeping keeping = cache_lease_keep(lease, read->request, unusable, row, header->expires);
    flight->unproven = cache_keeping_shows_old(keeping);
    if (flight->unproven)
        return keeping == CACHE_TAKEN_BACK_LATE;
    if (cache_table_insert(&near->l1, turn, &flight->bytes, &header->version, header->expires))
        return false;

    /* A message has come. If the row is still there, its sender left the lease alone. */
    cache_request own = cache_with_grace(&cache->hooks, read->request);
    return cache_tolerate(cache, &own, "delete",
                          cache_store_delete_if(cache, &own, &read->key, row)) == CACHE_OK;
}

static void recall_copies(cache_near *near, const cache_read *read)
{
    cache_client *cache = near->cache;
    if (!near->options.publish) {
        cache_alarm_raise(&near->alarm);
        return;
    }
    cache_request own = cache_with_grace(&cache->hooks, read->request);
    cache_version version =
        cache_version_mint(&near->mint, CACHE_DELETE_KIND, cache_now(&cache->hooks));
    cache_tolerate(cache, &own, "publish", cache_near_publish(near, &own, read->name, &version));
}

static cache_result load_row(cache_near *near, cache_read *read, cache_activity *activity,
                             const cache_buffer *unusable)
{
    cache_client *cache = near->cache;
    cache_flight *flight = activity->flight;
    cache_lease lease = cache_lease_take(cache, read->request, &read->key);
    cache_row_header header = {
        .version = cache_version_mint(&near->mint, CACHE_LOAD_KIND, cache_now(&cache->hooks))};
    cache_row_begin(&flight->bytes);
    cache_result result = cache_flight_load(read, flight);
    near->fills += result == CACHE_OK;
    if (result != CACHE_OK || cache_table_outdated(&near->l1, activity, &header.version) ||
        !cache_flights_begin_keep(&cache->flights, activity)) {
        cache_lease_give_up(&lease, read->request);
        flight->unproven = lease.held;
        return result;
    }
    header.expires = cache_near_expiry(near, read->ttl_ms);
    cache_row_write_header(&flight->bytes, &header);
    bool leaked = keep_loaded(near, read, activity, &lease, unusable, &header);
    cache_flights_end_keep(&cache->flights, activity);
    if (leaked)
        recall_copies(near, read);
    return CACHE_OK;
}

static cache_result lead(cache_read *read, cache_activity *activity)
{
    cache_near *near = read->owner;
    cache_flight *flight = activity->flight;

    /* Another flight may have landed between this call's miss and now. */
    flight->source = CACHE_FROM_L1;
    cache_result result =
        read_l1(near, read->request, &read->key, read->codec, read->value, &flight->bytes);
    if (result != CACHE_NO)
        return result;

    bool in_doubt = cache_row_is_doubted(flight->bytes.data, flight->bytes.size);
    cache_buffer_clear(&flight->bytes);
    bool in_l2 =
        cache_store_look(near->cache, read->request, &read->key, &flight->bytes) == CACHE_OK;
    result = in_l2 ? copy_from_l2(near, read, activity, in_doubt) : CACHE_NO;
    if (result != CACHE_NO)
        return result;

    cache_buffer unusable;
    cache_buffer_move(&flight->bytes, &unusable);
    result = load_row(near, read, activity, in_l2 ? &unusable : NULL);
    cache_buffer_clear(&unusable);
    return result;
}

cache_result cache_near_get(cache_near *near, cache_request *request, const char *name,
                            int64_t ttl_ms, const cache_codec *codec, void *value, cache_load *load,
                            void *user, cache_source *source)
{
    if (cache_check_ttl(request, ttl_ms) != CACHE_OK ||
        cache_check_request(&near->cache->hooks, request) != CACHE_OK)
        return CACHE_ERROR;
    cache_key key = cache_near_key(name);
    cache_result result = try_l1(near, request, &key, codec, value);

    cache_source found_in = CACHE_FROM_L1;
    if (result == CACHE_OK) {
        count_hit(near);
    } else if (result == CACHE_NO) {
        cache_read read = {.request = request,
                           .name = name,
                           .key = key,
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
        near->misses++;
        result = cache_flights_share(&near->cache->flights, &read);
        found_in = read.source;
    }
    if (result == CACHE_OK && source)
        *source = found_in;
    return result;
}
