/* Filters for times, and a base that keeps its own clock. */
#ifndef ZOO_CLOCKS_H
#define ZOO_CLOCKS_H

#include "bases/plain.h"

#define OWN_CLOCK(grain) \
    .traits = {.flags = CACHE_OWN_CLOCK, .clock_grain_ms = (grain)}, .now = machine_time

static inline cache_time machine_time(cache_time now UNUSED)
{
    return real_time();
}

static inline cache_time down_to_a_second(cache_time time)
{
    return time - time % SECOND;
}

static inline cache_time up_to_a_second(cache_time time)
{
    return down_to_a_second(time + SECOND - 1);
}

static inline cache_time to_the_nearest_second(cache_time time)
{
    return down_to_a_second(time + SECOND / 2);
}

static inline cache_time in_32_bits_of_seconds(cache_time time)
{
    return (int32_t)(time / SECOND) * SECOND + time % SECOND;
}

#endif
