/* Bytes, errors and clocks. */
#include "bases/plain.h"

#include <limits.h>

bool same_value(cache_value a, cache_value b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

cache_value clip(cache_value value, size_t limit)
{
    return (cache_value){value.data, value.size < limit ? value.size : limit};
}

void *allocate(size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        abort();
    return memory;
}

void *duplicate(cache_value value)
{
    return memcpy(allocate(value.size + 1), value.data, value.size);
}

void raise_to(_Atomic cache_time *horizon, cache_time now)
{
    cache_time seen = *horizon;
    while (seen < now && !atomic_compare_exchange_weak(horizon, &seen, now))
        continue;
}

cache_result fail(cache_call *call, const char *why)
{
    snprintf(call->error, sizeof call->error, "%s", why);
    return CACHE_ERROR;
}

cache_result fail_errno(cache_call *call, const char *what)
{
    snprintf(call->error, sizeof call->error, "%s: %m", what);
    return CACHE_ERROR;
}

int64_t clock_us(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000) + time.tv_nsec / 1000;
}

cache_time real_time(void)
{
    return clock_us(CLOCK_REALTIME) / 1000;
}

int64_t deadline_of(const cache_call *call)
{
    if (call->timeout_ms <= 0 || call->timeout_ms >= INT_MAX)
        return INT64_MAX;
    return clock_us(CLOCK_MONOTONIC) + call->timeout_ms * 1000;
}

int time_left(int64_t deadline)
{
    if (deadline == INT64_MAX)
        return -1;
    int64_t left = deadline - clock_us(CLOCK_MONOTONIC);
    return left > 0 ? (int)((left + 999) / 1000) : 0;
}
