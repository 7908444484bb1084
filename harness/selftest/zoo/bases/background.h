/* A thread that does a chore at short intervals, from start to stop, with every signal blocked. */
#ifndef ZOO_BACKGROUND_H
#define ZOO_BACKGROUND_H

#include "bases/memory.h"

typedef struct background {
    pthread_t thread;
    sem_t stopping;
} background;

typedef struct chore {
    void (*run)(void *store);
    long every_ms;
} chore;

START(start_background);
void stop_background(void *store);

#define IN_BACKGROUND(function, ms)                                           \
    .detail = &(const chore){function, ms}, .state_size = sizeof(background), \
    .start = start_background, .stop = stop_background

/* Starts a thread that no signal can reach. */
cache_result start_deaf_thread(ON_STORE, pthread_t *thread, void *(*run)(void *));

#endif
