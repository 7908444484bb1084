#include "entry_row.h"

#include "store_calls.h"

#include <endian.h>
#include <string.h>

enum {
    FORMAT = 1,
    FRESH_UNTIL_AT = 1,
    COUNT_AT = FRESH_UNTIL_AT + 8,
    STAMPS_AT = COUNT_AT + 1,
    DEFAULT_REFRESH_MS = 30000,
    DEFAULT_RETRY_MS = 1000,
};

_Static_assert(sizeof(cache_stamp) == 48, "stamps are stored as they lie in memory");

cache_result cache_entry_init(cache_entry *entry, cache_client *cache, cache_request *request,
                              const char *name, const cache_policy *policy)
{
    cache_policy p = *policy;
    if (cache_check_ttl(request, p.ttl_ms) != CACHE_OK)
        return CACHE_ERROR;
    if (p.stale_ms < 0 || p.stale_on_error_ms < 0 || p.refresh_ms < 0 || p.retry_ms < 0)
        return cache_fail(request, CACHE_CAUSE_INVALID, "a policy's times must not be negative");
    if (p.stale_on_error_ms < p.stale_ms)
        p.stale_on_error_ms = p.stale_ms;
    if (p.stale_on_error_ms && !cache->driver->add)
        return cache_store_lacks(cache, request, "serving stale values", "add");
    p.refresh_ms = p.refresh_ms ? p.refresh_ms : DEFAULT_REFRESH_MS;
    p.retry_ms = p.retry_ms ? p.retry_ms : DEFAULT_RETRY_MS;

    entry->cache = cache;
    entry->key = cache_entry_key(name);
    entry->policy = p;
    entry->life_ms = cache_after(cache_after(0, p.ttl_ms), p.stale_on_error_ms);
    if (cache_stamps_list(request, name, p.tags, &entry->stamps) != CACHE_OK)
        return CACHE_ERROR;
    return cache_check(cache, request);
}

cache_result cache_entry_write(const cache_entry *entry, cache_request *request,
                               const cache_buffer *bytes)
{
    cache_time now = cache_now(&entry->cache->hooks);
    uint64_t fresh_until = htobe64((uint64_t)cache_after(now, entry->policy.ttl_ms));
    uint8_t header[STAMPS_AT] = {FORMAT, [COUNT_AT] = (uint8_t)entry->stamps.count};
    memcpy(header + FRESH_UNTIL_AT, &fresh_until, sizeof fresh_until);

    cache_buffer row;
    cache_buffer_init(&row);
    cache_buffer_append(&row, header, sizeof header);
    cache_buffer_append(&row, entry->stamps.of, entry->stamps.count * sizeof(cache_stamp));
    cache_buffer_append(&row, bytes->data, bytes->size);
    cache_result result = row.out_of_memory ? cache_out_of_memory(request)
                                            : cache_store_set(entry->cache, request, &entry->key,
                                                              cache_buffer_from(&row, 0),
                                                              cache_after(now, entry->life_ms));
    cache_buffer_clear(&row);
    return result;
}

/* False if the bytes are not an entry's row. */
static bool strip_header(cache_buffer *row, cache_time *fresh_until, cache_stamps *stamps)
{
    if (row->size < STAMPS_AT || row->data[0] != FORMAT)
        return false;
    stamps->count = row->data[COUNT_AT];
    size_t value_at = STAMPS_AT + stamps->count * sizeof(cache_stamp);
    if (stamps->count > 1 + CACHE_MAX_TAGS || row->size < value_at)
        return false;
    uint64_t stored;
    memcpy(&stored, row->data + FRESH_UNTIL_AT, sizeof stored);
    *fresh_until = (cache_time)be64toh(stored);
    memcpy(stamps->of, row->data + STAMPS_AT, value_at - STAMPS_AT);
    row->size -= value_at;
    memmove(row->data, row->data + value_at, row->size);
    return *fresh_until > 0;
}

cache_result cache_entry_read(const cache_entry *entry, cache_request *request, cache_buffer *bytes,
                              cache_time *fresh_until)
{
    cache_buffer_clear(bytes);
    cache_result result = cache_store_get(entry->cache, request, &entry->key, bytes);
    if (result != CACHE_OK)
        return result;
    if (bytes->out_of_memory)
        return cache_out_of_memory(request);
    cache_stamps stamps;
    if (!strip_header(bytes, fresh_until, &stamps) || !cache_stamps_cover(&stamps, &entry->stamps))
        return CACHE_NO;
    return cache_stamps_check(entry->cache, request, &stamps);
}
