/*
 * The memory store's rows, in shards. Writes pay for sweeping out expired rows, so there is no
 * thread. A bounded table also keeps its rows in a heap by expiry.
 */
#ifndef CACHE_MEMORY_TABLE_H
#define CACHE_MEMORY_TABLE_H

#include "clock.h"
#include "heap.h"
#include "shard.h"

#include <cachetest/stores.h>

#include <pthread.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SHARD_BITS = 6,
    SHARDS = 1 << SHARD_BITS,
    MIN_SWEEP_CREDIT = 4096,
    RECLAIM_BATCH = 256,
};

typedef struct table {
    size_t max_size; /* 0 for no bound */
    store_clock clock;

    /* Writers to a bounded table hold this lock, and take it before a shard's. Readers never do. */
    alignas(CACHE_LINE) pthread_mutex_t heap_lock;
    expiry_heap heap;
    seat seats[SEATS];
    shard shards[SHARDS];
} table;

/* A key's place in a shard that is locked. */
typedef struct spot {
    shard *shard;
    slot *slot; /* a free one if the key has no row */
    hold *hold;
} spot;

static table *new_table(size_t max_size)
{
    table *t = aligned_alloc(alignof(table), sizeof *t);
    if (!t)
        return NULL;
    *t = (table){.max_size = max_size,
                 .clock.opened = real_time(),
                 .heap_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    for (shard *s = t->shards; s < t->shards + SHARDS; s++)
        *s = (shard){&s->first_slot, .sweep_credit = MIN_SWEEP_CREDIT, .soonest = INT64_MAX};
    return t;
}

static void free_table(table *t)
{
    for (shard *s = t->shards; s < t->shards + SHARDS; s++)
        free_shard(s, t->max_size);
    free(t->heap.rows);
    free(t);
}

static bool is_full(const table *t)
{
    return t->max_size && t->heap.size == t->max_size;
}

/* Locking */

static void lock_heap(table *t)
{
    if (t->max_size)
        pthread_mutex_lock(&t->heap_lock);
}

static void unlock_heap(table *t)
{
    if (t->max_size)
        pthread_mutex_unlock(&t->heap_lock);
}

/* Keys are any 32 bytes, not always a digest, so they are hashed again. */
static uint64_t hash_of(const cache_key *key)
{
    return XXH3_64bits(key, sizeof *key);
}

static void lock_shard(table *t, shard *s)
{
    lock_to_write(&s->lock, t->seats);
}

static void unlock_shard(shard *s)
{
    release(&s->lock.sole);
}

static inline shard *shard_of(table *t, uint64_t hash)
{
    return &t->shards[hash >> (64 - SHARD_BITS)];
}

/* Starts to fetch the key's slot, which goes on while the lock is taken. Returns its hash. */
static IN_LINE uint64_t approach(table *t, const cache_key *key)
{
    uint64_t hash = hash_of(key);
    prefetch_slot(shard_of(t, hash), hash);
    return hash;
}

static IN_LINE spot lock_key(table *t, const cache_key *key, uint64_t hash, bool writes)
{
    shard *s = shard_of(t, hash);
    __builtin_prefetch(&s->lock.sole);
    hold *h = writes ? lock_to_write(&s->lock, t->seats) : lock_to_read(&s->lock, t->seats);
    return (spot){s, find_slot(s, key, (uint32_t)hash), h};
}

static IN_LINE spot begin_read(table *t, const cache_key *key, uint64_t hash)
{
    return lock_key(t, key, hash, false);
}

static void end_read(spot at)
{
    release(at.hold);
}

static IN_LINE spot begin_write(table *t, const cache_key *key, uint64_t hash)
{
    lock_heap(t);
    return lock_key(t, key, hash, true);
}

static void end_write(table *t, spot at)
{
    unlock_shard(at.shard);
    unlock_heap(t);
}

/* Freeing rows */

static void remove_row(table *t, shard *s, slot *at)
{
    row *r = at->row;
    vacate(s, at);
    if (t->max_size)
        heap_remove(&t->heap, r);
    free(allocation_of(r, t->max_size));
}

/* The next sweep waits until as many bytes are written as survive this one. */
static APART void sweep(table *t, shard *s, cache_time now)
{
    if (now < s->soonest)
        return;
    cache_time soonest = INT64_MAX;
    s->sweep_credit = MIN_SWEEP_CREDIT;
    for (slot *at = s->slots; at <= s->slots + s->mask; at++) {
        while (at->row && at->row->expires <= now) {
            remove_row(t, s, at);
            s->reclaimed++;
        }
        if (!at->row)
            continue;
        if (at->row->expires < soonest)
            soonest = at->row->expires;
        s->sweep_credit += (int64_t)sizeof(row) + at->size;
    }
    s->soonest = soonest;
    shrink_if_sparse(s);
}

/* The real clock is slow beside a write, so it is read only once the credit is far spent. */
static bool may_need_a_sweep(const table *t, const shard *s)
{
    return s->sweep_credit < 0 &&
           (s->soonest <= t->clock.recent_now || s->sweep_credit < -MIN_SWEEP_CREDIT);
}

/* Frees the rows that expired first, a batch at a time. True if more may be left. */
static bool reclaim(table *t, cache_time now)
{
    int freed = 0;
    for (; freed < RECLAIM_BATCH && heap_has_expired(&t->heap, now); freed++) {
        const cache_key *key = &t->heap.rows[0]->key;
        spot at = lock_key(t, key, hash_of(key), true);
        remove_row(t, at.shard, at.slot);
        at.shard->reclaimed++;
        unlock_shard(at.shard);
    }
    return freed == RECLAIM_BATCH;
}

static void prune_table(table *t, cache_time now)
{
    if (t->max_size) { /* the heap finds the expired rows without visiting the live ones */
        for (bool more = true; more;) {
            lock_heap(t);
            more = reclaim(t, now);
            unlock_heap(t);
        }
        return;
    }
    for (shard *s = t->shards; s < t->shards + SHARDS; s++) {
        if (now < s->soonest) /* so its readers keep their seats */
            continue;
        lock_shard(t, s);
        sweep(t, s, now);
        unlock_shard(s);
    }
}

static void clear_table(table *t)
{
    for (shard *s = t->shards; s < t->shards + SHARDS; s++) {
        lock_heap(t);
        lock_shard(t, s);
        for (slot *at = s->slots; at <= s->slots + s->mask; at++)
            while (at->row)
                remove_row(t, s, at);
        shrink_if_sparse(s);
        unlock_shard(s);
        unlock_heap(t);
    }
}

/* Writing rows */

static inline void set_expiry(table *t, shard *s, row *r, cache_time expires)
{
    r->expires = expires;
    if (t->max_size)
        heap_settle(&t->heap, *heap_index_of(r), r);
    if (expires < s->soonest)
        s->soonest = expires;
}

/* False if every row is live. The locked shard is let go meanwhile, but no other writer runs. */
static APART bool make_room(table *t, shard *locked, cache_time now)
{
    if (!heap_has_expired(&t->heap, now))
        return false;
    unlock_shard(locked);
    reclaim(t, now);
    lock_shard(t, locked);
    return true;
}

/* Returns the slot of a new row with room for the value, or NULL if out of memory. */
static APART slot *insert_row(table *t, shard *s, const cache_key *key, size_t size)
{
    if (!reserve_slot(s) || (t->max_size && !heap_reserve(&t->heap)))
        return NULL;
    row *r = reallocate_row(NULL, size, t->max_size);
    if (!r)
        return NULL;
    r->key = *key;
    if (t->max_size)
        *heap_index_of(r) = t->heap.size++;
    s->rows++;
    return place(s, (slot){r, (uint32_t)hash_of(key), (uint32_t)size});
}

/* Returns the slot, or NULL if out of memory. */
static inline slot *refit_row(const table *t, slot *at, size_t size)
{
    if (at->size == size)
        return at;
    row *r = reallocate_row(at->row, size, t->max_size);
    if (!r)
        return NULL;
    *at = (slot){r, at->hash, (uint32_t)size};
    return at;
}

/*
 * Writes the key's row, which spends the spot: only end_write may follow. If the table is full, or
 * memory is out (CACHE_ERROR), the old row is as it was. now may be NO_TIME.
 */
static IN_LINE cache_result put_row(table *t, spot at, const cache_key *key, cache_value value,
                                    cache_time expires, cache_time now)
{
    shard *s = at.shard;
    bool is_new = !at.slot->row;
    if (is_new && is_full(t) && !make_room(t, s, time_to_make_room(&t->clock, expires, now)))
        return CACHE_FULL;
    slot *kept = is_new ? insert_row(t, s, key, value.size) : refit_row(t, at.slot, value.size);
    if (!kept)
        return CACHE_ERROR;
    memcpy(kept->row->value, value.data, value.size);
    set_expiry(t, s, kept->row, expires);

    s->sweep_credit -= (int64_t)(sizeof(row) + value.size);
    if (may_need_a_sweep(t, s)) {
        s->sweep_credit = 0;
        sweep(t, s, time_to_sweep(&t->clock, expires, now));
    }
    return CACHE_OK;
}

static cache_memory_usage count_rows(table *t)
{
    cache_memory_usage usage = {0};
    lock_heap(t);
    for (shard *s = t->shards; s < t->shards + SHARDS; s++) {
        lock_shard(t, s);
        usage.rows += s->rows;
        usage.reclaimed += s->reclaimed;
        unlock_shard(s);
    }
    unlock_heap(t);
    return usage;
}

#endif
