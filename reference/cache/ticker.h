/* Runs a job on a fixed schedule, from its own thread or when polled. */
#ifndef CACHE_TICKER_H
#define CACHE_TICKER_H

#include <cachetest/cache.h>

#include <pthread.h>

typedef struct cache_ticker {
    /* Set by the owner before cache_ticker_start. */
    const cache_hooks *hooks;
    int64_t every_ms; /* negative for never */
    void (*job)(void *user);
    void *user;

    pthread_mutex_t lock;
    pthread_cond_t stop_signal;
    int64_t due;
    bool has_thread, stopping;
    pthread_t thread;
} cache_ticker;

/* Stop it even if this fails. */
cache_result cache_ticker_start(cache_ticker *ticker, cache_request *request, bool manual);

/* Runs the job once if it is due, however many ticks were missed. */
void cache_ticker_poll(cache_ticker *ticker);

/* Waits for a job that its thread is running. */
void cache_ticker_stop(cache_ticker *ticker);

#endif
