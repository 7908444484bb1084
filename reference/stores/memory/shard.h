/* A hash table of rows with linear probing, behind a lock of its own. */
#ifndef CACHE_MEMORY_SHARD_H
#define CACHE_MEMORY_SHARD_H

#include "lock.h"
#include "row.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_SLOTS = 8
};

/* In a large table the row is another wait for memory away, so a slot knows a little of it. */
typedef struct slot {
    row *row;      /* NULL if the slot is free */
    uint32_t hash; /* so that a probe passes other rows without reading them */
    uint32_t size; /* of the value, so that copying it holds up nothing that follows */
} slot;

typedef struct shard {
    slot *slots; /* at most three quarters are taken */
    size_t slot_count;
    slot first_slot; /* so that an empty shard allocates nothing */
    shard_lock lock;
    int64_t sweep_credit;       /* bytes that may be written before the next sweep */
    _Atomic cache_time soonest; /* no row expires before this */
    size_t rows;
    uint64_t reclaimed;
} shard;

static inline size_t home_among(size_t slot_count, uint32_t hash)
{
    return (size_t)((uint64_t)hash * slot_count >> 32);
}

static inline slot *slot_after(const shard *s, slot *at)
{
    return __builtin_expect(at + 1 < s->slots + s->slot_count, true) ? at + 1 : s->slots;
}

/*
 * For a call that is about to take the lock, which waits for all earlier loads. Begun first, the
 * fetches run meanwhile. If the shard is being resized, they only fetch the wrong place.
 */
static inline void prefetch_slot(shard *s, uint32_t hash)
{
    slot *home = __atomic_load_n(&s->slots, __ATOMIC_RELAXED) +
                 home_among(__atomic_load_n(&s->slot_count, __ATOMIC_RELAXED), hash);
    __builtin_prefetch(&s->lock.sole);
    __builtin_prefetch(home);
    __builtin_prefetch(home + CACHE_LINE / sizeof *home - 1);
}

/* It also starts to fetch the value, so that the two wait for memory together. */
static inline bool has_key(const row *r, const cache_key *key)
{
    __builtin_prefetch(r->value);
    __builtin_prefetch(r->value + CACHE_LINE - 1);
    return memcmp(&r->key, key, sizeof *key) == 0;
}

/* The slot of the key's row, or a free one if it has none. */
static inline slot *find_slot(const shard *s, const cache_key *key, uint32_t hash)
{
    slot *at = &s->slots[home_among(s->slot_count, hash)];
    while (at->row && (at->hash != hash || !has_key(at->row, key)))
        at = slot_after(s, at);
    return at;
}

/* Puts a row that is not in the shard into the first free slot from its home on. */
static slot *place(shard *s, slot taken)
{
    slot *at = &s->slots[home_among(s->slot_count, taken.hash)];
    while (at->row)
        at = slot_after(s, at);
    *at = taken;
    return at;
}

static void vacate(shard *s, slot *at)
{
    at->row = NULL;
    s->rows--;

    /* A probe stops at a free slot, so the rows that follow this one are placed again. */
    while ((at = slot_after(s, at))->row) {
        slot follower = *at;
        at->row = NULL;
        place(s, follower);
    }
}

/* Leaves the shard at most half full. Without the memory, it keeps the slots that it has. */
static bool resize(shard *s)
{
    size_t count = 2 * s->rows + FEWEST_SLOTS, old_count = s->slot_count;
    slot *old = s->slots, *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    __atomic_store_n(&s->slots, slots, __ATOMIC_RELAXED);
    __atomic_store_n(&s->slot_count, count, __ATOMIC_RELAXED);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].row)
            place(s, old[i]);
    if (old != &s->first_slot)
        free(old);
    return true;
}

static bool reserve_slot(shard *s)
{
    return 4 * (s->rows + 1) <= 3 * s->slot_count || resize(s);
}

static void shrink_if_sparse(shard *s)
{
    if (8 * s->rows + FEWEST_SLOTS < s->slot_count)
        resize(s);
}

static void free_shard(shard *s)
{
    for (size_t i = 0; i < s->slot_count; i++)
        free(s->slots[i].row);
    if (s->slots != &s->first_slot)
        free(s->slots);
}

#endif
