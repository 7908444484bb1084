#include "bases/memory.h"

#include "bases/extras.h"

LOAD(memory_load)
{
    const row *stored = find(store, key);
    if (!stored)
        return CACHE_NO;
    *found = (record){.value = stored->value, .expires = stored->expires};
    return CACHE_OK;
}

SET(memory_save)
{
    table_put(rows_of(store), key, value, expires);
    return CACHE_OK;
}

DELETE(memory_erase)
{
    table_remove(rows_of(store), key);
    return CACHE_OK;
}

PRUNE(memory_sweep)
{
    table_sweep(rows_of(store), now);
    return CACHE_OK;
}

const specimen memory_store = {
    .open = plain_open,
    .close = plain_close,
    .get = plain_get,
    .set = plain_set,
    .add = plain_add,
    .delete_key = plain_delete,
    .delete_if = plain_delete_if,
    .prune = plain_prune,
    .extend = plain_extend,
    .touch = plain_touch,
    .increment = plain_increment,
    .clear = plain_clear,
    .lock = &mutex_lock,
    .load = memory_load,
    .save = memory_save,
    .erase = memory_erase,
    .sweep = memory_sweep,
};

bool overwrite_in_place(void *store, const cache_key *key, cache_value value, cache_time expires)
{
    row *old = find(store, key);
    if (!old || old->value.size != value.size)
        return false;
    memcpy(old->bytes, value.data, value.size);
    old->expires = expires;
    return true;
}

void observe_horizon(void *store, cache_time now)
{
    raise_to(&handle_of(store)->horizon, now);
}

bool make_room(void *store, const cache_key *key, size_t capacity)
{
    if (rows_of(store)->count < capacity || find(store, key))
        return true;
    table_sweep(rows_of(store), handle_of(store)->horizon);
    return rows_of(store)->count < capacity;
}

void evict_one(void *store)
{
    table_remove(rows_of(store), &table_next(rows_of(store), NULL)->key);
}

SET(bounded_save)
{
    if (make_room(store, key, self.traits.capacity))
        return memory_save(store, call, key, value, expires);
    /* A row that has already expired takes no place, so it cannot be refused for lack of one. */
    return expires <= handle_of(store)->horizon ? CACHE_OK : CACHE_FULL;
}

SET(evicting_save)
{
    if (bounded_save(store, call, key, value, expires) == CACHE_OK)
        return CACHE_OK;
    evict_one(store);
    return memory_save(store, call, key, value, expires);
}

const specimen bounded_store = {
    .traits.capacity = 50,
    .observe = observe_horizon,
    .save = bounded_save,
};

const specimen evicting_store = {
    .base = &bounded_store,
    .traits.flags = CACHE_EVICTS,
    .save = evicting_save,
};
