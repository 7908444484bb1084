#include "near_table.h"

#include <stdio.h>

static const cache_driver *const memory = &cache_memory_driver;

static void lock(cache_table *table)
{
    pthread_mutex_lock(&table->cache->flights.lock);
}

static void unlock(cache_table *table)
{
    pthread_mutex_unlock(&table->cache->flights.lock);
}

static void sweep(void *user)
{
    cache_table *table = user;
    cache_time now = cache_now(&table->cache->hooks);
    memory->prune(table->store, &(cache_call){0}, now);
    lock(table);
    cache_ledger_settle(&table->bytes, now);
    unlock(table);
    table->sweeps++;
}

cache_result cache_table_open(cache_table *table, cache_client *cache, cache_request *request,
                              const cache_near_options *options)
{
    *table = (cache_table){
        .cache = cache,
        .max_bytes = options->max_bytes,
        .sweeper = {.hooks = &cache->hooks,
                    .every_ms = options->sweep_every_ms,
                    .job = sweep,
                    .user = table},
    };
    char target[32];
    snprintf(target, sizeof target, "max_size=%zu", options->max_size);
    cache_config config = {.target = target, .space = "near"};
    if (memory->open(&(cache_call){0}, &config, &table->store) != CACHE_OK)
        return cache_out_of_memory(request);
    if (cache_ticker_start(&table->sweeper, request, cache->manual_ticks) == CACHE_OK)
        return CACHE_OK;
    cache_table_close(table);
    return CACHE_ERROR;
}

void cache_table_close(cache_table *table)
{
    cache_ticker_stop(&table->sweeper);
    cache_ledger_settle(&table->bytes, INT64_MAX);
    memory->close(table->store);
}

/* Changes to the store. These need the lock held. */

static cache_row_outline outline_of(cache_table *table, const cache_key *key)
{
    cache_row_outline held;
    cache_table_get(table, key, cache_row_outline_sink(&held));
    return held;
}

/* A row that has expired is left for the ledger to write off. */
static void refund(cache_table *table, const cache_key *key)
{
    cache_row_outline held = outline_of(table, key);
    if (held.is_row)
        cache_ledger_refund(&table->bytes, held.header.expires, held.size);
}

static void drop(cache_table *table, const cache_key *key)
{
    refund(table, key);
    memory->delete_key(table->store, &(cache_call){0}, key);
}

static bool make_room(cache_table *table, size_t size, cache_time now)
{
    if (size > table->max_bytes - table->bytes.total && cache_ledger_settle(&table->bytes, now))
        memory->prune(table->store, &(cache_call){0}, now);
    return size <= table->max_bytes - table->bytes.total;
}

/* Deletes the row that was written, unless that worked and its bytes can be charged. */
static cache_result charge_or_delete(cache_table *table, const cache_key *key, size_t size,
                                     cache_time expires, cache_result written)
{
    if (written == CACHE_OK && cache_ledger_charge(&table->bytes, expires, size))
        return CACHE_OK;
    memory->delete_key(table->store, &(cache_call){0}, key);
    return written == CACHE_OK ? CACHE_ERROR : written;
}

/* Whatever it answers, the key's old row is gone. */
static cache_result replace(cache_table *table, cache_call *call, const cache_key *key,
                            cache_value row, cache_time expires, cache_time now)
{
    /* It starts with add, which unlike set tells a full store the time, and so what has expired. */
    cache_result result = make_room(table, row.size, now)
                              ? memory->add(table->store, call, key, row, expires, now)
                              : CACHE_NO;
    if (result == CACHE_FULL)
        return CACHE_FULL;
    if (result != CACHE_OK) {
        refund(table, key);
        result = make_room(table, row.size, now)
                     ? memory->set(table->store, call, key, row, expires)
                     : CACHE_FULL;
    }
    return charge_or_delete(table, key, row.size, expires, result);
}

static void doubt(cache_table *table, const cache_key *key, cache_time expires)
{
    cache_buffer row;
    cache_buffer_init(&row);
    bool copied = cache_table_get(table, key, cache_buffer_sink(&row)) && !row.out_of_memory;
    if (copied)
        cache_row_doubt(&row);
    if (!copied || memory->set(table->store, &(cache_call){0}, key, cache_buffer_from(&row, 0),
                               expires) != CACHE_OK)
        drop(table, key);
    cache_buffer_clear(&row);
}

/* The calls */

void cache_table_drop(cache_table *table, const cache_key *key)
{
    lock(table);
    drop(table, key);
    unlock(table);
}

bool cache_table_outdated(cache_table *table, const cache_activity *turn,
                          const cache_version *version)
{
    lock(table);
    bool outdated = cache_version_newer(&turn->newest_message, version);
    unlock(table);
    return outdated;
}

bool cache_table_insert(cache_table *table, const cache_activity *turn, const cache_buffer *row,
                        const cache_version *version, cache_time expires)
{
    cache_buffer copy;
    cache_buffer_init(&copy);
    cache_buffer_append(&copy, row->data, row->size);
    cache_row_write_header(&copy, &(cache_row_header){*version, expires});
    cache_call call = {.error = "out of memory"};
    cache_result result = copy.out_of_memory ? CACHE_ERROR : CACHE_NO;
    cache_time now = cache_now(&table->cache->hooks);

    lock(table);
    bool outdated = cache_version_newer(&turn->newest_message, version);
    if (turn->newest_message.text[0])
        cache_row_doubt(&copy);
    if (outdated || turn->missed_messages || table->suspended || expires <= now ||
        copy.out_of_memory)
        drop(table, &turn->key);
    else
        result = replace(table, &call, &turn->key, cache_buffer_from(&copy, 0), expires, now);
    unlock(table);

    cache_buffer_clear(&copy);
    if (result == CACHE_FULL)
        table->full_skips++;
    if (result == CACHE_ERROR)
        cache_log(&table->cache->hooks, "L1", call.error);
    return !outdated;
}

/* Not if it is of the row's own write, or so old that it can only be late. */
static bool casts_doubt(const cache_version *message, const cache_version *held)
{
    return !cache_version_equal(message, held) && !cache_version_long_before(message, held);
}

bool cache_table_receive(cache_table *table, const cache_key *key, const cache_version *version)
{
    lock(table);
    cache_flights_note_message(&table->cache->flights, key, version);
    cache_row_outline held = outline_of(table, key);
    bool older = held.is_row && cache_version_newer(version, &held.header.version);
    if (older || !held.is_row) /* an expired row would come back if the clock were set back */
        drop(table, key);
    else if (!held.doubted && casts_doubt(version, &held.header.version))
        doubt(table, key, held.header.expires);
    unlock(table);

    ++*(older ? &table->coh_applied : &table->coh_stale);
    return older;
}

void cache_table_clear(cache_table *table)
{
    lock(table);
    cache_flights_note_lost_messages(&table->cache->flights);
    memory->clear(table->store, &(cache_call){0});
    cache_ledger_settle(&table->bytes, INT64_MAX);
    unlock(table);
}

static void set_suspended(cache_table *table, bool suspended)
{
    lock(table);
    table->suspended = suspended;
    unlock(table);
}

void cache_table_suspend(cache_table *table, bool suspended)
{
    set_suspended(table, true);
    cache_table_clear(table);
    set_suspended(table, suspended);
}

void cache_table_count(cache_table *table, cache_near_stats *stats)
{
    stats->sweeps = table->sweeps; /* first, so that swept has all that these freed */
    cache_memory_usage usage = cache_memory_count(table->store);
    stats->swept = usage.reclaimed;
    stats->size = usage.rows;
    stats->full_skips = table->full_skips;
    stats->coh_applied = table->coh_applied;
    stats->coh_stale = table->coh_stale;
}
