/*
 * The command defines the lock functions itself, so a plug-in and every library that it uses call
 * these. Outside a race each goes straight to the C library's.
 */
#include "inject/background.h"
#include "inject/watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#if !CT_THREAD_SANITIZED

#define EXPORTED __attribute__((visibility("default")))

typedef struct real_function {
    const char *name;
    _Atomic(void *) address;
} real_function;

/* Other libraries' constructors take locks before ours has run. */
static void *address_of(real_function *real)
{
    void *address = atomic_load_explicit(&real->address, memory_order_relaxed);
    if (!address) {
        address = dlsym(RTLD_NEXT, real->name);
        atomic_store_explicit(&real->address, address, memory_order_relaxed);
    }
    return address;
}

#define REAL(function)                                                               \
    __extension__({                                                                  \
        static real_function real __attribute__((section("ct_real"))) = {#function}; \
        (__typeof__(&(function)))address_of(&real);                                  \
    })

/* Otherwise a new process's first call would be stepped through the dynamic linker. */
__attribute__((constructor)) static void find_real_functions(void)
{
    extern real_function first[] __asm__("__start_ct_real"), end[] __asm__("__stop_ct_real");
    for (real_function *real = first; real != end; real++)
        address_of(real);
}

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

#define TIMED_LOCK(function, type)                                 \
    EXPORTED int function(type lock, const struct timespec *until) \
    {                                                              \
        if (!ct_hooked)                                            \
            return REAL(function)(lock, until);                    \
        ct_hook_before_lock(#function, lock);                      \
        int result = REAL(function)(lock, until);                  \
        ct_hook_locked(result == 0);                               \
        return result;                                             \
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
UNLOCK(pthread_mutex_unlock, pthread_mutex_t *)

LOCK(pthread_rwlock_rdlock, pthread_rwlock_t *, pthread_rwlock_tryrdlock, result == EBUSY,
     ct_hook_blocked)
LOCK(pthread_rwlock_wrlock, pthread_rwlock_t *, pthread_rwlock_trywrlock, result == EBUSY,
     ct_hook_blocked)
TIMED_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_t *)
TIMED_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_t *)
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
