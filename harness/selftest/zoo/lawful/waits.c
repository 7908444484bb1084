/* Lawful: a store that waits in every way with a deadline, on both clocks. */
#include "bases/plain.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

/* All are held, or empty, for as long as the waits take. */
typedef struct obstacles {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    mtx_t c11_mutex;
    sem_t semaphore;
    pthread_t holder;
} obstacles;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static struct timespec *shortly(clockid_t clock, struct timespec *end)
{
    clock_gettime(clock, end);
    end->tv_nsec += 100000;
    end->tv_sec += end->tv_nsec / 1000000000;
    end->tv_nsec %= 1000000000;
    return end;
}
#define SHORTLY(clock) shortly(clock, &(struct timespec){0})

static void wait_for_conditions(clockid_t clock)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_condattr_t attributes;
    pthread_cond_t condition;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, clock);
    pthread_cond_init(&condition, &attributes);
    pthread_mutex_lock(&mutex);
    require(pthread_cond_timedwait(&condition, &mutex, SHORTLY(clock)) != EINVAL);
    require(pthread_cond_clockwait(&condition, &mutex, clock, SHORTLY(clock)) != EINVAL);
    pthread_mutex_unlock(&mutex);
    pthread_cond_destroy(&condition);
}

static void wait_for_timers(clockid_t clock)
{
    uint64_t expirations;
    int fd = timerfd_create(clock, TFD_CLOEXEC);
    struct itimerspec setting = {.it_value = *SHORTLY(clock)};
    require(timerfd_settime(fd, TFD_TIMER_ABSTIME, &setting, NULL) == 0);
    require(read(fd, &expirations, sizeof expirations) > 0);
    close(fd);

    timer_t timer;
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN};
    event._sigev_un._tid = gettid();
    require(timer_create(clock, &event, &timer) == 0);
    setting.it_value = *SHORTLY(clock);
    require(timer_settime(timer, TIMER_ABSTIME, &setting, NULL) == 0);
    sigemptyset(&signals);
    sigaddset(&signals, SIGRTMIN);
    sigwaitinfo(&signals, NULL);
    timer_delete(timer);
}

static void wait_by(clockid_t clock, obstacles *held)
{
    require(pthread_mutex_clocklock(&held->mutex, clock, SHORTLY(clock)) == ETIMEDOUT);
    require(pthread_rwlock_clockrdlock(&held->rwlock, clock, SHORTLY(clock)) == ETIMEDOUT);
    require(pthread_rwlock_clockwrlock(&held->rwlock, clock, SHORTLY(clock)) == ETIMEDOUT);
    require(pthread_clockjoin_np(held->holder, NULL, clock, SHORTLY(clock)) == ETIMEDOUT);
    require(sem_clockwait(&held->semaphore, clock, SHORTLY(clock)) != 0);
    require(clock_nanosleep(clock, TIMER_ABSTIME, SHORTLY(clock), NULL) != EINVAL);
    int futex = 0;
    int operation =
        FUTEX_WAIT_BITSET_PRIVATE | (clock == CLOCK_REALTIME ? FUTEX_CLOCK_REALTIME : 0);
    syscall(SYS_futex, &futex, operation, 0, SHORTLY(clock), NULL, FUTEX_BITSET_MATCH_ANY);
    wait_for_conditions(clock);
    wait_for_timers(clock);
}

static void wait_for_a_c11_condition(void)
{
    mtx_t mutex;
    cnd_t condition;
    require(mtx_init(&mutex, mtx_plain) == thrd_success && cnd_init(&condition) == thrd_success);
    require(mtx_lock(&mutex) == thrd_success);
    require(cnd_timedwait(&condition, &mutex, SHORTLY(CLOCK_REALTIME)) != thrd_error);
    require(mtx_unlock(&mutex) == thrd_success);
    cnd_destroy(&condition);
}

static void *wait_in_every_way(void *argument)
{
    obstacles *held = argument;
    require(pthread_mutex_timedlock(&held->mutex, SHORTLY(CLOCK_REALTIME)) == ETIMEDOUT);
    require(pthread_rwlock_timedrdlock(&held->rwlock, SHORTLY(CLOCK_REALTIME)) == ETIMEDOUT);
    require(pthread_rwlock_timedwrlock(&held->rwlock, SHORTLY(CLOCK_REALTIME)) == ETIMEDOUT);
    require(mtx_timedlock(&held->c11_mutex, SHORTLY(CLOCK_REALTIME)) == thrd_timedout);
    require(pthread_timedjoin_np(held->holder, NULL, SHORTLY(CLOCK_REALTIME)) == ETIMEDOUT);
    require(sem_timedwait(&held->semaphore, SHORTLY(CLOCK_REALTIME)) != 0);
    wait_for_a_c11_condition();
    wait_by(CLOCK_REALTIME, held);
    wait_by(CLOCK_MONOTONIC, held);
    return NULL;
}

static void hold_while_another_waits(void)
{
    obstacles held = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_RWLOCK_INITIALIZER,
                      .holder = pthread_self()};
    pthread_t waiter;
    sem_init(&held.semaphore, 0, 0);
    require(mtx_init(&held.c11_mutex, mtx_timed) == thrd_success);
    require(mtx_lock(&held.c11_mutex) == thrd_success);
    pthread_mutex_lock(&held.mutex);
    pthread_rwlock_wrlock(&held.rwlock);
    require(pthread_create(&waiter, NULL, wait_in_every_way, &held) == 0);
    pthread_join(waiter, NULL);
    pthread_rwlock_unlock(&held.rwlock);
    pthread_mutex_unlock(&held.mutex);
    require(mtx_unlock(&held.c11_mutex) == thrd_success);
}

/* Only once for each process and day of its clock, since it takes milliseconds. */
static AROUND(wait_on_a_new_day)
{
    static _Atomic cache_time latest;
    cache_time today = real_time() / DAY;
    if (atomic_exchange(&latest, today) != today)
        hold_while_another_waits();
    return proceed(r);
}
LAWFUL("waits-in-every-way", .around = wait_on_a_new_day);
