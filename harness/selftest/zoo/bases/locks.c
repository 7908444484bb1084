#include "bases/plain.h"

#include <linux/futex.h>
#include <sys/syscall.h>

void guard_init(guard *locks)
{
    pthread_mutex_init(&locks->mutex, NULL);
    pthread_cond_init(&locks->changed, NULL);
    pthread_rwlock_init(&locks->rwlock, NULL);
    pthread_spin_init(&locks->spinlock, PTHREAD_PROCESS_PRIVATE);
    mtx_init(&locks->mtx, mtx_plain);
    sem_init(&locks->semaphore, 0, 1);
}

void guard_destroy(guard *locks)
{
    pthread_mutex_destroy(&locks->mutex);
    pthread_cond_destroy(&locks->changed);
    pthread_rwlock_destroy(&locks->rwlock);
    pthread_spin_destroy(&locks->spinlock);
    mtx_destroy(&locks->mtx);
    sem_destroy(&locks->semaphore);
}

ENTER(mutex_enter)
{
    pthread_mutex_lock(&guard_of(store)->mutex);
    return true;
}

void mutex_leave(void *store)
{
    pthread_mutex_unlock(&guard_of(store)->mutex);
}

const lock_kind mutex_lock = {mutex_enter, mutex_leave};

static ENTER(rw_enter)
{
    (intent == READING ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&guard_of(store)->rwlock);
    return true;
}

static void rw_leave(void *store)
{
    pthread_rwlock_unlock(&guard_of(store)->rwlock);
}

const lock_kind rw_lock = {rw_enter, rw_leave};

static ENTER(spin_enter)
{
    pthread_spin_lock(&guard_of(store)->spinlock);
    return true;
}

static void spin_leave(void *store)
{
    pthread_spin_unlock(&guard_of(store)->spinlock);
}

const lock_kind spin_lock = {spin_enter, spin_leave};

static ENTER(c11_enter)
{
    mtx_lock(&guard_of(store)->mtx);
    return true;
}

static void c11_leave(void *store)
{
    mtx_unlock(&guard_of(store)->mtx);
}

const lock_kind c11_lock = {c11_enter, c11_leave};

static ENTER(condition_enter)
{
    guard *locks = guard_of(store);
    pthread_mutex_lock(&locks->mutex);
    while (locks->busy)
        pthread_cond_wait(&locks->changed, &locks->mutex);
    locks->busy = true;
    pthread_mutex_unlock(&locks->mutex);
    return true;
}

void condition_leave(void *store)
{
    guard *locks = guard_of(store);
    pthread_mutex_lock(&locks->mutex);
    locks->busy = false;
    pthread_cond_signal(&locks->changed);
    pthread_mutex_unlock(&locks->mutex);
}

const lock_kind condition_lock = {condition_enter, condition_leave};

static ENTER(semaphore_enter)
{
    return TEMP_FAILURE_RETRY(sem_wait(&guard_of(store)->semaphore)) == 0;
}

static void semaphore_leave(void *store)
{
    sem_post(&guard_of(store)->semaphore);
}

const lock_kind semaphore_lock = {semaphore_enter, semaphore_leave};

static ENTER(handmade_enter)
{
    while (atomic_exchange(&guard_of(store)->busy, true))
        continue;
    return true;
}

void handmade_leave(void *store)
{
    atomic_store_explicit(&guard_of(store)->busy, false, memory_order_release);
}

const lock_kind handmade_lock = {handmade_enter, handmade_leave};

enum {
    FREE,
    HELD,
    AWAITED
};

static ENTER(futex_enter)
{
    atomic_int *word = &guard_of(store)->busy;
    if (!atomic_compare_exchange_strong(word, &(int){FREE}, HELD))
        while (atomic_exchange(word, AWAITED) != FREE)
            syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, AWAITED, NULL);
    return true;
}

static void futex_leave(void *store)
{
    atomic_int *word = &guard_of(store)->busy;
    if (atomic_exchange(word, FREE) == AWAITED)
        syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

const lock_kind futex_lock = {futex_enter, futex_leave};

static ENTER(walk_in)
{
    return true;
}

static void walk_out(void *store UNUSED)
{
}

const lock_kind no_lock = {walk_in, walk_out};
