/*
 * Work on a thread of its own, so that a caller can stop waiting for what it cannot interrupt.
 * The thread takes no signals, and its job must hold all that it uses.
 */
#ifndef CACHE_SERVER_ERRAND_H
#define CACHE_SERVER_ERRAND_H

#include "attempt.h"

#include <pthread.h>

typedef struct cache_errand cache_errand;
typedef void cache_job_step(void *job);

/* NULL if there is no memory or thread for it. Otherwise it must be finished or abandoned. */
cache_errand *cache_errand_start(cache_job_step *run, void *job);

bool cache_errand_is_over(const cache_errand *errand);

/* Whether it is over by the deadline. */
bool cache_errand_await(cache_errand *errand, int64_t deadline);

/* Frees an errand that is over. Its job is the caller's again. */
void cache_errand_finish(cache_errand *errand);

/* Has the job discarded and the errand freed, whenever it is over. */
void cache_errand_abandon(cache_errand *errand, cache_job_step *discard);

/* All of the above. True if the job was run by the deadline; if not, it is no more the caller's. */
bool cache_errand_run(cache_job_step *run, cache_job_step *discard, void *job, int64_t deadline);

/* Waits once on a condition. False if the deadline had already passed. */
bool cache_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline);

#endif
