#include "near_table.h"

#include "request.h"

#include <cachetest/stores.h>

#include <stdio.h>

static const cache_driver *const memory = &cache_memory_driver;

static void sweep(void *user)
{
    cache_table *table = user;
    cache_time now = cache_now(&table->cache->hooks);
    pthread_mutex_lock(&table->sweep_lock);
    memory->prune(table->store, &(cache_call){0}, now);
    table->sweeps++;
    pthread_mutex_unlock(&table->sweep_lock);
}

cache_result cache_table_open(cache_table *table, cache_client *cache, cache_request *request,
                              size_t max_size, int64_t sweep_every_ms)
{
    *table = (cache_table){
        .cache = cache,
        .sweeper = {.hooks = &cache->hooks,
                    .every_ms = sweep_every_ms,
                    .job = sweep,
                    .user = table},
        .sweep_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    char target[32];
    snprintf(target, sizeof target, "max_size=%zu", max_size);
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
    pthread_mutex_destroy(&table->sweep_lock);
    memory->close(table->store);
}

bool cache_table_get(cache_table *table, const cache_key *key, cache_sink sink)
{
    cache_call call; /* not zeroed, on the path of every hit: the memory store's get ignores it */
    return memory->get(table->store, &call, key, cache_now(&table->cache->hooks), sink) == CACHE_OK;
}

void cache_table_drop(cache_table *table, const cache_key *key)
{
    memory->delete_key(table->store, &(cache_call){0}, key);
}

bool cache_table_outdated(cache_table *table, const cache_activity *turn,
                          const cache_version *version)
{
    pthread_mutex_lock(&table->cache->flights.lock);
    bool outdated = cache_version_newer(&turn->newest_message, version);
    pthread_mutex_unlock(&table->cache->flights.lock);
    return outdated;
}

/* It starts with add, which unlike set tells a full store the time, and so what has expired. */
static cache_result write_row(cache_table *table, cache_call *call, const cache_key *key,
                              cache_value row, cache_time expires, cache_time now)
{
    cache_result result = memory->add(table->store, call, key, row, expires, now);
    return result == CACHE_NO ? memory->set(table->store, call, key, row, expires) : result;
}

bool cache_table_insert(cache_table *table, const cache_activity *turn, const cache_buffer *row,
                        const cache_version *version, cache_time expires)
{
    cache_call call = {0};
    cache_result result = CACHE_NO;
    cache_time now = cache_now(&table->cache->hooks);

    pthread_mutex_lock(&table->cache->flights.lock);
    bool outdated = cache_version_newer(&turn->newest_message, version);
    if (!outdated && !turn->missed_messages && expires > now)
        result = write_row(table, &call, &turn->key, cache_buffer_from(row, 0), expires, now);
    if (result == CACHE_NO || result == CACHE_ERROR)
        cache_table_drop(table, &turn->key);
    pthread_mutex_unlock(&table->cache->flights.lock);

    if (result == CACHE_FULL)
        table->full_skips++;
    if (result == CACHE_ERROR)
        cache_log(&table->cache->hooks, "L1", call.error);
    return !outdated;
}

bool cache_table_evict_older(cache_table *table, const cache_key *key, const cache_version *version)
{
    cache_flights *flights = &table->cache->flights;
    cache_buffer row;
    cache_buffer_init(&row);
    cache_row_header held;

    pthread_mutex_lock(&flights->lock);
    cache_flights_note_message(flights, key, version);
    bool older = cache_table_get(table, key, cache_row_header_sink(&row)) &&
                 cache_row_read_header(&row, &held) && cache_version_newer(version, &held.version);
    if (older)
        cache_table_drop(table, key);
    pthread_mutex_unlock(&flights->lock);

    ++*(older ? &table->coh_applied : &table->coh_stale);
    return older;
}

void cache_table_clear(cache_table *table)
{
    cache_flights *flights = &table->cache->flights;
    pthread_mutex_lock(&table->sweep_lock);
    pthread_mutex_lock(&flights->lock);
    cache_flights_note_lost_messages(flights);
    uint64_t before = cache_memory_count(table->store).reclaimed;
    memory->prune(table->store, &(cache_call){0}, INT64_MAX);
    table->cleared += cache_memory_count(table->store).reclaimed - before;
    pthread_mutex_unlock(&flights->lock);
    pthread_mutex_unlock(&table->sweep_lock);
}

void cache_table_count(cache_table *table, cache_near_stats *stats)
{
    pthread_mutex_lock(&table->sweep_lock);
    cache_memory_usage usage = cache_memory_count(table->store);
    stats->swept = usage.reclaimed - table->cleared;
    stats->sweeps = table->sweeps;
    pthread_mutex_unlock(&table->sweep_lock);
    stats->size = usage.rows;
    stats->full_skips = table->full_skips;
    stats->coh_applied = table->coh_applied;
    stats->coh_stale = table->coh_stale;
}
