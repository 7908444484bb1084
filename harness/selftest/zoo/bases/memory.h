/* Bases that keep their rows in the handle's table, under a mutex. */
#ifndef ZOO_MEMORY_H
#define ZOO_MEMORY_H

#include "bases/plain.h"

extern const specimen memory_store;   /* keeps expired rows until a prune */
extern const specimen bounded_store;  /* reclaims expired rows, then answers full */
extern const specimen evicting_store; /* reclaims expired rows, then drops live ones */

LOAD(memory_load);
SET(memory_save);
DELETE(memory_erase);
PRUNE(memory_sweep);
SET(bounded_save);
SET(evicting_save);

/* Writes over the key's row where it lies, if it has one of that size. */
bool overwrite_in_place(void *store, const cache_key *key, cache_value value, cache_time expires);

void observe_horizon(void *store, cache_time now);

/* Whether a row fits under the key, once expired rows are reclaimed. */
bool make_room(void *store, const cache_key *key, size_t capacity);
void evict_one(void *store);

static inline table *rows_of(void *store)
{
    return &handle_of(store)->rows;
}

static inline row *find(void *store, const cache_key *key)
{
    return table_find(rows_of(store), key);
}

static inline row *find_live(void *store, const cache_key *key, cache_time now)
{
    row *found = find(store, key);
    return found && now < found->expires ? found : NULL;
}

#endif
