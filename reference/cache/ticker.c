#include "ticker.h"

#include "request.h"

/* Returns how long until the next tick, or 0 after claiming one that is due. */
static int64_t claim_tick(cache_ticker *ticker)
{
    int64_t now = cache_steady_now(ticker->hooks);
    if (now < ticker->due)
        return ticker->due - now;
    ticker->due = cache_after(now - (now - ticker->due) % ticker->every_ms, ticker->every_ms);
    return 0;
}

void cache_ticker_poll(cache_ticker *ticker)
{
    pthread_mutex_lock(&ticker->lock);
    bool due = ticker->every_ms > 0 && claim_tick(ticker) == 0;
    pthread_mutex_unlock(&ticker->lock);
    if (due)
        ticker->job(ticker->user);
}

static void *keep_ticking(void *argument)
{
    cache_ticker *ticker = argument;
    pthread_mutex_lock(&ticker->lock);
    while (!ticker->stopping) {
        int64_t wait_ms = claim_tick(ticker);
        if (wait_ms) {
            cache_wait_for(&ticker->stop_signal, &ticker->lock, wait_ms);
            continue;
        }
        pthread_mutex_unlock(&ticker->lock);
        ticker->job(ticker->user);
        pthread_mutex_lock(&ticker->lock);
    }
    pthread_mutex_unlock(&ticker->lock);
    return NULL;
}

cache_result cache_ticker_start(cache_ticker *ticker, cache_request *request, bool manual)
{
    pthread_mutex_init(&ticker->lock, NULL);
    pthread_cond_init(&ticker->stop_signal, NULL);
    if (ticker->every_ms < 0)
        return CACHE_OK;
    ticker->due = cache_after(cache_steady_now(ticker->hooks), ticker->every_ms);
    if (manual)
        return CACHE_OK;
    cache_result result = cache_start_thread(request, &ticker->thread, keep_ticking, ticker);
    ticker->has_thread = result == CACHE_OK;
    return result;
}

void cache_ticker_stop(cache_ticker *ticker)
{
    pthread_mutex_lock(&ticker->lock);
    ticker->stopping = true;
    pthread_cond_signal(&ticker->stop_signal);
    pthread_mutex_unlock(&ticker->lock);
    if (ticker->has_thread)
        pthread_join(ticker->thread, NULL);
    pthread_cond_destroy(&ticker->stop_signal);
    pthread_mutex_destroy(&ticker->lock);
}
