/*
 * An entry's row: a format byte (1), the end of its ttl as eight bytes with the most significant
 * first, a byte that counts its stamps, the key and nonce of each, and then the codec's bytes.
 */
#ifndef CACHE_ENTRY_ROW_H
#define CACHE_ENTRY_ROW_H

#include "stamps.h"

/* A name and a policy that have been checked. */
typedef struct cache_entry {
    cache_client *cache;
    cache_key key;
    cache_policy policy; /* with its defaults filled in */
    int64_t life_ms;     /* the ttl, and then as long as it may be stale */
    cache_stamps stamps; /* the nonces are known only once they are taken */
} cache_entry;

static inline cache_key cache_entry_key(const char *name)
{
    return cache_key_of("entry", name);
}

cache_result cache_entry_init(cache_entry *entry, cache_client *cache, cache_request *request,
                              const char *name, const cache_policy *policy);

/* Writes the codec's bytes under the entry's stamps, fresh from now. */
cache_result cache_entry_write(const cache_entry *entry, cache_request *request,
                               const cache_buffer *bytes);

/*
 * Leaves the codec's bytes in the buffer, however stale. CACHE_NO unless the row is whole, has all
 * of the entry's tags, and none of its own stamps has changed.
 */
cache_result cache_entry_read(const cache_entry *entry, cache_request *request, cache_buffer *bytes,
                              cache_time *fresh_until);

#endif
