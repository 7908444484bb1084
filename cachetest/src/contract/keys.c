#include "contract/keys.h"

#include <stdlib.h>

static uint32_t *slot_for(const ct_keys *keys, const cache_key *key)
{
    size_t mask = 2 * keys->capacity - 1;
    size_t at = ct_hash(key, sizeof *key) & mask;
    while (keys->slots[at] && !ct_same_key(&keys->at[keys->slots[at] - 1], key))
        at = (at + 1) & mask;
    return &keys->slots[at];
}

static void grow(ct_keys *keys)
{
    keys->capacity = CT_MAX(32, keys->capacity * 4);
    keys->at = ct_resize(keys->at, keys->capacity, sizeof *keys->at);
    free(keys->slots);
    keys->slots = ct_alloc(2 * keys->capacity, sizeof *keys->slots);
    for (size_t i = 0; i < keys->count; i++)
        *slot_for(keys, &keys->at[i]) = (uint32_t)i + 1;
}

size_t ct_key_number(ct_keys *keys, const cache_key *key)
{
    if (keys->count == keys->capacity)
        grow(keys);
    uint32_t *slot = slot_for(keys, key);
    if (!*slot) {
        keys->at[keys->count++] = *key;
        *slot = (uint32_t)keys->count;
    }
    return *slot - 1;
}

void ct_keys_forget_last(ct_keys *keys)
{
    *slot_for(keys, &keys->at[--keys->count]) = 0; /* no other key was placed past it */
}

void ct_keys_free(ct_keys *keys)
{
    free(keys->at);
    free(keys->slots);
    *keys = (ct_keys){0};
}
