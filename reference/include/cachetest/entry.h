/*
 * Entries: values that carry tags, and that may be served stale while one instance refreshes them.
 * Their names do not meet those of cache_get and cache_set, or of a near cache.
 *
 * Threads, ownership and errors are as in cache.h.
 */
#ifndef CACHETEST_ENTRY_H
#define CACHETEST_ENTRY_H

#include <cachetest/cache.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CACHE_MAX_TAGS 32

/* Zero is the default for every field but the ttl. Staleness needs the store's add. */
typedef struct cache_policy {
    int64_t ttl_ms;            /* how long a value is fresh; above 0 */
    const char *const *tags;   /* ends with NULL */
    int64_t stale_ms;          /* so long after the ttl, it is served while one caller refreshes */
    int64_t stale_on_error_ms; /* so long after the ttl, it is served if the refresh fails */
    int64_t refresh_ms;        /* how long a refresh keeps others from starting; 30 s by default */
    int64_t retry_ms;          /* and one that has failed; a second by default */
    bool refresh_later;        /* within stale_ms, leave the load to cache_entry_refresh */
} cache_policy;

/*
 * As cache_remember, under the policy. On CACHE_OK, stale says whether the value is past its ttl;
 * it may be NULL. A value that has been deleted, replaced or invalidated is never served.
 */
cache_result cache_entry_remember(cache_client *cache, cache_request *request, const char *name,
                                  const cache_policy *policy, const cache_codec *codec, void *value,
                                  cache_load *load, void *user, bool *stale);

/*
 * Loads a stale entry anew, keeps it and gives it. CACHE_NO, without a load, if the entry is fresh
 * or absent, or if another caller has the refresh; and also if the load answers so.
 */
cache_result cache_entry_refresh(cache_client *cache, cache_request *request, const char *name,
                                 const cache_policy *policy, const cache_codec *codec, void *value,
                                 cache_load *load, void *user);

/* CACHE_NO unless a fresh value of the codec's type is kept. */
cache_result cache_entry_get(cache_client *cache, cache_request *request, const char *name,
                             const cache_codec *codec, void *value);

cache_result cache_entry_set(cache_client *cache, cache_request *request, const char *name,
                             const cache_policy *policy, const cache_codec *codec,
                             const void *value);

/* CACHE_OK whether or not anything was kept. */
cache_result cache_entry_delete(cache_client *cache, cache_request *request, const char *name);

/* Ends every entry that has the tag, and every such load under way, in all instances at once. */
cache_result cache_invalidate_tag(cache_client *cache, cache_request *request, const char *tag);

#ifdef __cplusplus
}
#endif

#endif
