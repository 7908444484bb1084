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
    slot *slots;     /* at most three quarters are taken */
    size_t mask;     /* one less than their number */
    slot first_slot; /* so that an empty shard allocates nothing */
    shard_lock lock;
    int64_t sweep_credit;       /* bytes that may be written before the next sweep */
    _Atomic cache_time soonest; /* no row expires before this */
    size_t rows;
    uint64_t reclaimed;
} shard;

static inline slot *slot_at(const shard *s, size_t index)
{
    return &s->slots[index & s->mask];
}

/* It needs no lock: if the shard is being resized, it only fetches the wrong place. */
static inline void prefetch_slot(shard *s, uint64_t hash)
{
    __builtin_prefetch(__atomic_load_n(&s->slots, __ATOMIC_RELAXED) +
                       (hash & __atomic_load_n(&s->mask, __ATOMIC_RELAXED)));
}

static inline uint64_t word_of(const cache_key *key, size_t nth)
{
    uint64_t word;
    memcpy(&word, key->bytes + nth * sizeof word, sizeof word);
    return word;
}

/*
 * It also starts to fetch the value, so that the two wait for memory together. Words that are
 * already loaded take fewer instructions to compare than memcmp does; see tuning.h.
 */
static inline bool has_key(const row *r, const uint64_t words[static 4])
{
    __builtin_prefetch(r->value);
    __builtin_prefetch(r->value + CACHE_LINE - 1);
    return USUALLY(word_of(&r->key, 0) == words[0]) && USUALLY(word_of(&r->key, 1) == words[1]) &&
           USUALLY(word_of(&r->key, 2) == words[2]) && USUALLY(word_of(&r->key, 3) == words[3]);
}

/* The slot of the key's row, or a free one if it has none. */
static IN_LINE slot *find_slot(const shard *s, const cache_key *key, uint32_t hash)
{
    const uint64_t words[] = {word_of(key, 0), word_of(key, 1), word_of(key, 2), word_of(key, 3)};
    for (size_t index = hash;; index++) {
        slot *at = slot_at(s, index);
        if (!at->row || (at->hash == hash && has_key(at->row, words)))
            return at;
    }
}

/* Puts a row that is not in the shard into the first free slot from its home on. */
static slot *place(shard *s, slot taken)
{
    size_t index = taken.hash;
    while (slot_at(s, index)->row)
        index++;
    *slot_at(s, index) = taken;
    return slot_at(s, index);
}

/* A probe stops at a free slot, so a row that is only reached past the gap moves back into it. */
static void vacate(shard *s, slot *at)
{
    size_t gap = (size_t)(at - s->slots);
    for (size_t next = gap + 1; slot_at(s, next)->row; next++) {
        size_t steps_from_home = (next - slot_at(s, next)->hash) & s->mask;
        if (steps_from_home >= next - gap) {
            *slot_at(s, gap) = *slot_at(s, next);
            gap = next;
        }
    }
    slot_at(s, gap)->row = NULL;
    s->rows--;
}

/* Leaves the shard at most half full. Without the memory, it keeps the slots that it has. */
static bool resize(shard *s)
{
    size_t count = FEWEST_SLOTS, old_mask = s->mask;
    while (count < 2 * s->rows)
        count *= 2;
    slot *old = s->slots, *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    __atomic_store_n(&s->slots, slots, __ATOMIC_RELAXED);
    __atomic_store_n(&s->mask, count - 1, __ATOMIC_RELAXED);
    for (size_t i = 0; i <= old_mask; i++)
        if (old[i].row)
            place(s, old[i]);
    if (old != &s->first_slot)
        free(old);
    return true;
}

static bool reserve_slot(shard *s)
{
    return 4 * (s->rows + 1) <= 3 * (s->mask + 1) || resize(s);
}

static void shrink_if_sparse(shard *s)
{
    if (8 * s->rows + FEWEST_SLOTS < s->mask)
        resize(s);
}

static void free_shard(shard *s, bool bounded)
{
    for (size_t i = 0; i <= s->mask; i++)
        free(allocation_of(s->slots[i].row, bounded));
    if (s->slots != &s->first_slot)
        free(s->slots);
}

#endif
