#include "request.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define LAST_TIME INT64_C(7258118400000) /* the year 2200 */

enum {
    GRACE_MS = 1000
};

cache_result cache_fail(cache_request *request, cache_cause cause, const char *message)
{
    request->cause = cause;
    snprintf(request->error, sizeof request->error, "%s", message);
    return CACHE_ERROR;
}

cache_result cache_out_of_memory(cache_request *request)
{
    return cache_fail(request, CACHE_CAUSE_SYSTEM, "out of memory");
}

void cache_before_callback(cache_request *request)
{
    request->cause = CACHE_CAUSE_CALLBACK;
    request->error[0] = '\0';
}

cache_result cache_callback_failed(cache_request *request, const char *default_message)
{
    return request->error[0] ? CACHE_ERROR
                             : cache_fail(request, CACHE_CAUSE_CALLBACK, default_message);
}

int64_t cache_time_left(const cache_hooks *hooks, const cache_request *request)
{
    if (!request->deadline)
        return 0;
    int64_t left = request->deadline - cache_steady_now(hooks);
    return left > 0 ? left : 1;
}

cache_request cache_half_of(const cache_hooks *hooks, const cache_request *request)
{
    return (cache_request){.deadline = request->deadline - cache_time_left(hooks, request) / 2};
}

cache_request cache_with_grace(const cache_hooks *hooks, const cache_request *request)
{
    if (!request->deadline)
        return (cache_request){0};
    int64_t soonest = cache_steady_now(hooks) + GRACE_MS;
    return (cache_request){.deadline = request->deadline > soonest ? request->deadline : soonest};
}

cache_time cache_after(cache_time time, int64_t ms)
{
    return ms < LAST_TIME - time ? time + ms : LAST_TIME;
}

cache_time cache_from_now(const cache_hooks *hooks, int64_t ms)
{
    return cache_after(cache_now(hooks), ms);
}

bool cache_random(const cache_hooks *hooks, void *bytes, size_t size)
{
    return hooks->random ? hooks->random(hooks->user, bytes, size) : getentropy(bytes, size) == 0;
}

void cache_log(const cache_hooks *hooks, const char *what, const char *why)
{
    if (!hooks->log)
        return;
    char message[2 * CACHE_ERROR_SIZE];
    snprintf(message, sizeof message, "%s: %s", what, why);
    hooks->log(hooks->user, message);
}

cache_result cache_start_thread(cache_request *request, pthread_t *thread, void *(*run)(void *),
                                void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure ? cache_fail(request, CACHE_CAUSE_SYSTEM, "cannot start a thread") : CACHE_OK;
}

void cache_wait_for(pthread_cond_t *signal, pthread_mutex_t *lock, int64_t ms)
{
    int64_t until = cache_read_ms(CLOCK_MONOTONIC) + ms;
    struct timespec time = {.tv_sec = until / 1000, .tv_nsec = until % 1000 * 1000000};
    pthread_cond_clockwait(signal, lock, CLOCK_MONOTONIC, &time);
}
