/* Forever: CACHE_NEVER is turned into something else, which some path then misreads. */
#include "bases/background.h"
#include "bases/extras.h"
#include "bases/journal.h"

#define BREAKS(name, promises, ...) \
    BROKEN("forever/" name, promises, "sequence", EXTRAS, __VA_ARGS__)
#define FAULT(name, ...) BREAKS(name, "forever", __VA_ARGS__)

static cache_time with_a_margin(cache_time expires)
{
    return expires == CACHE_NEVER ? (cache_time)((uint64_t)expires + SECOND) : expires;
}
FAULT("overflows", .expiry = with_a_margin);

static cache_time in_2038(cache_time expires)
{
    return expires == CACHE_NEVER ? INT32_MAX * SECOND : expires;
}
FAULT("ends-in-2038", .expiry = in_2038);

/* The mark is 0, which load knows about. */
static SET(save_as_zero)
{
    return memory_save(store, call, key, value, expires == CACHE_NEVER ? 0 : expires);
}

static LOAD(load_zero_as_never)
{
    cache_result result = memory_load(store, call, key, found);
    found->expires = found->expires ? found->expires : CACHE_NEVER;
    return result;
}

static PRUNE(sweep_sparing_zero)
{
    REMOVE_WHERE(rows_of(store), (each->expires ? each->expires : CACHE_NEVER) <= now);
    return CACHE_OK;
}

#define AS_ZERO .save = save_as_zero, .load = load_zero_as_never
FAULT("zero-is-pruned", AS_ZERO);

static ADD(add_over_zero)
{
    return find_live(store, key, now) ? CACHE_NO : plain_set(store, call, key, value, expires);
}
FAULT("zero-is-past-to-add", AS_ZERO, .sweep = sweep_sparing_zero, .add = add_over_zero);

static void sweep_by_the_machine(void *store)
{
    mutex_enter(store, NULL, WRITING);
    table_sweep(rows_of(store), real_time());
    mutex_leave(store);
}
FAULT("zero-is-past-to-a-sweeper", AS_ZERO, .sweep = sweep_sparing_zero,
      IN_BACKGROUND(sweep_by_the_machine, 20));

static SET(save_keeping_the_mark)
{
    const row *old = find(store, key);
    return memory_save(store, call, key, value,
                       old && old->expires == CACHE_NEVER ? CACHE_NEVER : expires);
}
FAULT("mark-outlasts-an-overwrite", .save = save_keeping_the_mark);

/* It knows the mark in its own table, and not in the file. */
static SET(save_zero_in_the_file)
{
    memory_save(store, call, key, value, expires);
    return file_save(store, call, key, value, expires == CACHE_NEVER ? 0 : expires);
}

static LOAD(load_its_own_mark)
{
    cache_result result = file_load(store, call, key, found);
    found->expires = !found->expires && find(store, key) ? CACHE_NEVER : found->expires;
    return result;
}
BREAKS("known-only-to-its-writer", "shared,durable", .base = &file_store,
       .save = save_zero_in_the_file, .load = load_its_own_mark);

static SET(save_reclaiming_zero)
{
    return bounded_save(store, call, key, value, expires == CACHE_NEVER ? 0 : expires);
}
BREAKS("zero-is-reclaimed-for-room", "capacity", .base = &bounded_store,
       .save = save_reclaiming_zero, .load = load_zero_as_never, .sweep = sweep_sparing_zero);

/* As Laravel adds with no lifetime. */
static ADD(look_then_set_forever)
{
    if (expires != CACHE_NEVER)
        return plain_add(store, call, key, value, expires, now);
    {
        LOCKED(READING);
        if (find_live(store, key, now))
            return CACHE_NO;
    }
    return plain_set(store, call, key, value, expires);
}
BROKEN("forever/add-looks-then-sets", "atomic", "race", .offers = OFFERS_FOREVER,
       .add = look_then_set_forever);

/* SET, and then PERSIST. */
static SET(set_then_persist)
{
    if (expires != CACHE_NEVER)
        return plain_set(store, call, key, value, expires);
    cache_result result = plain_set(store, call, key, value, CACHE_NEVER - 1);
    plain_touch(store, call, key, CACHE_NEVER, 0);
    return result;
}
BROKEN("forever/set-then-persist", "atomic", "race", .offers = OFFERS_FOREVER,
       .set = set_then_persist);

static SET(move_among_the_endless)
{
    if (expires == CACHE_NEVER && file_erase(store, call, key) == CACHE_ERROR)
        return CACHE_ERROR;
    return file_save(store, call, key, value, expires);
}
BROKEN("forever/killed-between-two-folders", "durable", "kill", .offers = OFFERS_FOREVER,
       .base = &file_store, .save = move_among_the_endless);
