/* A request's errors and its deadline, and the clocks, randomness and threads around it. */
#ifndef CACHE_REQUEST_H
#define CACHE_REQUEST_H

#include <cachetest/cache.h>

#include <pthread.h>
#include <time.h>

/* These return CACHE_ERROR. */
cache_result cache_fail(cache_request *request, cache_cause cause, const char *message);
cache_result cache_out_of_memory(cache_request *request);

/* Around a callback, so that one which fails in silence still leaves a cause and a message. */
void cache_before_callback(cache_request *request);
cache_result cache_callback_failed(cache_request *request, const char *default_message);

static inline int64_t cache_read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline cache_time cache_now(const cache_hooks *hooks)
{
    return hooks->now ? hooks->now(hooks->user) : cache_read_ms(CLOCK_REALTIME);
}

/* For deadlines and schedules: unless injected, a clock that nobody can set. */
static inline int64_t cache_steady_now(const cache_hooks *hooks)
{
    return hooks->now ? hooks->now(hooks->user) : cache_read_ms(CLOCK_MONOTONIC);
}

static inline cache_result cache_check_ttl(cache_request *request, int64_t ttl_ms)
{
    return ttl_ms > 0 ? CACHE_OK
                      : cache_fail(request, CACHE_CAUSE_INVALID, "the ttl must be above 0");
}

static inline cache_result cache_check_request(const cache_hooks *hooks, cache_request *request)
{
    if (__atomic_load_n(&request->cancelled, __ATOMIC_ACQUIRE))
        return cache_fail(request, CACHE_CAUSE_CANCELLED, "the request was cancelled");
    if (request->deadline && cache_steady_now(hooks) >= request->deadline)
        return cache_fail(request, CACHE_CAUSE_DEADLINE, "the deadline has passed");
    return CACHE_OK;
}

/* Never 0, even once the deadline has passed, unless the request has none. */
int64_t cache_time_left(const cache_hooks *hooks, const cache_request *request);

/* A new request with half the time that is left, for a step that must leave some to the next. */
cache_request cache_half_of(const cache_hooks *hooks, const cache_request *request);

/* A new request with at least a second, for a step that must be taken even after the deadline. */
cache_request cache_with_grace(const cache_hooks *hooks, const cache_request *request);

/* The sum, or the last time that a store takes if that is earlier. */
cache_time cache_after(cache_time time, int64_t ms);
cache_time cache_from_now(const cache_hooks *hooks, int64_t ms);

bool cache_random(const cache_hooks *hooks, void *bytes, size_t size);
void cache_log(const cache_hooks *hooks, const char *what, const char *why);

/* The thread takes none of the application's signals. */
cache_result cache_start_thread(cache_request *request, pthread_t *thread, void *(*run)(void *),
                                void *argument);

/* Waits for a signal, or for ms of real time. */
void cache_wait_for(pthread_cond_t *signal, pthread_mutex_t *lock, int64_t ms);

#endif
