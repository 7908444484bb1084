/*
 * The command defines the lock functions itself, so a plug-in and every library that it uses call
 * these. Outside a race each goes straight to the C library's.
 */
#include "inject/background.h"
#include "inject/watch.h"
#include "supervisor/real_functions.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#if !CT_THREAD_SANITIZED

/* Tries first, so that a race learns at once that the caller has to wait. */
#define LOCK(function, type, attempt, was_busy, announce) \
    EXPORTED int function(type lock)                      \
    {                                                     \
        if (!ct_hooked)                                   \
            return REAL(function)(lock);                  \
        ct_hook_before_lock(#function, lock);             \
        int result = REAL(attempt)(lock);                 \
        if (was_busy) {                                   \
            announce(lock);                               \
            result = REAL(function)(lock);                \
        }                                                 \
        ct_hook_locked(result == 0);                      \
        return result;                                    \
    }                                                     \
    EXPORTED int attempt(type lock)                       \
    {                                                     \
        if (!ct_hooked)                                   \
            return REAL(attempt)(lock);                   \
        ct_hook_before_lock(#attempt, lock);              \
        int result = REAL(attempt)(lock);                 \
        ct_hook_locked(result == 0);                      \
        return result;                                    \
    }

#define LOCK_BY_DEADLINE(function, ...)       \
    if (!ct_hooked)                           \
        return REAL(function)(__VA_ARGS__);   \
    ct_hook_before_lock(#function, lock);     \
    int result = REAL(function)(__VA_ARGS__); \
    ct_hook_locked(result == 0);              \
    return result

#define TIMED_LOCK(function, type)                                              \
    EXPORTED int function(type lock, const struct timespec *until)              \
    {                                                                           \
        LOCK_BY_DEADLINE(function, lock, TRUE_DEADLINE(CLOCK_REALTIME, until)); \
    }

#define CLOCK_LOCK(function, type)                                                  \
    EXPORTED int function(type lock, clockid_t clock, const struct timespec *until) \
    {                                                                               \
        LOCK_BY_DEADLINE(function, lock, clock, TRUE_DEADLINE(clock, until));       \
    }

#define UNLOCK(function, type)                                                    \
    EXPORTED int function(type lock)                                              \
    {                                                                             \
        int result = REAL(function)(lock);                                        \
        if (ct_hooked)                                                            \
            ct_hook_after_unlock(#function, lock);                                \
        else if (atomic_load_explicit(&ct_background_trap, memory_order_relaxed)) \
            ct_hook_background();                                                 \
        return result;                                                            \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
LOCK(pthread_mutex_lock, pthread_mutex_t *, pthread_mutex_trylock, result == EBUSY, ct_hook_blocked)
TIMED_LOCK(pthread_mutex_timedlock, pthread_mutex_t *)
CLOCK_LOCK(pthread_mutex_clocklock, pthread_mutex_t *)
UNLOCK(pthread_mutex_unlock, pthread_mutex_t *)

LOCK(pthread_rwlock_rdlock, pthread_rwlock_t *, pthread_rwlock_tryrdlock, result == EBUSY,
     ct_hook_blocked)
LOCK(pthread_rwlock_wrlock, pthread_rwlock_t *, pthread_rwlock_trywrlock, result == EBUSY,
     ct_hook_blocked)
TIMED_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_t *)
TIMED_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_t *)
CLOCK_LOCK(pthread_rwlock_clockrdlock, pthread_rwlock_t *)
CLOCK_LOCK(pthread_rwlock_clockwrlock, pthread_rwlock_t *)
UNLOCK(pthread_rwlock_unlock, pthread_rwlock_t *)

LOCK(pthread_spin_lock, pthread_spinlock_t *, pthread_spin_trylock, result == EBUSY,
     ct_hook_blocked)
UNLOCK(pthread_spin_unlock, pthread_spinlock_t *)

LOCK(mtx_lock, mtx_t *, mtx_trylock, result == thrd_busy, ct_hook_blocked)
TIMED_LOCK(mtx_timedlock, mtx_t *)
UNLOCK(mtx_unlock, mtx_t *)

/* Whoever waits for a semaphore may be waiting for the store's own thread, and not for a rival. */
LOCK(sem_wait, sem_t *, sem_trywait, result != 0, (void))
UNLOCK(sem_post, sem_t *)

/* dlsym may find an ancient pthread_cond_wait, made for another layout. This has one version. */
static int wait_for_ever(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC,
                                  &(struct timespec){.tv_sec = INT32_MAX});
}

#define WAIT(function, condition_type, type, wait, unlock, relock) \
    EXPORTED int function(condition_type condition, type lock)     \
    {                                                              \
        if (!ct_hooked || !ct_hook_wakes_early())                  \
            return (wait)(condition, lock);                        \
        unlock(lock);                                              \
        return relock(lock);                                       \
    }

WAIT(pthread_cond_wait, pthread_cond_t *, pthread_mutex_t *, wait_for_ever, pthread_mutex_unlock,
     pthread_mutex_lock)
WAIT(cnd_wait, cnd_t *, mtx_t *, REAL(cnd_wait), mtx_unlock, mtx_lock)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
