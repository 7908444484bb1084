#include "contract/keys.h"

#include <stdlib.h>

/* With the hash at hand, neither a probe nor growing waits for keys to come from memory. */
typedef struct ct_key_slot {
    uint32_t hash;
    uint32_t number; /* 1 + its key's, or 0 */
} slot;

static slot *slot_for(const ct_keys *keys, const cache_key *key, uint32_t hash)
{
    size_t mask = 2 * keys->capacity - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        slot *each = &keys->slots[at];
        if (!each->number || (each->hash == hash && ct_same_key(&keys->at[each->number - 1], key)))
            return each;
    }
}

static uint32_t hash_of(const cache_key *key)
{
    return (uint32_t)ct_hash(key, sizeof *key);
}

static void grow(ct_keys *keys)
{
    const ct_keys old = *keys;
    keys->capacity = CT_MAX(32, keys->capacity * 4);
    keys->at = ct_resize(keys->at, keys->capacity, sizeof *keys->at);
    keys->slots = ct_alloc(2 * keys->capacity, sizeof *keys->slots);
    for (size_t i = 0; i < 2 * old.capacity; i++) {
        const slot moved = old.slots[i];
        if (moved.number)
            *slot_for(keys, &keys->at[moved.number - 1], moved.hash) = moved;
    }
    free(old.slots);
}

size_t ct_key_number(ct_keys *keys, const cache_key *key)
{
    if (keys->count == keys->capacity)
        grow(keys);
    uint32_t hash = hash_of(key);
    slot *found = slot_for(keys, key, hash);
    if (!found->number) {
        keys->at[keys->count++] = *key;
        *found = (slot){hash, (uint32_t)keys->count};
    }
    return found->number - 1;
}

void ct_keys_forget_last(ct_keys *keys)
{
    const cache_key *last = &keys->at[--keys->count];
    slot_for(keys, last, hash_of(last))->number = 0; /* no other key was placed past it */
}

void ct_keys_free(ct_keys *keys)
{
    free(keys->at);
    free(keys->slots);
    *keys = (ct_keys){0};
}
