/* Full: what a bounded store answers, reclaims and evicts. */
#include "bases/extras.h"
#include "bases/memory.h"

#define FAULT(name, ...) \
    BROKEN("full/" name, "capacity", "sequence", .base = &bounded_store, __VA_ARGS__)
#define EVICTION_FAULT(name, ...) \
    BROKEN("full/" name, "capacity", "sequence", .base = &evicting_store, __VA_ARGS__)

static bool is_full(void *store)
{
    table_sweep(rows_of(store), handle_of(store)->horizon);
    return rows_of(store)->count >= self.traits.capacity;
}

static SET(save_checking_room_first)
{
    return is_full(store) ? CACHE_FULL : memory_save(store, call, key, value, expires);
}
FAULT("replacing-is-full", .save = save_checking_room_first);

static SET(save_keeping_the_stale_value)
{
    return is_full(store) && find(store, key) ? CACHE_OK
                                              : bounded_save(store, call, key, value, expires);
}
FAULT("keeps-the-stale-value", .save = save_keeping_the_stale_value);

static void observe_nothing(void *store UNUSED, cache_time now UNUSED)
{
}
FAULT("never-reclaims", .observe = observe_nothing);

static ADD(add_observing)
{
    observe_horizon(store, now);
    return plain_add(store, call, key, value, expires, now);
}
FAULT("only-add-reclaims", .observe = observe_nothing, .add = add_observing);

static AROUND(hide_the_time_of_one_method)
{
    if (r->method != *(const method *)self.detail)
        observe_horizon(r->store, r->now);
    return proceed(r);
}

static ADD(add_sweeping_when_full)
{
    LOCKED(WRITING);
    if (is_live(store, call, key, now) == CACHE_OK)
        return CACHE_NO;
    if (is_full(store))
        table_sweep(rows_of(store), now);
    return keep(store, call, key, value, expires);
}

#define FORGETS_THE_NOW_OF(name, which)                                            \
    FAULT(name, .observe = observe_nothing, .around = hide_the_time_of_one_method, \
          .add = add_sweeping_when_full, .detail = &(const method){which},         \
          .offers = OFFERS(which))

FORGETS_THE_NOW_OF("forgets-the-now-of-add", DO_ADD);
FORGETS_THE_NOW_OF("forgets-the-now-of-prune", DO_PRUNE);
FORGETS_THE_NOW_OF("forgets-the-now-of-increment", DO_INCREMENT);

static void observe_a_moment_ago(void *store, cache_time now)
{
    observe_horizon(store, now - 1);
}
FAULT("reclaims-a-millisecond-late", .observe = observe_a_moment_ago);

static void observe_a_second_ahead(void *store, cache_time now)
{
    observe_horizon(store, now + SECOND);
}
FAULT("reclaims-rows-about-to-expire", .observe = observe_a_second_ahead);

static SET(save_sampling_five_rows)
{
    size_t looked_at = 0;
    table *rows = rows_of(store);
    if (rows->count >= self.traits.capacity)
        REMOVE_WHERE(rows, looked_at++ < 5 && each->expires <= handle_of(store)->horizon);
    bool fits = rows->count < self.traits.capacity || find(store, key);
    return fits ? memory_save(store, call, key, value, expires) : CACHE_FULL;
}
FAULT("reclaims-from-a-sample", .save = save_sampling_five_rows);

static ADD(add_answering_otherwise)
{
    cache_result result = plain_add(store, call, key, value, expires, now);
    return result == CACHE_FULL ? *(const cache_result *)self.detail : result;
}
FAULT("add-says-yes", .add = add_answering_otherwise, .detail = &(cache_result){CACHE_OK});
FAULT("add-says-no", .add = add_answering_otherwise, .detail = &(cache_result){CACHE_NO});

static SET(set_dropping)
{
    cache_result result = plain_set(store, call, key, value, expires);
    return result == CACHE_FULL ? CACHE_OK : result;
}
FAULT("set-says-kept", .set = set_dropping);

static SET(save_then_complain)
{
    bool fits = make_room(store, key, self.traits.capacity);
    memory_save(store, call, key, value, expires);
    return fits ? CACHE_OK : CACHE_FULL;
}
FAULT("says-full-but-writes", .save = save_then_complain);

static SET(save_with_one_place_spare)
{
    bool fits = make_room(store, key, self.traits.capacity - 1);
    return fits ? memory_save(store, call, key, value, expires) : CACHE_FULL;
}
FAULT("one-row-short", .save = save_with_one_place_spare);

static SET(save_in_places_of_128_bytes)
{
    size_t places = 0;
    table_sweep(rows_of(store), handle_of(store)->horizon);
    for (const row *each = NULL; (each = table_next(rows_of(store), each));)
        places += each->value.size > 128 ? 2 : 1;
    bool fits = places < self.traits.capacity || find(store, key);
    return fits ? memory_save(store, call, key, value, expires) : CACHE_FULL;
}
FAULT("counts-on-small-rows", .save = save_in_places_of_128_bytes);

static DELETE_IF(delete_if_keeping_the_place)
{
    LOCKED(WRITING);
    if (holds(store, call, key, value) != CACHE_OK)
        return CACHE_NO;
    rows_of(store)->count++;
    return memory_erase(store, call, key);
}
FAULT("delete-if-frees-no-place", .delete_if = delete_if_keeping_the_place);

static ADD(add_counting_twice)
{
    LOCKED(WRITING);
    if (is_live(store, call, key, now) == CACHE_OK)
        return CACHE_NO;
    rows_of(store)->count += find(store, key) != NULL;
    return keep(store, call, key, value, expires);
}
FAULT("takeover-takes-a-second-place", .add = add_counting_twice);

FAULT("evicts-without-saying", .save = evicting_save);

static SET(save_evicting_early)
{
    if (!make_room(store, key, self.traits.capacity * 9 / 10))
        evict_one(store);
    return memory_save(store, call, key, value, expires);
}
EVICTION_FAULT("evicts-at-nine-tenths", .save = save_evicting_early);

static SET(save_evicting_to_replace)
{
    if (is_full(store))
        evict_one(store);
    return memory_save(store, call, key, value, expires);
}
EVICTION_FAULT("evicts-to-replace", .save = save_evicting_to_replace);
EVICTION_FAULT("evicts-live-rows-before-expired", .observe = observe_nothing);

static ADD(add_making_room_first)
{
    LOCKED(WRITING);
    bool held_already = is_live(store, call, key, now) == CACHE_OK;
    if (held_already && is_full(store))
        evict_one(store);
    return held_already ? CACHE_NO : keep(store, call, key, value, expires);
}
EVICTION_FAULT("losing-add-evicts", .add = add_making_room_first);

static SET(save_among_60)
{
    if (!make_room(store, key, 60))
        evict_one(store);
    return memory_save(store, call, key, value, expires);
}
BROKEN("full/evicts-below-100-rows", "capacity,retain", "sequence", .traits.flags = CACHE_EVICTS,
       .observe = observe_horizon, .save = save_among_60);

static SET(save_among_2000)
{
    return make_room(store, key, 2000) ? memory_save(store, call, key, value, expires) : CACHE_FULL;
}
BROKEN("full/with-no-stated-capacity", "capacity,retain", "sequence", .observe = observe_horizon,
       .save = save_among_2000);

static SET(save_counting_replaced_bytes)
{
    size_t *replaced = state_of(store);
    const row *old = find(store, key);
    *replaced += old ? old->value.size : 0;
    if (*replaced > 16 * MIB && !old && rows_of(store)->count)
        evict_one(store);
    return evicting_save(store, call, key, value, expires);
}
BROKEN("full/replaced-bytes-still-count", "capacity", "sequence", .base = &evicting_store,
       .save = save_counting_replaced_bytes, .state_size = sizeof(size_t));

#define RACE(name, ...) \
    BROKEN("full/" name, "capacity", "race", .base = &bounded_store, __VA_ARGS__)

/* Only a full store lists its expired rows, and it lets go of the lock before it removes them. */
static ADD(add_reclaiming_in_two_steps)
{
    table expired = {0};
    {
        LOCKED(READING);
        bool needs_room = rows_of(store)->count >= self.traits.capacity && !find(store, key);
        for (const row *each = NULL; needs_room && (each = table_next(rows_of(store), each));)
            if (each->expires <= now)
                table_put(&expired, &each->key, each->value, each->expires);
    }
    for (const row *each = NULL; (each = table_next(&expired, each));)
        plain_delete(store, call, &each->key);
    table_clear(&expired);
    return plain_add(store, call, key, value, expires, now);
}
RACE("reclaims-in-two-steps", .add = add_reclaiming_in_two_steps);

/* It books a place for a key that it has found vacant, and keeps the place if it then loses. */
static ADD(add_booking_a_place)
{
    size_t *booked = state_of(store);
    {
        LOCKED(READING);
        if (is_live(store, call, key, now) == CACHE_OK)
            return CACHE_NO;
    }
    LOCKED(WRITING);
    if (is_live(store, call, key, now) == CACHE_NO)
        return keep(store, call, key, value, expires);
    ++*booked;
    return CACHE_NO;
}

static SET(save_beside_the_booked_places)
{
    size_t booked = *(const size_t *)state_of(store);
    if (booked && !make_room(store, key, self.traits.capacity - booked))
        return CACHE_FULL;
    return bounded_save(store, call, key, value, expires);
}
RACE("loser-keeps-its-place", .add = add_booking_a_place, .save = save_beside_the_booked_places,
     .state_size = sizeof(size_t));

static PRUNE(prune_then_free_the_places)
{
    size_t *booked = state_of(store), removed;
    {
        LOCKED(WRITING);
        removed = rows_of(store)->count;
        observe_horizon(store, now);
        memory_sweep(store, call, now);
        removed -= rows_of(store)->count;
        *booked += removed;
    }
    LOCKED(WRITING);
    *booked -= removed;
    return CACHE_OK;
}
RACE("prune-frees-places-late", .prune = prune_then_free_the_places,
     .save = save_beside_the_booked_places, .state_size = sizeof(size_t));

/* Its prune is skipped while no row is known of, and clear says so once it has let go. */
static SET(save_noting_a_row)
{
    *(atomic_bool *)state_of(store) = true;
    return bounded_save(store, call, key, value, expires);
}

static CLEAR(clear_and_then_note_it)
{
    cache_result result = plain_clear(store, call);
    *(atomic_bool *)state_of(store) = false;
    return result;
}

static PRUNE(prune_if_it_knows_of_a_row)
{
    return *(atomic_bool *)state_of(store) ? plain_prune(store, call, now) : CACHE_OK;
}
RACE("clear-forgets-a-new-row", .save = save_noting_a_row, .clear = clear_and_then_note_it,
     .prune = prune_if_it_knows_of_a_row, .offers = OFFERS(DO_CLEAR),
     .state_size = sizeof(atomic_bool));

/* It lets go of the lock to make room, and goes on as if it had it again. */
static ADD(add_making_room_unlocked)
{
    LOCKED(WRITING);
    if (rows_of(store)->count < self.traits.capacity || find(store, key))
        return find_live(store, key, now) ? CACHE_NO : keep(store, call, key, value, expires);
    observe_horizon(store, now);
    table_sweep(rows_of(store), now);
    self.lock->leave(store);
    return keep(store, call, key, value, expires);
}

static SET(save_in_place)
{
    if (overwrite_in_place(store, key, value, expires))
        return CACHE_OK;
    return bounded_save(store, call, key, value, expires);
}
RACE("lock-lost-in-making-room", .add = add_making_room_unlocked, .save = save_in_place,
     .lock = &handmade_lock);
