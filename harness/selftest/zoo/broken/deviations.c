/*
 * Deviations that no other file has, stores that overstep each bound, and stores with a deviation
 * and a second fault behind it. deviations.txt says which is which.
 */
#include "bases/clocks.h"
#include "bases/files.h"
#include "bases/remote.h"

#define DEVIANT(name, ...) BROKEN("deviant/" name, __VA_ARGS__)
#define OVERSTEP(name, ...) BROKEN("overstep/" name, __VA_ARGS__)
#define TWO_FAULTS(name, ...) BROKEN("two-faults/" name, __VA_ARGS__)

static cache_result miss_for_an_error(const request *r, cache_result result)
{
    return result == CACHE_ERROR && r->method == DO_GET ? CACHE_NO : result;
}

/* After a failure it leaves the server alone for so many calls, and every get misses. */
static AROUND(back_off)
{
    int *left = state_of(r->store);
    if (*left > 0) {
        --*left;
        return miss_for_an_error(r, fail(r->call, "the server is marked as down"));
    }
    cache_result result = converse(r);
    *left = result == CACHE_ERROR ? *(const int *)self.base->detail : 0;
    return miss_for_an_error(r, result);
}

#define BACKS_OFF(calls)                                                       \
    .base = &(const specimen){.base = &remote_store, .detail = &(int){calls}}, \
    .detail = &(const client_steps){.converse = back_off}, .state_size = sizeof(int)

DEVIANT("misses-while-backing-off", "honest", "io", BACKS_OFF(2));
OVERSTEP("misses-for-ever", "honest", "io", BACKS_OFF(1000));

static AROUND(say_no_for_an_error)
{
    cache_result result = proceed(r);
    bool can_say_no = r->method == DO_ADD || r->method == DO_DELETE_IF || r->method == DO_EXTEND;
    return result == CACHE_ERROR && can_say_no ? CACHE_NO : result;
}
DEVIANT("no-for-any-error", "honest", "io", .base = &file_store, .around = say_no_for_an_error,
        .offers = OFFERS(DO_EXTEND));

static ADD(add_unless_busy)
{
    if (pthread_mutex_trylock(&guard_of(store)->mutex) != 0)
        return CACHE_NO;
    pthread_mutex_unlock(&guard_of(store)->mutex);
    return plain_add(store, call, key, value, expires, now);
}
OVERSTEP("no-for-contention", "atomic", "race", .add = add_unless_busy);

static cache_time a_second_less(cache_time expires)
{
    return expires - SECOND;
}
DEVIANT("a-second-early", "expiry", "sequence", .expiry = a_second_less);

static cache_time over_a_second_less(cache_time expires)
{
    return expires - SECOND - 1;
}
OVERSTEP("over-a-second-early", "expiry", "sequence", .expiry = over_a_second_less);

static cache_time down_to_three_seconds(cache_time expires)
{
    return expires - expires % (3 * SECOND);
}
DEVIANT("a-grain-early", "clock,expiry", "clock", OWN_CLOCK(3000), .expiry = down_to_three_seconds);
OVERSTEP("over-a-grain-early", "clock,expiry", "clock", OWN_CLOCK(1500),
         .expiry = down_to_three_seconds);

static cache_time a_second_more(cache_time expires)
{
    return expires + SECOND;
}
DEVIANT("a-second-late", "expiry", "sequence", .base = &evicting_store, .expiry = a_second_more);

static cache_time over_a_second_more(cache_time expires)
{
    return expires + SECOND + 1;
}
OVERSTEP("over-a-second-late", "expiry", "sequence", .expiry = over_a_second_more);

static ADD(add_renewing_for_any_waiter)
{
    LOCKED(WRITING);
    row *live = find_live(store, key, now);
    if (live)
        live->expires = expires;
    return live ? CACHE_NO : keep(store, call, key, value, expires);
}
TWO_FAULTS("late-and-loser-renews", "add", "sequence", .expiry = up_to_a_second,
           .add = add_renewing_for_any_waiter);

static ADD(add_letting_the_holder_in)
{
    LOCKED(WRITING);
    RECORD(found);
    cache_result live = load_live(store, call, key, now, &found);
    if (live == CACHE_ERROR || (live == CACHE_OK && !same_value(found.value, value)))
        return negate(live);
    return keep(store, call, key, value, expires);
}
DEVIANT("reentrant", "add", "sequence", .add = add_letting_the_holder_in);

static ADD(add_letting_a_like_holder_in)
{
    LOCKED(WRITING);
    const row *live = find_live(store, key, now);
    return live && live->value.size != value.size ? CACHE_NO
                                                  : keep(store, call, key, value, expires);
}
OVERSTEP("reentrant-by-size", "add", "sequence", .add = add_letting_a_like_holder_in);

static ADD(add_unless_any_row)
{
    LOCKED(WRITING);
    return find(store, key) ? CACHE_NO : keep(store, call, key, value, expires);
}

static DELETE(erase_by_expiring)
{
    return memory_save(store, call, key, (cache_value){(const uint8_t *)"", 0}, 1);
}
OVERSTEP("deleted-row-blocks", "add", "sequence", .add = add_unless_any_row,
         .erase = erase_by_expiring);

static void ignore_the_value(void *user UNUSED, const void *data UNUSED, size_t size UNUSED)
{
}

static AROUND(add_in_two_round_trips)
{
    if (r->method != DO_ADD)
        return remote_store.around(r);
    request look = {DO_GET, r->store, r->call, r->key, .now = r->now, .sink = {ignore_the_value}};
    cache_result vacant = negate(remote_store.around(&look));
    r->method = DO_SET;
    return vacant == CACHE_OK ? remote_store.around(r) : vacant;
}
DEVIANT("add-in-two-round-trips", "atomic", "race", .base = &remote_store,
        .around = add_in_two_round_trips);

static ADD(look_then_write)
{
    cache_result vacant = negate(plain_get(store, call, key, now, (cache_sink){ignore_the_value}));
    return vacant == CACHE_OK ? plain_set(store, call, key, value, expires) : vacant;
}

/* Whoever writes second leaves the first one's expiry. */
static ADD(look_then_write_the_value)
{
    if (plain_get(store, call, key, now, (cache_sink){ignore_the_value}) == CACHE_OK)
        return CACHE_NO;
    LOCKED(WRITING);
    const row *rival = find_live(store, key, now);
    return keep(store, call, key, value, rival ? rival->expires : expires);
}
OVERSTEP("racy-add-mixes-two-rows", "atomic", "race", .add = look_then_write_the_value);

static GET(get_in_two_halves)
{
    uint8_t copy[3];
    for (size_t half = 0; half < 2; half++) {
        LOCKED(READING);
        const row *live = find_live(store, key, now);
        if (!live || live->value.size != sizeof copy)
            return live ? deliver(sink, live->value) : CACHE_NO;
        memcpy(copy + half, live->value.data + half, sizeof copy - half);
    }
    return deliver(sink, (cache_value){copy, sizeof copy});
}
TWO_FAULTS("racy-add-and-torn-get", "atomic", "race", .add = look_then_write,
           .get = get_in_two_halves);

static LOAD(load_deleting_the_unreadable)
{
    cache_result result = file_load(store, call, key, found);
    if (result == CACHE_ERROR)
        unlink(path_of(store, key).text);
    return result;
}

static AROUND(miss_for_any_error)
{
    return miss_for_an_error(r, proceed(r));
}
TWO_FAULTS("misses-and-deletes", "honest", "io", .base = &file_store, .around = miss_for_any_error,
           .load = load_deleting_the_unreadable);

/* A search that stopped at the first miss would never reach the third failure. */
static AROUND(miss_then_garble)
{
    atomic_int *failures = state_of(r->store);
    cache_result result = proceed(r);
    if (result == CACHE_ERROR && r->method == DO_GET && ++*failures % 3 == 0)
        return deliver(r->sink, (cache_value){(const uint8_t *)"?", 1});
    return miss_for_an_error(r, result);
}
TWO_FAULTS("misses-and-then-garbles", "honest", "io", .base = &file_store,
           .around = miss_then_garble, .state_size = sizeof(atomic_int));

/* The handle's state keeps the row before each. */
static SET(set_falling_back_on_refusal)
{
    LOCKED(WRITING);
    table *before = state_of(store);
    const row *old = find(store, key);
    if (value.size <= self.traits.max_value_size) {
        if (old)
            table_put(before, key, old->value, old->expires);
        return keep(store, call, key, value, expires);
    }
    const row *older = table_find(before, key);
    if (older)
        memory_save(store, call, key, older->value, older->expires);
    else
        memory_erase(store, call, key);
    return fail(call, "the value is too large");
}

static void forget_the_rows_before(void *store)
{
    table_clear(state_of(store));
}
OVERSTEP("refusal-brings-back-an-older-value", "value", "sequence", .traits.max_value_size = 1000,
         .set = set_falling_back_on_refusal, .state_size = sizeof(table),
         .stop = forget_the_rows_before);

static SET(set_clearing_on_refusal)
{
    LOCKED(WRITING);
    if (value.size > self.traits.max_value_size)
        table_clear(rows_of(store));
    return keep(store, call, key, value, expires);
}
OVERSTEP("refusal-loses-other-rows", "value,retain", "sequence", .traits.max_value_size = 1000,
         .set = set_clearing_on_refusal);

static SET(save_evicting_too_soon)
{
    if (rows_of(store)->count >= self.traits.capacity - 1 && !find(store, key))
        evict_one(store);
    return memory_save(store, call, key, value, expires);
}
OVERSTEP("plain-eviction-a-row-too-soon", "capacity", "sequence", .base = &evicting_store,
         .save = save_evicting_too_soon);
