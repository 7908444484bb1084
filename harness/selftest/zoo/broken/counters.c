/* Counters: their arithmetic, their expiry, and their steps. */
#include "bases/clocks.h"
#include "bases/extras.h"
#include "bases/journal.h"
#include "bases/remote.h"

#define BREAKS(name, promises, needs, ...) \
    BROKEN("counter/" name, promises, needs, .offers = OFFERS(DO_INCREMENT), __VA_ARGS__)
#define FAULT(name, ...) BREAKS(name, "counter", "sequence", __VA_ARGS__)

static cache_result put_total(ON_KEY, const int64_t *total, cache_time expires)
{
    return plain_set(store, call, key, value_of(total), expires);
}

static INCREMENT(renew_each_time)
{
    plain_increment(store, call, key, by, expires, now, total);
    return put_total(store, call, key, total, expires);
}
FAULT("each-increment-renews", .increment = renew_each_time);

/* The old counter is seen to exist, and has expired by the time that it is added to. */
static INCREMENT(restart_with_no_expiry)
{
    bool has_expired = find(store, key) && !find_live(store, key, now);
    return plain_increment(store, call, key, by, has_expired ? CACHE_NEVER : expires, now, total);
}
FAULT("no-expiry-after-the-first-life", .increment = restart_with_no_expiry);

static INCREMENT(tell_a_new_one_by_its_total)
{
    plain_increment(store, call, key, by, expires, now, total);
    return *total == by ? put_total(store, call, key, total, expires) : CACHE_OK;
}
FAULT("new-if-the-total-is-by", .increment = tell_a_new_one_by_its_total);

static INCREMENT(only_read_for_zero)
{
    *total = 0;
    return by || find_live(store, key, now)
               ? plain_increment(store, call, key, by, expires, now, total)
               : CACHE_OK;
}
FAULT("by-zero-starts-none", .increment = only_read_for_zero);

static INCREMENT(convert_the_total)
{
    int64_t (*const *convert)(int64_t) = self.detail;
    plain_increment(store, call, key, by, expires, now, total);
    *total = (*convert)(*total);
    return put_total(store, call, key, total, find(store, key)->expires);
}

#define KEPT(name, convert) \
    FAULT(name, .increment = convert_the_total, .detail = &(int64_t(*const)(int64_t)){convert})

static int64_t in_32_bits(int64_t total)
{
    return (int32_t)total;
}
KEPT("32-bit-total", in_32_bits);

static int64_t never_below_zero(int64_t total)
{
    return total < 0 ? 0 : total;
}
KEPT("stops-at-zero", never_below_zero);

/* As Lua prints a number. */
static int64_t in_14_digits(int64_t total)
{
    char text[32];
    snprintf(text, sizeof text, "%.14g", (double)total);
    return (int64_t)strtod(text, NULL);
}
KEPT("printed-in-14-digits", in_14_digits);

static int64_t with_100_skipped(int64_t total)
{
    return total == 100 ? 10 : total;
}
KEPT("outgrows-its-digits", with_100_skipped);

static AROUND(count_under_a_short_key)
{
    if (r->method == DO_INCREMENT || r->method == DO_DELETE)
        r->key.bytes[CACHE_KEY_SIZE - 1] = 0;
    return proceed(r);
}
FAULT("key-cut-short", .around = count_under_a_short_key);

static AROUND(count_under_another_key)
{
    r->key.bytes[0] ^= r->method == DO_INCREMENT ? 0x80 : 0;
    return proceed(r);
}
FAULT("survives-delete", .around = count_under_another_key);

static INCREMENT(count_in_whole_seconds)
{
    return plain_increment(store, call, key, by, now + up_to_a_second(expires - now), now, total);
}
FAULT("lifetime-in-seconds", .increment = count_in_whole_seconds);

static INCREMENT(answer_from_a_copy)
{
    const row *copy = find(store, key);
    int64_t own = by + (copy && now < copy->expires ? total_of(copy->value) : 0);
    cache_result result = plain_increment(store, call, key, by, expires, now, total);
    if (copy && now < copy->expires)
        *total = own;
    table_put(rows_of(store), key, value_of(total), expires);
    return result;
}
BREAKS("answers-from-a-copy", "shared", "sequence", .base = &file_store,
       .increment = answer_from_a_copy);

static INCREMENT(log_only_the_first)
{
    const row *live = find_live(store, key, now);
    if (!live)
        return plain_increment(store, call, key, by, expires, now, total);
    *total = total_of(live->value) + by;
    return memory_save(store, call, key, value_of(total), live->expires);
}
BREAKS("only-the-first-is-logged", "durable", "sequence", .base = &journal_store,
       .increment = log_only_the_first);

static INCREMENT(need_room_each_time)
{
    if (!make_room(store, &(cache_key){0}, self.traits.capacity) && find_live(store, key, now))
        return CACHE_FULL;
    return plain_increment(store, call, key, by, expires, now, total);
}
BREAKS("full-though-it-has-a-row", "capacity", "sequence", .base = &bounded_store,
       .increment = need_room_each_time);

static INCREMENT(read_then_write)
{
    *total = by;
    {
        LOCKED(READING);
        RECORD(found);
        cache_result live = load_live(store, call, key, now, &found);
        if (live == CACHE_ERROR)
            return live;
        *total += live == CACHE_OK ? total_of(found.value) : 0;
        expires = live == CACHE_OK ? found.expires : expires;
    }
    return put_total(store, call, key, total, expires);
}
BREAKS("read-then-write", "atomic,shared", "race", .base = &file_store,
       .increment = read_then_write);

static INCREMENT(add_then_read_back)
{
    plain_increment(store, call, key, by, expires, now, total);
    return plain_increment(store, call, key, 0, expires, now, total);
}
BREAKS("total-read-afterwards", "atomic", "race", .increment = add_then_read_back);

/* INCR, and then EXPIRE if that made the counter. */
static INCREMENT(count_then_expire)
{
    LOCKED(WRITING);
    RECORD(found);
    cache_result live = load_live(store, call, key, now, &found);
    if (live == CACHE_ERROR)
        return live;
    *total = by + (live == CACHE_OK ? total_of(found.value) : 0);
    cache_result result = file_save(store, call, key, value_of(total),
                                    live == CACHE_OK ? found.expires : CACHE_NEVER);
    return result == CACHE_OK && live == CACHE_NO
               ? file_save(store, call, key, value_of(total), expires)
               : result;
}
BREAKS("killed-before-its-expiry", "durable", "kill", .base = &file_store,
       .increment = count_then_expire);
BREAKS("failed-before-its-expiry-on-its-own-clock", "honest", "io", .base = &file_store,
       .traits.flags = CACHE_SHARED | CACHE_DURABLE | CACHE_OWN_CLOCK, .now = machine_time,
       .increment = count_then_expire);

static AROUND(retry_an_increment)
{
    int64_t deadline = deadline_of(r->call);
    cache_result result = converse(r);
    return result == CACHE_ERROR && r->method == DO_INCREMENT && time_left(deadline) ? converse(r)
                                                                                     : result;
}
BREAKS("retried-and-counted-twice", "honest", "io", CLIENT(.converse = retry_an_increment));

/* A counter that is there is added to in one step, but a new one is written in a second. */
static INCREMENT(add_or_else_set)
{
    {
        LOCKED(WRITING);
        row *live = find_live(store, key, now);
        *total = by + (live ? total_of(live->value) : 0);
        if (live)
            return memory_save(store, call, key, value_of(total), live->expires);
    }
    return put_total(store, call, key, total, expires);
}
BREAKS("first-is-a-set", "atomic", "race", .increment = add_or_else_set);

static INCREMENT(try_a_few_times)
{
    for (int tries = 0; tries < 20; tries++, usleep(100)) {
        if (pthread_mutex_trylock(&guard_of(store)->mutex) != 0)
            continue;
        const row *live = find_live(store, key, now);
        *total = by + (live ? total_of(live->value) : 0);
        memory_save(store, call, key, value_of(total), live ? live->expires : expires);
        mutex_leave(store);
        return CACHE_OK;
    }
    return fail(call, "too much contention");
}
BREAKS("gives-up-when-busy", "atomic", "race", .increment = try_a_few_times);
