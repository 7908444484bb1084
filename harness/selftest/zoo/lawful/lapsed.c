/* Lawful: a store may discard a lapsed row at any moment, or keep it. */
#include "bases/background.h"

LAWFUL("keeps-lapsed-rows", .base = &memory_store);
LAWFUL("no-prune", .lacks = LACKS(DO_PRUNE), .offers = OFFERS(DO_INCREMENT));

/* Whatever looks at a lapsed row finds it gone, which is the same as discarding it at once. */
static LOAD(load_unless_lapsed)
{
    const row *stored = find(store, key);
    if (stored && (stored->expires <= handle_of(store)->horizon || stored->expires <= real_time()))
        memory_erase(store, call, key);
    return memory_load(store, call, key, found);
}
LAWFUL("discards-at-once", .observe = observe_horizon, .load = load_unless_lapsed, EXTRAS);

static GET(get_discarding)
{
    LOCKED(WRITING);
    const row *live = find_live(store, key, now);
    if (live)
        return deliver(sink, live->value);
    memory_erase(store, call, key);
    return CACHE_NO;
}
LAWFUL("discards-lazily", .get = get_discarding);

static void sweep_now_and_then(void *store, cache_time now)
{
    size_t *calls = state_of(store);
    observe_horizon(store, now);
    if (++*calls % (7 + rows_of(store)->width / 8) == 0)
        table_sweep(rows_of(store), handle_of(store)->horizon);
}
LAWFUL("discards-now-and-then", .observe = sweep_now_and_then, .state_size = sizeof(size_t));

static void sweep_lapsed(void *store)
{
    mutex_enter(store, NULL, WRITING);
    table_sweep(rows_of(store), handle_of(store)->horizon);
    mutex_leave(store);
}
LAWFUL("discards-from-a-thread", .observe = observe_horizon, IN_BACKGROUND(sweep_lapsed, 2));

static SET(save_unless_lapsed)
{
    if (expires <= handle_of(store)->horizon)
        return memory_erase(store, call, key);
    return memory_save(store, call, key, value, expires);
}
LAWFUL("past-expiry-deletes", .observe = observe_horizon, .save = save_unless_lapsed);

static DELETE_IF(delete_if_denying_lapsed)
{
    LOCKED(WRITING);
    if (holds(store, call, key, value) != CACHE_OK)
        return CACHE_NO;
    bool lapsed = find(store, key)->expires <= handle_of(store)->horizon;
    memory_erase(store, call, key);
    return lapsed ? CACHE_NO : CACHE_OK;
}
LAWFUL("lapsed-owner-hears-no", .observe = observe_horizon, .delete_if = delete_if_denying_lapsed);
