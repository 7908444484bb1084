/* A hash table of rows with linear probing, behind a lock of its own. */
#ifndef CACHE_MEMORY_SHARD_H
#define CACHE_MEMORY_SHARD_H

#include "row.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    CACHE_LINE = 64,
    SPINS = 1000,
};

/* What a slot knows of its row, which in a large table is another wait for memory away. */
typedef struct __attribute__((packed)) label {
    uint32_t hash; /* so that a probe passes other rows without reading them */
    uint16_t size; /* of the value, or UINT16_MAX for that or more */
} label;

typedef struct shard {
    alignas(CACHE_LINE) row **slots; /* NULL where free; at most three quarters are taken */
    label *labels;                   /* one for each slot */
    size_t mask;                     /* one less than the number of slots */

    /* This cache line moves from core to core. The one above seldom changes, so it is shared. */
    alignas(CACHE_LINE) atomic_bool locked;
    int64_t sweep_credit; /* bytes that may be written before the next sweep */
    cache_time soonest;   /* no row expires before this */
    size_t rows;
    uint64_t reclaimed;
    row *first_slot; /* so that an empty shard allocates nothing */
} shard;

/* A mutex costs about as much as the lookup it guards. A waiter spins a little, and then naps. */
static inline void lock_shard(shard *s)
{
    while (atomic_exchange_explicit(&s->locked, true, memory_order_acquire)) {
        int spins = 0;
        while (spins < SPINS && atomic_load_explicit(&s->locked, memory_order_relaxed))
            spins++;
        if (spins == SPINS)
            nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    }
}

static void unlock_shard(shard *s)
{
    atomic_store_explicit(&s->locked, false, memory_order_release);
}

/*
 * For a call that is about to take the lock, which waits for all earlier loads. Begun first, the
 * fetch runs meanwhile. If the shard is being resized, it only fetches the wrong place.
 */
static inline void prefetch_slot(shard *s, uint32_t hash)
{
    row **slots = __atomic_load_n(&s->slots, __ATOMIC_RELAXED);
    size_t mask = __atomic_load_n(&s->mask, __ATOMIC_RELAXED);
    __builtin_prefetch(slots + (hash & mask));
    __builtin_prefetch((label *)(slots + mask + 1) + (hash & mask));
}

/* It also starts to fetch the value, so that the two wait for memory together. */
static inline bool has_key(const row *r, const cache_key *key)
{
    __builtin_prefetch(r->value);
    __builtin_prefetch(r->value + CACHE_LINE);
    return memcmp(&r->key, key, sizeof *key) == 0;
}

/* The slot of the key's row, or a free one if it has none. */
static inline row **find_slot(shard *s, const cache_key *key, uint32_t hash)
{
    size_t i = hash & s->mask;
    while (s->slots[i] && (s->labels[i].hash != hash || !has_key(s->slots[i], key)))
        i = (i + 1) & s->mask;
    return &s->slots[i];
}

/* A copy whose length came from the row would hold up all that follows until the row arrived. */
static inline size_t size_at(const shard *s, row *const *slot)
{
    size_t size = s->labels[slot - s->slots].size;
    return size < UINT16_MAX ? size : (*slot)->size;
}

static inline void set_size(shard *s, row **slot, size_t size)
{
    (*slot)->size = (uint32_t)size;
    s->labels[slot - s->slots].size = size < UINT16_MAX ? (uint16_t)size : UINT16_MAX;
}

/* Puts a row that is not in the shard into the first free slot from its hash on. */
static row **place(shard *s, row *r, label its)
{
    size_t i = its.hash & s->mask;
    while (s->slots[i])
        i = (i + 1) & s->mask;
    s->slots[i] = r;
    s->labels[i] = its;
    return &s->slots[i];
}

static void vacate(shard *s, row **slot)
{
    *slot = NULL;
    s->rows--;

    /* A probe stops at a free slot, so the rows that follow this one are placed again. */
    for (size_t i = (size_t)(slot + 1 - s->slots) & s->mask; s->slots[i]; i = (i + 1) & s->mask) {
        row *follower = s->slots[i];
        s->slots[i] = NULL;
        place(s, follower, s->labels[i]);
    }
}

/* Leaves the shard at most half full. Without the memory, it keeps the slots that it has. */
static bool resize(shard *s)
{
    size_t count = 8, old_count = s->mask + 1;
    while (count < 2 * s->rows)
        count *= 2;
    row **old = s->slots, **slots = calloc(count, sizeof(row *) + sizeof(label));
    if (!slots)
        return false;
    const label *old_labels = s->labels;
    __atomic_store_n(&s->slots, slots, __ATOMIC_RELAXED);
    s->labels = (label *)(slots + count);
    __atomic_store_n(&s->mask, count - 1, __ATOMIC_RELAXED);
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            place(s, old[i], old_labels[i]);
    if (old != &s->first_slot)
        free(old);
    return true;
}

static bool reserve_slot(shard *s)
{
    return 4 * s->rows < 3 * s->mask || resize(s);
}

static void free_shard(shard *s)
{
    for (size_t i = 0; i <= s->mask; i++)
        free(s->slots[i]);
    if (s->slots != &s->first_slot)
        free(s->slots);
}

#endif
