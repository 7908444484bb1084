/* Lawful: stores with limits, which say so. */
#include "bases/memory.h"

LAWFUL("bounded", .base = &bounded_store);
LAWFUL("capacity-1", .base = &bounded_store, .traits.capacity = 1);
LAWFUL("capacity-3", .base = &bounded_store, .traits.capacity = 3, EXTRAS);
LAWFUL("capacity-a-billion", .base = &bounded_store, .traits.capacity = 1000000000);
LAWFUL("evicts", .base = &evicting_store);
LAWFUL("evicts-past-2", .base = &evicting_store, .traits.capacity = 2, EXTRAS);
LAWFUL("values-of-16", .traits.max_value_size = 16, .offers = OFFERS(DO_EXTEND));
LAWFUL("values-of-a-gigabyte", .traits.max_value_size = 1024 * MIB);

/* A capacity is a floor, not a ceiling. */
LAWFUL("holds-more-than-it-says", .traits.capacity = 10);

static SET(set_of_any_size)
{
    LOCKED(WRITING);
    return memory_save(store, call, key, value, expires);
}
LAWFUL("keeps-more-than-it-says", .traits.max_value_size = 100, .set = set_of_any_size);

static SET(save_up_to_the_default)
{
    if (value.size > MIB)
        return fail(call, "the value is too large");
    return memory_save(store, call, key, value, expires);
}
LAWFUL("values-of-the-default-size", .save = save_up_to_the_default);

static SET(save_among_100)
{
    if (!make_room(store, key, 100)) {
        if (expires <= handle_of(store)->horizon)
            return CACHE_OK;
        evict_one(store);
    }
    return memory_save(store, call, key, value, expires);
}
LAWFUL("evicts-with-no-stated-capacity", .traits.flags = CACHE_EVICTS, .observe = observe_horizon,
       .save = save_among_100);

static SET(save_or_start_afresh)
{
    if (bounded_save(store, call, key, value, expires) == CACHE_OK)
        return CACHE_OK;
    table_clear(rows_of(store));
    return memory_save(store, call, key, value, expires);
}
LAWFUL("evicts-everything", .base = &evicting_store, .save = save_or_start_afresh);

/* Evicting is allowed, not owed. */
LAWFUL("may-evict-but-refuses", .base = &bounded_store, .traits.flags = CACHE_EVICTS);
