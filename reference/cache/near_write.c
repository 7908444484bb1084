/* A near cache's put and invalidate: L2, then L1, then a message to the other instances. */
#include "codec.h"
#include "near_state.h"
#include "request.h"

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
    cache_key key = cache_near_key(name);
    cache_activity *turn = cache_flights_begin_write(flights, request, &key);
    if (!turn)
        return CACHE_ERROR;
    cache_row_header header = {given ? *given : mint_for_write(near, request, &key, "put"),
                               cache_near_expiry(near, ttl_ms)};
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
    cache_key key = cache_near_key(name);
    cache_activity *turn = cache_flights_begin_write(flights, request, &key);
    if (!turn)
        return CACHE_ERROR;
    cache_version version = mint_for_write(near, request, &key, "del");
    cache_result result = cache_store_delete(near->cache, request, &key);
    cache_table_drop(&near->l1, &key);
    cache_flights_end_write(flights, turn);
    return publish(near, request, name, &version, result);
}
