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

typedef struct shard {
    alignas(CACHE_LINE) row **slots; /* NULL where free; at most three quarters are taken */
    uint32_t *hashes;                /* so that a probe passes other rows without reading them */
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
    while (s->slots[i] && (s->hashes[i] != hash || !has_key(s->slots[i], key)))
        i = (i + 1) & s->mask;
    return &s->slots[i];
}

/* Puts a row that is not in the shard into the first free slot from its hash on. */
static void place(shard *s, row *r, uint32_t hash)
{
    size_t i = hash & s->mask;
    while (s->slots[i])
        i = (i + 1) & s->mask;
    s->slots[i] = r;
    s->hashes[i] = hash;
}

static void vacate(shard *s, row **slot)
{
    *slot = NULL;
    s->rows--;

    /* A probe stops at a free slot, so the rows that follow this one are placed again. */
    for (size_t i = (size_t)(slot + 1 - s->slots) & s->mask; s->slots[i]; i = (i + 1) & s->mask) {
        row *follower = s->slots[i];
        s->slots[i] = NULL;
        place(s, follower, s->hashes[i]);
    }
}

/* Leaves the shard at most half full. Without the memory, it keeps the slots that it has. */
static bool resize(shard *s)
{
    size_t count = 8, old_count = s->mask + 1;
    while (count < 2 * s->rows)
        count *= 2;
    row **old = s->slots, **slots = calloc(count, sizeof(row *) + sizeof(uint32_t));
    if (!slots)
        return false;
    const uint32_t *old_hashes = s->hashes;
    s->slots = slots;
    s->hashes = (uint32_t *)(slots + count);
    s->mask = count - 1;
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            place(s, old[i], old_hashes[i]);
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
