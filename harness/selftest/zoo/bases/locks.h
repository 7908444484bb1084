/* Locks for the threads of one handle. All but no_lock are sound. */
#ifndef ZOO_LOCKS_H
#define ZOO_LOCKS_H

#include "zoo.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <threads.h>

/* One of each primitive, so that any kind of lock works on any handle. */
typedef struct guard {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_rwlock_t rwlock;
    pthread_spinlock_t spinlock;
    mtx_t mtx;
    sem_t semaphore;
    atomic_int busy;
} guard;

void guard_init(guard *locks);
void guard_destroy(guard *locks);

extern const lock_kind mutex_lock, rw_lock, spin_lock, c11_lock, condition_lock, semaphore_lock,
    handmade_lock, futex_lock, no_lock;

/* The halves that other kinds are built from. */
ENTER(mutex_enter);
void mutex_leave(void *store);
void condition_leave(void *store);
void handmade_leave(void *store);

#endif
