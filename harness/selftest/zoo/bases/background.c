#include "bases/background.h"

#include <signal.h>

cache_result start_deaf_thread(ON_STORE, pthread_t *thread, void *(*run)(void *))
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(thread, NULL, run, store);
    cache_result result = errno ? fail_errno(call, "start a thread") : CACHE_OK;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

static void *repeat_chore(void *store)
{
    const chore *task = self.detail;
    background *state = state_of(store);
    struct timespec until;
    do {
        task->run(store);
        int64_t due = clock_us(CLOCK_MONOTONIC) + task->every_ms * 1000;
        until = (struct timespec){due / 1000000, due % 1000000 * 1000};
    } while (sem_clockwait(&state->stopping, CLOCK_MONOTONIC, &until) != 0);
    return NULL;
}

START(start_background)
{
    background *state = state_of(store);
    sem_init(&state->stopping, 0, 0);
    return start_deaf_thread(store, call, &state->thread, repeat_chore);
}

void stop_background(void *store)
{
    background *state = state_of(store);
    sem_post(&state->stopping);
    pthread_join(state->thread, NULL);
    sem_destroy(&state->stopping);
}
