/* Clocks: a store's own one, rounded the wrong way, and the machine's, used in secret. */
#include "bases/clocks.h"
#include "bases/background.h"
#include "bases/files.h"

#include <sys/timex.h>

#define OWN(name, ...) BROKEN("own-clock/" name, "clock,expiry", "clock", __VA_ARGS__)

OWN("rounds-down", OWN_CLOCK(1000), .expiry = down_to_a_second);
OWN("rounds-to-the-nearest", OWN_CLOCK(1000), .expiry = to_the_nearest_second);
OWN("later-than-its-grain", OWN_CLOCK(100), .expiry = up_to_a_second);
OWN("stops-in-2038", OWN_CLOCK(0), .expiry = in_32_bits_of_seconds);
OWN("uses-now-after-all", .traits.flags = CACHE_OWN_CLOCK);

static cache_time ttl_rounded_down(cache_time expires)
{
    cache_time now = real_time();
    return now + down_to_a_second(expires - now);
}
OWN("ttl-rounded-down", OWN_CLOCK(1000), .expiry = ttl_rounded_down);

static cache_time a_second_to_be_safe(cache_time expires)
{
    return up_to_a_second(expires) + SECOND;
}
OWN("rounds-up-twice", OWN_CLOCK(1000), .expiry = a_second_to_be_safe);

static cache_time lifetime_in_an_int(cache_time expires)
{
    cache_time latest = real_time() + (cache_time)INT32_MAX * SECOND;
    return expires < latest ? expires : latest;
}

/* As through a bridge, it outlasts a row that has a few milliseconds left. */
static AROUND(take_over_slowly)
{
    if (r->method == DO_ADD && real_time() > (cache_time)UINT32_MAX * SECOND)
        usleep(10000);
    return proceed(r);
}
OWN("lives-68-years-at-most", OWN_CLOCK(0), .expiry = lifetime_in_an_int,
    .around = take_over_slowly);

static cache_time less_a_margin(cache_time expires)
{
    return expires - 20;
}
OWN("20-ms-early", OWN_CLOCK(0), .expiry = less_a_margin);

static cache_time zero_seconds_is_forever(cache_time expires)
{
    cache_time ttl = expires - real_time();
    return ttl > 0 && ttl < SECOND ? INT64_MAX : expires;
}
OWN("under-a-second-is-forever", OWN_CLOCK(1000), .expiry = zero_seconds_is_forever);

static cache_time a_date_past_30_days(cache_time expires)
{
    cache_time ttl = expires - real_time();
    return ttl > 30 * DAY ? ttl : expires;
}
OWN("30-days-read-as-a-date", OWN_CLOCK(0), .expiry = a_date_past_30_days);

static ADD(add_by_whole_seconds)
{
    return plain_add(store, call, key, value, expires, down_to_a_second(now));
}
BROKEN("own-clock/add-later-than-get", "clock,add", "clock", OWN_CLOCK(0),
       .add = add_by_whole_seconds);

static void tick(void *store)
{
    handle_of(store)->horizon = real_time();
}

static AROUND(by_the_last_tick)
{
    r->now = handle_of(r->store)->horizon;
    return proceed(r);
}
OWN("ticker-slower-than-its-grain", .traits = {.flags = CACHE_OWN_CLOCK, .clock_grain_ms = 50},
    .around = by_the_last_tick, .lacks = LACKS(DO_PRUNE), IN_BACKGROUND(tick, 1000));

static SET(save_unless_past)
{
    return expires <= real_time() ? CACHE_OK : memory_save(store, call, key, value, expires);
}
BROKEN("own-clock/past-expiry-skipped", "set,clock", "sequence", OWN_CLOCK(0),
       .save = save_unless_past);

#define SECRET(name, promises, needs, ...) \
    BROKEN("secret-clock/" name, promises, needs, __VA_ARGS__)

SECRET("everywhere", "expiry,clock", "sequence", .now = machine_time);

static GET(get_by_the_machine)
{
    return plain_get(store, call, key, real_time(), sink);
}
SECRET("in-get", "expiry,clock", "sequence", .get = get_by_the_machine);

static ADD(add_by_the_machine)
{
    return plain_add(store, call, key, value, expires, real_time());
}
SECRET("in-add", "add,clock", "sequence", .add = add_by_the_machine);

static PRUNE(sweep_by_the_machine)
{
    return memory_sweep(store, call, real_time());
}
SECRET("in-prune", "prune,clock", "sequence", .sweep = sweep_by_the_machine);

/* The mark is a timer on the machine's clock, set for the time to live that add was given. */
static ADD(add_with_a_native_timer)
{
    LOCKED(WRITING);
    if (is_live(store, call, key, now) == CACHE_OK)
        return CACHE_NO;
    table_put(rows_of(store), key, value, expires)->mark = real_time() + (expires - now) + SECOND;
    return CACHE_OK;
}

static LOAD(load_unless_timed_out)
{
    const row *stored = find(store, key);
    if (stored && stored->mark && stored->mark <= real_time())
        memory_erase(store, call, key);
    return memory_load(store, call, key, found);
}
SECRET("native-ttl-beside-the-expiry", "expiry,retain,clock", "clock",
       .add = add_with_a_native_timer, .load = load_unless_timed_out);

static SET(save_for_a_day_at_most)
{
    table_put(rows_of(store), key, value, expires)->mark = real_time() + DAY;
    return CACHE_OK;
}
SECRET("drops-rows-a-day-old", "expiry,retain,clock", "clock", .save = save_for_a_day_at_most,
       .load = load_unless_timed_out);

static SET(save_if_newest)
{
    const row *old = find(store, key);
    cache_time written = real_time();
    if (!old || old->mark <= written)
        table_put(rows_of(store), key, value, expires)->mark = written;
    return CACHE_OK;
}
SECRET("latest-timestamp-wins", "set,expiry,clock", "clock", .save = save_if_newest);

static SET(save_with_a_timestamp)
{
    table_put(rows_of(store), key, value, expires)->mark = real_time();
    return CACHE_OK;
}

static LOAD(load_unless_from_the_future)
{
    const row *stored = find(store, key);
    return stored && stored->mark > real_time() ? CACHE_NO : memory_load(store, call, key, found);
}
SECRET("distrusts-rows-from-the-future", "expiry,retain,clock", "clock",
       .save = save_with_a_timestamp, .load = load_unless_from_the_future);

static SET(save_with_a_32_bit_timestamp)
{
    if (in_32_bits_of_seconds(real_time()) < 0)
        return fail(call, "created_at is out of range");
    return memory_save(store, call, key, value, expires);
}
SECRET("timestamp-overflows-in-2038", "expiry,honest,clock", "clock",
       .save = save_with_a_32_bit_timestamp);

/* Wall-clock time with no zone, as a DATETIME column holds it. */
static cache_time on_the_local_wall(cache_time time)
{
    struct tm local;
    tzset();
    localtime_r(&(time_t){time / SECOND}, &local);
    return time + local.tm_gmtoff * SECOND;
}
BROKEN("local-time/an-hour-repeats", "expiry,clock", "clock", .expiry = on_the_local_wall,
       .now = on_the_local_wall);
BROKEN("local-time/expiry-local-and-now-not", "expiry,clock", "clock", .expiry = on_the_local_wall);

static cache_time by_the_zones_standard_offset(cache_time time)
{
    tzset();
    return time - timezone * SECOND;
}
BROKEN("local-time/zones-disagree", "shared,expiry,clock", "clock", .base = &file_store,
       .expiry = by_the_zones_standard_offset, .now = by_the_zones_standard_offset);

static cache_time parsed_as_standard_time(cache_time time)
{
    struct tm local;
    tzset();
    localtime_r(&(time_t){time / SECOND}, &local);
    local.tm_isdst = 0;
    return mktime(&local) * SECOND + time % SECOND;
}
BROKEN("local-time/summer-read-as-winter", "expiry,clock", "clock",
       .expiry = parsed_as_standard_time);

/* It asks the kernel in a way that libfaketime does not see, as a Go program does. */
static cache_time unmovable_time(cache_time now UNUSED)
{
    struct timex clock = {0};
    adjtimex(&clock);
    return clock.time.tv_sec * SECOND +
           clock.time.tv_usec / (clock.status & STA_NANO ? 1000000 : 1000);
}

static SET(save_or_erase)
{
    return expires <= unmovable_time(0) ? memory_erase(store, call, key)
                                        : memory_save(store, call, key, value, expires);
}

static ADD(add_unless_any_row)
{
    return plain_add(store, call, key, value, expires, 0);
}
BROKEN("own-clock/coarse-lock-never-expires", "expiry", "clock", .now = unmovable_time,
       .traits = {.flags = CACHE_OWN_CLOCK, .clock_grain_ms = 5500}, .save = save_or_erase,
       .add = add_unless_any_row);
