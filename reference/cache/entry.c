/* An entry's get, set and delete, and a tag's invalidation: all that runs no load. */
#include "codec.h"
#include "entry_row.h"
#include "store_calls.h"

cache_result cache_entry_get(cache_client *cache, cache_request *request, const char *name,
                             const cache_codec *codec, void *value)
{
    cache_entry entry;
    if (cache_entry_init(&entry, cache, request, name, &(cache_policy){.ttl_ms = 1}) != CACHE_OK)
        return CACHE_ERROR;
    cache_buffer bytes;
    cache_buffer_init(&bytes);
    cache_time fresh_until;
    cache_result result = cache_entry_read(&entry, request, &bytes, &fresh_until);
    if (result == CACHE_OK)
        result = cache_now(&cache->hooks) < fresh_until
                     ? cache_decode(request, codec, &bytes, 0, value)
                     : CACHE_NO;
    cache_buffer_clear(&bytes);
    return result;
}

/* The stamp comes last, so a load that shares it began after the value was in place. */
static cache_result set_bytes(cache_entry *entry, cache_request *request, const cache_buffer *bytes)
{
    if (cache_stamps_take_anew(entry->cache, request, &entry->stamps, entry->life_ms) != CACHE_OK ||
        cache_entry_write(entry, request, bytes) != CACHE_OK)
        return CACHE_ERROR;
    return cache_stamps_install(entry->cache, request, &entry->stamps, entry->life_ms);
}

cache_result cache_entry_set(cache_client *cache, cache_request *request, const char *name,
                             const cache_policy *policy, const cache_codec *codec,
                             const void *value)
{
    cache_entry entry;
    if (cache_entry_init(&entry, cache, request, name, policy) != CACHE_OK)
        return CACHE_ERROR;
    cache_buffer bytes;
    cache_buffer_init(&bytes);
    cache_result result = cache_encode(request, codec, value, &bytes);
    if (result == CACHE_OK)
        result = set_bytes(&entry, request, &bytes);
    cache_buffer_clear(&bytes);
    return result;
}

static cache_result delete_row(cache_client *cache, cache_request *request, cache_key key)
{
    if (cache_check(cache, request) != CACHE_OK)
        return CACHE_ERROR;
    return cache_store_delete(cache, request, &key);
}

cache_result cache_entry_delete(cache_client *cache, cache_request *request, const char *name)
{
    if (delete_row(cache, request, cache_stamp_key_of_name(name)) != CACHE_OK)
        return CACHE_ERROR;
    return delete_row(cache, request, cache_entry_key(name));
}

cache_result cache_invalidate_tag(cache_client *cache, cache_request *request, const char *tag)
{
    return delete_row(cache, request, cache_stamp_key_of_tag(tag));
}
