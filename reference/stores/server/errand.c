#include "errand.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

struct cache_errand {
    cache_job_step *run;
    void *job;
    pthread_t thread;

    pthread_mutex_t mutex;
    pthread_cond_t ended;
    _Atomic bool is_over;
    cache_job_step *discard; /* set once it is abandoned */
};

static void destroy(cache_errand *errand)
{
    pthread_cond_destroy(&errand->ended);
    pthread_mutex_destroy(&errand->mutex);
    free(errand);
}

static void *work(void *opaque)
{
    cache_errand *errand = opaque;
    errand->run(errand->job);

    pthread_mutex_lock(&errand->mutex);
    errand->is_over = true;
    cache_job_step *discard = errand->discard;
    pthread_cond_signal(&errand->ended);
    pthread_mutex_unlock(&errand->mutex);
    if (discard) {
        discard(errand->job);
        destroy(errand);
    }
    return NULL;
}

cache_errand *cache_errand_start(cache_job_step *run, void *job)
{
    cache_errand *errand = malloc(sizeof *errand);
    if (!errand)
        return NULL;
    *errand = (cache_errand){run, job, .mutex = PTHREAD_MUTEX_INITIALIZER,
                             .ended = PTHREAD_COND_INITIALIZER};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&errand->thread, NULL, work, errand);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure)
        return errand;
    destroy(errand);
    return NULL;
}

bool cache_errand_is_over(const cache_errand *errand)
{
    return errand->is_over;
}

bool cache_errand_await(cache_errand *errand, int64_t deadline)
{
    pthread_mutex_lock(&errand->mutex);
    while (!errand->is_over && cache_wait_until(&errand->ended, &errand->mutex, deadline))
        continue;
    pthread_mutex_unlock(&errand->mutex);
    return errand->is_over;
}

void cache_errand_finish(cache_errand *errand)
{
    pthread_join(errand->thread, NULL);
    destroy(errand);
}

void cache_errand_abandon(cache_errand *errand, cache_job_step *discard)
{
    pthread_mutex_lock(&errand->mutex);
    bool is_over = errand->is_over;
    if (!is_over) {
        errand->discard = discard;
        pthread_detach(errand->thread);
    }
    pthread_mutex_unlock(&errand->mutex);
    if (is_over) {
        discard(errand->job);
        cache_errand_finish(errand);
    }
}

bool cache_errand_run(cache_job_step *run, cache_job_step *discard, void *job, int64_t deadline)
{
    cache_errand *errand = cache_errand_start(run, job);
    bool in_time = errand && cache_errand_await(errand, deadline);
    if (in_time)
        cache_errand_finish(errand);
    else if (errand)
        cache_errand_abandon(errand, discard);
    else
        discard(job);
    return in_time;
}

bool cache_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline)
{
    if (cache_steady_ms() >= deadline)
        return false;
    struct timespec until = {deadline / 1000, deadline % 1000 * 1000000};
    if (deadline == CACHE_NO_DEADLINE)
        pthread_cond_wait(condition, mutex);
    else
        pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
    return true;
}
