/*
 * What time it is, for freeing rows. A row may go once a call's now, or the real clock, has passed
 * its expiry. Set is given no now, so a store that is only set has the real clock alone to go by.
 */
#ifndef CACHE_MEMORY_CLOCK_H
#define CACHE_MEMORY_CLOCK_H

#include <cachetest/store.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum {
    NO_TIME = 0, /* before every expiry */
    DAY_MS = 86400000,
};

typedef struct store_clock {
    _Atomic cache_time recent_now; /* not the greatest: a clock that jumped may come back */
    cache_time opened;
} store_clock;

static cache_time later_of(cache_time a, cache_time b)
{
    return a > b ? a : b;
}

static cache_time real_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (cache_time)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Writes only on a change, so that readers do not fight over the cache line. */
static void note_now(store_clock *clock, cache_time now)
{
    if (clock->recent_now != now)
        clock->recent_now = now;
}

/* A caller whose times are long past, such as a test, would lose every row to the real clock. */
static cache_time real_time_unless_simulated(const store_clock *clock, cache_time expires)
{
    cache_time real = real_time(), recent = clock->recent_now;
    cache_time long_ago = (real < clock->opened ? real : clock->opened) - DAY_MS;
    bool simulated = expires < long_ago || (recent != NO_TIME && recent < long_ago);
    return simulated ? NO_TIME : real;
}

/* For a write that finds the table full. Another call may have moved recent_now either way. */
static cache_time time_to_make_room(const store_clock *clock, cache_time expires, cache_time now)
{
    if (now == NO_TIME)
        now = real_time_unless_simulated(clock, expires);
    return later_of(now, clock->recent_now);
}

/* A set that is born expired hints that the clock came back since recent_now was read. */
static cache_time time_to_sweep(const store_clock *clock, cache_time expires, cache_time now)
{
    if (now != NO_TIME)
        return now;
    cache_time recent = clock->recent_now;
    return later_of(recent < expires ? recent : NO_TIME,
                    real_time_unless_simulated(clock, expires));
}

#endif
