/* Expiry rules: what reads and overwrites may do to a deadline. */
#include "bases/memory.h"

#define FAULT(name, promises, ...) BROKEN("expiry/" name, promises, "sequence", __VA_ARGS__)

static GET(get_whatever_is_there)
{
    return plain_get(store, call, key, 0, sink);
}
FAULT("left-to-prune", "expiry", .get = get_whatever_is_there);

static GET(get_then_check)
{
    LOCKED(WRITING);
    const row *found = find(store, key);
    if (!found)
        return CACHE_NO;
    deliver(sink, found->value);
    return found->expires <= now ? memory_erase(store, call, key) : CACHE_OK;
}
FAULT("served-one-last-time", "expiry", .get = get_then_check);

static GET(get_sliding)
{
    LOCKED(WRITING);
    row *live = find_live(store, key, now);
    if (live && live->expires < now + 60 * SECOND)
        live->expires = now + 60 * SECOND;
    return live ? deliver(sink, live->value) : CACHE_NO;
}
FAULT("read-extends-life", "expiry", .get = get_sliding);

static GET(get_promoting)
{
    LOCKED(WRITING);
    row *live = find_live(store, key, now);
    if (live && ++live->mark == 10)
        live->expires += HOUR;
    return live ? deliver(sink, live->value) : CACHE_NO;
}
FAULT("many-reads-extend-life", "expiry", .get = get_promoting);

static GET(get_by_the_previous_now)
{
    cache_time previous = atomic_exchange(&handle_of(store)->horizon, now);
    return plain_get(store, call, key, previous && previous < now ? previous : now, sink);
}
FAULT("judged-by-the-previous-now", "expiry", .get = get_by_the_previous_now);

static SET(save_unless_past)
{
    if (expires <= handle_of(store)->horizon)
        return CACHE_OK;
    return memory_save(store, call, key, value, expires);
}
FAULT("past-expiry-skipped", "set", .observe = observe_horizon, .save = save_unless_past);

static SET(save_unless_really_past)
{
    return expires <= real_time() ? CACHE_OK : memory_save(store, call, key, value, expires);
}
FAULT("long-past-expiry-skipped", "set", .save = save_unless_really_past);

static SET(set_refusing_the_past)
{
    if (expires <= real_time())
        return fail(call, "invalid expire time");
    return plain_set(store, call, key, value, expires);
}
FAULT("long-past-expiry-refused", "set,honest", .set = set_refusing_the_past);

static SET(set_past_for_ever)
{
    bool past = expires <= handle_of(store)->horizon;
    return plain_set(store, call, key, value, past ? INT64_MAX : expires);
}
FAULT("past-expiry-is-forever", "set", .observe = observe_horizon, .set = set_past_for_ever);

static SET(set_the_value_alone)
{
    LOCKED(WRITING);
    const row *old = find(store, key);
    return keep(store, call, key, value, old ? old->expires : expires);
}
FAULT("old-deadline-survives", "set", .set = set_the_value_alone);

static SET(set_never_shortening)
{
    LOCKED(WRITING);
    const row *old = find(store, key);
    return keep(store, call, key, value, old && old->expires > expires ? old->expires : expires);
}
FAULT("later-deadline-wins", "set", .set = set_never_shortening);

static SET(set_unless_unchanged)
{
    LOCKED(WRITING);
    bool unchanged = holds(store, call, key, value) == CACHE_OK;
    return unchanged ? CACHE_OK : keep(store, call, key, value, expires);
}
FAULT("same-value-keeps-its-deadline", "set", .set = set_unless_unchanged);

static SET(set_unless_long_and_unchanged)
{
    return (value.size > 4096 ? set_unless_unchanged : plain_set)(store, call, key, value, expires);
}
FAULT("same-long-value-keeps-its-deadline", "set", .set = set_unless_long_and_unchanged);

static SET(set_unless_same_deadline)
{
    LOCKED(WRITING);
    const row *old = find(store, key);
    bool unchanged = old && old->expires == expires && old->value.size == value.size;
    return unchanged ? CACHE_OK : keep(store, call, key, value, expires);
}
FAULT("same-size-and-deadline-skipped", "set", .set = set_unless_same_deadline);

/* A second table, for stores that keep timers or old versions beside their rows. */
static void clear_side_table(void *store)
{
    table_clear(state_of(store));
}
#define SIDE_TABLE .state_size = sizeof(table), .stop = clear_side_table

static void fire_timer(void *store, const cache_key *key, cache_time now)
{
    const row *timer = table_find(state_of(store), key);
    if (timer && timer->expires <= now) {
        table_remove(rows_of(store), key);
        table_remove(state_of(store), key);
    }
}

static GET(get_after_timers)
{
    LOCKED(WRITING);
    fire_timer(store, key, now);
    const row *live = find_live(store, key, now);
    return live ? deliver(sink, live->value) : CACHE_NO;
}

static SET(set_leaving_a_timer)
{
    LOCKED(WRITING);
    const row *old = find(store, key);
    if (old)
        table_put(state_of(store), key, clip(value, 0), old->expires);
    return keep(store, call, key, value, expires);
}
FAULT("old-timer-outlives-set", "set", SIDE_TABLE, .get = get_after_timers,
      .set = set_leaving_a_timer);

static DELETE(erase_leaving_a_timer)
{
    const row *old = find(store, key);
    if (old)
        table_put(state_of(store), key, clip(old->value, 0), old->expires);
    return memory_erase(store, call, key);
}
FAULT("old-timer-outlives-delete", "set,delete,retain", SIDE_TABLE, .get = get_after_timers,
      .erase = erase_leaving_a_timer);

static SET(set_in_front)
{
    LOCKED(WRITING);
    const row *old = find(store, key);
    if (old)
        table_put(state_of(store), key, old->value, old->expires);
    return keep(store, call, key, value, expires);
}

static GET(get_any_live_version)
{
    LOCKED(READING);
    const row *found = find(store, key);
    if (found && found->expires <= now)
        found = table_find(state_of(store), key);
    return found && now < found->expires ? deliver(sink, found->value) : CACHE_NO;
}
FAULT("older-version-shows-through", "set", SIDE_TABLE, .get = get_any_live_version,
      .set = set_in_front);

static DELETE(erase_the_newest_version)
{
    const row *older = table_find(state_of(store), key);
    if (!older)
        return memory_erase(store, call, key);
    memory_save(store, call, key, older->value, older->expires);
    table_remove(state_of(store), key);
    return CACHE_OK;
}
BROKEN("delete/uncovers-the-older-version", "delete,set", "sequence", SIDE_TABLE,
       .set = set_in_front, .erase = erase_the_newest_version);
