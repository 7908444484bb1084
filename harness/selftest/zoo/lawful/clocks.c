/* Lawful: stores that keep their own clock, and say so. */
#include "bases/clocks.h"
#include "bases/background.h"
#include "bases/files.h"

LAWFUL("own-clock", OWN_CLOCK(0));
LAWFUL("own-clock-in-whole-seconds", OWN_CLOCK(1000), .expiry = up_to_a_second,
       .offers = ~OFFERS_FOREVER);
LAWFUL("own-clock-in-files", .base = &file_store, .now = machine_time, EXTRAS,
       .traits.flags = CACHE_SHARED | CACHE_DURABLE | CACHE_OWN_CLOCK);

static cache_time a_millisecond_later(cache_time expires)
{
    return expires + 1;
}
LAWFUL("own-clock-visible-at-expiry", OWN_CLOCK(1), .expiry = a_millisecond_later);

/* Times are microseconds since boot. The order of the readings errs on the late side. */
static cache_time monotonic_deadline(cache_time expires)
{
    int64_t left = expires * 1000 - clock_us(CLOCK_REALTIME);
    return clock_us(CLOCK_MONOTONIC) + left + 2;
}

static cache_time monotonic_now(cache_time now UNUSED)
{
    return clock_us(CLOCK_MONOTONIC);
}
LAWFUL("own-clock-monotonic", .traits = {.flags = CACHE_OWN_CLOCK, .clock_grain_ms = 1},
       .expiry = monotonic_deadline, .now = monotonic_now);

/* Calls read the time that a thread last noted, unless that thread is held up or yet to begin. */
static _Atomic cache_time ticked;
static _Atomic int64_t ticked_at;

static void tick(void *store UNUSED)
{
    static atomic_bool begun;
    if (!atomic_exchange(&begun, true))
        return;
    int64_t at = clock_us(CLOCK_MONOTONIC);
    static pthread_mutex_t ticking = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&ticking);
    ticked = real_time();
    ticked_at = at;
    pthread_mutex_unlock(&ticking);
}

static cache_time ticked_time(cache_time now UNUSED)
{
    int64_t at = ticked_at;
    return clock_us(CLOCK_MONOTONIC) - at < 40000 ? ticked : real_time();
}
LAWFUL("own-clock-from-a-ticker", .traits = {.flags = CACHE_OWN_CLOCK, .clock_grain_ms = 50},
       .now = ticked_time, .lacks = LACKS(DO_PRUNE), IN_BACKGROUND(tick, 10));

/* On Linux it owns nothing. libfaketime, though, keeps a note of each until it is destroyed. */
static START(make_a_condition)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(state_of(store), &monotonic);
    return CACHE_OK;
}
LAWFUL("own-clock-never-destroys-a-condition", OWN_CLOCK(0), .start = make_a_condition,
       .state_size = sizeof(pthread_cond_t));
