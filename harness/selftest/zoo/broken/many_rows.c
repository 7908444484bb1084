/* Many rows: silent eviction, damage on collision or growth, and prune. */
#include "bases/memory.h"

#define FAULT(name, promises, ...) BROKEN("rows/" name, promises, "sequence", __VA_ARGS__)

static SET(save_evicting_in_silence)
{
    if (!make_room(store, key, *(const size_t *)self.detail))
        evict_one(store);
    return memory_save(store, call, key, value, expires);
}
FAULT("evicts-past-300", "retain", .save = save_evicting_in_silence, .detail = &(size_t){300});
FAULT("evicts-past-8192", "retain", .save = save_evicting_in_silence, .detail = &(size_t){8192});

static SET(save_within_16_mib)
{
    size_t bytes = value.size;
    for (const row *each = NULL; value.size > 4096 && (each = table_next(rows_of(store), each));)
        bytes += each->value.size;
    if (bytes > 16 * MIB && rows_of(store)->count)
        evict_one(store);
    return memory_save(store, call, key, value, expires);
}
FAULT("evicts-past-16-mib", "retain", .save = save_within_16_mib);

static SET(save_among_the_last_5000_writes)
{
    int64_t *count = state_of(store);
    table_put(rows_of(store), key, value, expires)->mark = ++*count;
    if (*count % 1000 == 0)
        REMOVE_WHERE(rows_of(store), each->mark <= *count - 5000);
    return CACHE_OK;
}
FAULT("ring-overwrites-old-rows", "retain", .save = save_among_the_last_5000_writes,
      .state_size = sizeof(int64_t));

static void fingerprint_of_20_bits(cache_key *key)
{
    reduce_to_fingerprint(key, 20);
}
FAULT("collision-overwrites", "retain,key", .key = fingerprint_of_20_bits);

static SET(save_in_a_bucket_of_four)
{
    table *rows = rows_of(store);
    row *saved = table_put(rows, key, value, expires);
    row **head = &rows->buckets[hash_bytes(key, sizeof *key) & (rows->width - 1)];
    size_t length = 0;
    for (const row *each = *head; each; each = each->next)
        length++;
    if (length > 4 && *head != saved)
        table_unlink(rows, head);
    return CACHE_OK;
}
FAULT("bucket-overflows", "retain", .save = save_in_a_bucket_of_four);

/* The row that set the growth off is put in the old buckets. */
static SET(save_into_the_old_buckets)
{
    size_t width = rows_of(store)->width;
    memory_save(store, call, key, value, expires);
    return width >= 1024 && rows_of(store)->width > width ? memory_erase(store, call, key)
                                                          : CACHE_OK;
}
FAULT("growth-loses-the-new-row", "retain", .save = save_into_the_old_buckets);

static SET(save_losing_deadlines_to_growth)
{
    table *rows = rows_of(store);
    if (rows->count >= 64 && table_is_crowded(rows) && !find(store, key))
        for (row *each = NULL; (each = table_next(rows, each));)
            each->expires = expires;
    return memory_save(store, call, key, value, expires);
}
FAULT("growth-resets-deadlines", "retain,expiry", .save = save_losing_deadlines_to_growth);

static SET(save_losing_empty_values_to_growth)
{
    if (table_is_crowded(rows_of(store)) && !find(store, key))
        REMOVE_WHERE(rows_of(store), each->value.size == 0);
    return memory_save(store, call, key, value, expires);
}
FAULT("growth-drops-empty-values", "retain,value", .save = save_losing_empty_values_to_growth);

static DELETE(erase_the_rest_of_the_chain)
{
    for (row **link = table_link(rows_of(store), key); *link;)
        table_unlink(rows_of(store), link);
    return CACHE_OK;
}
FAULT("delete-cuts-the-chain", "retain,delete", .erase = erase_the_rest_of_the_chain);

static DELETE(erase_and_shrink)
{
    table *rows = rows_of(store);
    bool shrinks = find(store, key) && rows->width >= 256 && rows->count == rows->width / 4;
    memory_erase(store, call, key);
    if (shrinks)
        evict_one(store);
    return CACHE_OK;
}
FAULT("shrinking-loses-a-row", "retain,delete", .erase = erase_and_shrink);

#define PRUNE_FAULT(name, ...) BROKEN("prune/" name, "prune", "sequence", __VA_ARGS__)

static PRUNE(sweep_nothing)
{
    return CACHE_OK;
}
PRUNE_FAULT("does-nothing", .sweep = sweep_nothing);

static PRUNE(sweep_everything)
{
    return memory_sweep(store, call, INT64_MAX);
}
PRUNE_FAULT("takes-everything", .sweep = sweep_everything);

static PRUNE(sweep_a_moment_ahead)
{
    return memory_sweep(store, call, now + 1);
}
PRUNE_FAULT("takes-a-row-about-to-expire", .sweep = sweep_a_moment_ahead);

static PRUNE(sweep_a_moment_ago)
{
    return memory_sweep(store, call, now - 1);
}
PRUNE_FAULT("spares-a-row-at-its-expiry", .sweep = sweep_a_moment_ago);

static PRUNE(sweep_one_batch)
{
    size_t taken = 0;
    REMOVE_WHERE(rows_of(store), each->expires <= now && taken++ < *(const size_t *)self.detail);
    return CACHE_OK;
}
PRUNE_FAULT("stops-after-1000", .sweep = sweep_one_batch, .detail = &(const size_t){1000});
PRUNE_FAULT("stops-after-16384", .sweep = sweep_one_batch, .detail = &(const size_t){16384});

static PRUNE(sweep_if_there_is_time)
{
    bool is_too_long =
        call->timeout_ms && rows_of(store)->count > 1000 * (uint64_t)call->timeout_ms;
    return is_too_long ? CACHE_ERROR : memory_sweep(store, call, now);
}
PRUNE_FAULT("times-out-in-silence", .sweep = sweep_if_there_is_time);

static PRUNE(sweep_stepping_over_a_row)
{
    table *rows = rows_of(store);
    for (size_t i = 0; i < rows->width; i++)
        for (row **link = &rows->buckets[i]; *link; link = *link ? &(*link)->next : link)
            if ((*link)->expires <= now)
                table_unlink(rows, link);
    return CACHE_OK;
}
PRUNE_FAULT("skips-the-row-after-a-removal", .sweep = sweep_stepping_over_a_row);

static PRUNE(sweep_whole_chains)
{
    table *rows = rows_of(store);
    for (size_t i = 0; i < rows->width; i++)
        if (rows->buckets[i] && rows->buckets[i]->expires <= now)
            while (rows->buckets[i])
                table_unlink(rows, &rows->buckets[i]);
    return memory_sweep(store, call, now);
}
PRUNE_FAULT("takes-a-live-neighbour", .sweep = sweep_whole_chains);

/* The mark stands for the row's entry in an index by expiry, which an overwrite leaves be. */
static SET(save_indexing_once)
{
    const row *old = find(store, key);
    cache_time indexed = old ? old->mark : expires;
    table_put(rows_of(store), key, value, expires)->mark = indexed;
    return CACHE_OK;
}

static PRUNE(sweep_trusting_the_index)
{
    REMOVE_WHERE(rows_of(store), each->mark <= now || each->expires <= now);
    return CACHE_OK;
}
PRUNE_FAULT("takes-a-renewed-row", .save = save_indexing_once, .sweep = sweep_trusting_the_index);

static PRUNE(sweep_checking_the_index)
{
    REMOVE_WHERE(rows_of(store), each->mark <= now && each->expires <= now);
    return CACHE_OK;
}
PRUNE_FAULT("spares-a-shortened-row", .save = save_indexing_once,
            .sweep = sweep_checking_the_index);

static PRUNE(sweep_once_a_minute)
{
    cache_time *last = state_of(store);
    if (now < *last + 60 * SECOND)
        return CACHE_OK;
    *last = now;
    return memory_sweep(store, call, now);
}
PRUNE_FAULT("throttled", .sweep = sweep_once_a_minute, .state_size = sizeof(cache_time));

static SET(save_noting_work)
{
    *(bool *)state_of(store) = true;
    return memory_save(store, call, key, value, expires);
}

static PRUNE(sweep_if_written_to)
{
    bool *written = state_of(store);
    size_t before = rows_of(store)->count;
    if (*written)
        memory_sweep(store, call, now);
    *written &= rows_of(store)->count == before;
    return CACHE_OK;
}
PRUNE_FAULT("forgets-the-rows-it-spared", .save = save_noting_work, .sweep = sweep_if_written_to,
            .state_size = sizeof(bool));
