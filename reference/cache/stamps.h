/*
 * What makes an entry valid. Its name and each of its tags has a row that holds a nonce, the stamp.
 * The entry copies them before its load, and counts only while every row still holds its copy.
 *
 * So to invalidate is to delete one row. No stamp is made twice, so an entry that is written late
 * is dead on arrival, and a stamp that expires or is evicted costs a load and nothing else.
 */
#ifndef CACHE_STAMPS_H
#define CACHE_STAMPS_H

#include "client.h"
#include "nonce.h"

#include <cachetest/entry.h>

typedef struct cache_stamp {
    cache_key key;
    cache_nonce nonce;
} cache_stamp;

typedef struct cache_stamps {
    size_t count;
    cache_stamp of[1 + CACHE_MAX_TAGS]; /* the name's, and then the tags' */
} cache_stamps;

static inline cache_key cache_stamp_key_of_name(const char *name)
{
    return cache_key_of("stamp", name);
}

static inline cache_key cache_stamp_key_of_tag(const char *tag)
{
    return cache_key_of("tag", tag);
}

/* Fills in the keys. The tags may be NULL. */
cache_result cache_stamps_list(cache_request *request, const char *name, const char *const *tags,
                               cache_stamps *stamps);

/* Copies the nonces from the store, making any that are absent, for an entry with this life. */
cache_result cache_stamps_take(cache_client *cache, cache_request *request, cache_stamps *stamps,
                               int64_t life_ms);

/*
 * The same, but the name's nonce is a new one. It counts from cache_stamps_install on, which ends
 * every other entry and load of that name.
 */
cache_result cache_stamps_take_anew(cache_client *cache, cache_request *request,
                                    cache_stamps *stamps, int64_t life_ms);
cache_result cache_stamps_install(cache_client *cache, cache_request *request,
                                  const cache_stamps *stamps, int64_t life_ms);

/* CACHE_OK if the store still holds them all. */
cache_result cache_stamps_check(cache_client *cache, cache_request *request,
                                const cache_stamps *stamps);

/* Whether the first have a stamp for each key of the second. */
bool cache_stamps_cover(const cache_stamps *stamps, const cache_stamps *wanted);

#endif
