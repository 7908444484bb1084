/*
 * The right to refresh a stale entry: a row taken with add, so that one caller in all instances has
 * it. A refresh that fails leaves a mark in its place, which spares the source for a while.
 */
#ifndef CACHE_PERMIT_H
#define CACHE_PERMIT_H

#include "entry_row.h"

typedef struct cache_permit {
    const cache_entry *entry;
    cache_key key;
    cache_nonce owner;
} cache_permit;

typedef enum cache_permission {
    CACHE_PERMIT_WON,
    CACHE_PERMIT_BUSY,        /* another caller is refreshing */
    CACHE_PERMIT_JUST_FAILED, /* another caller's refresh has failed, within retry_ms */
    CACHE_PERMIT_UNKNOWN      /* the store failed, which is logged */
} cache_permission;

/* For the value that was fresh until then. Its successor has a permit of its own. */
cache_permission cache_permit_take(cache_permit *permit, const cache_entry *entry,
                                   const cache_request *request, cache_time fresh_until);

/* Works on a request that is over. A store that fails is logged. */
void cache_permit_end(const cache_permit *permit, const cache_request *request, bool failed);

#endif
