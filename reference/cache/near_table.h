/*
 * L1: a memory store bounded in rows and bytes, its sweeper, and its side of coherence.
 *
 * Reads go straight to the store. Every change is made under the flight table's lock, so that a
 * message falls either before an insert or after it.
 *
 * A message evicts a row only if it is newer. But clocks and writers may order versions wrongly, so
 * any other message for the name puts the row in doubt: it is not served until L2 confirms it.
 */
#ifndef CACHE_NEAR_TABLE_H
#define CACHE_NEAR_TABLE_H

#include "client.h"
#include "ledger.h"
#include "near_row.h"
#include "request.h"

#include <cachetest/stores.h>

typedef struct cache_table {
    cache_client *cache;
    void *store; /* a row's header has its expiry here, not in L2 */
    size_t max_bytes;
    cache_ledger bytes;
    bool suspended;
    cache_ticker sweeper;
    _Atomic uint64_t full_skips, sweeps, coh_applied, coh_stale;
} cache_table;

cache_result cache_table_open(cache_table *table, cache_client *cache, cache_request *request,
                              const cache_near_options *options);
void cache_table_close(cache_table *table);

/* The row may be in doubt. */
static inline bool cache_table_get(cache_table *table, const cache_key *key, cache_sink sink)
{
    cache_call call; /* not zeroed, on the path of every hit: the memory store's get ignores it */
    cache_time now = cache_now(&table->cache->hooks);
    return cache_memory_driver.get(table->store, &call, key, now, sink) == CACHE_OK;
}

/* Whether a message newer than the version has come since the flight or write began. */
bool cache_table_outdated(cache_table *table, const cache_activity *turn,
                          const cache_version *version);

/* Replaces the key's row, or adds one, if there is room. False if the row is outdated. */
bool cache_table_insert(cache_table *table, const cache_activity *turn, const cache_buffer *row,
                        const cache_version *version, cache_time expires);

void cache_table_drop(cache_table *table, const cache_key *key);

/* Takes a message, and says whether it evicted a row. */
bool cache_table_receive(cache_table *table, const cache_key *key, const cache_version *version);

void cache_table_clear(cache_table *table);

/* Clears it. While messages cannot arrive it is suspended, and takes no rows. */
void cache_table_suspend(cache_table *table, bool suspended);

/* Fills in the stats that are the table's. */
void cache_table_count(cache_table *table, cache_near_stats *stats);

#endif
