/*
 * Waits with a deadline, under a moved clock. libfaketime leaves most such deadlines as they are,
 * and shifts some that are on a monotonic clock, so that a wait of a millisecond takes years.
 * Timed locks are in lock_hooks.c. pthread_cond_timedwait is left to libfaketime, which knows the
 * clock of each condition.
 *
 * The waits that Rust makes also say when they end, so that a store's own thread can be stepped.
 */
#include "base/base.h"
#include "inject/background.h"
#include "supervisor/real_functions.h"

#include <linux/futex.h>
#include <mqueue.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <unistd.h>

#if !CT_SANITIZED /* which never runs under libfaketime */

typedef const struct timespec *deadline;
typedef int clock_reader(clockid_t clock, struct timespec *time);

static clock_reader *read_steady_clock;
static __typeof__(&timer_settime) set_timer;

__attribute__((constructor(102))) static void find_clocks(void)
{
    *(void **)&read_steady_clock =
        clock_is_moved() ? libc_function("clock_gettime") : dlsym(RTLD_NEXT, "clock_gettime");
    /* RTLD_NEXT may find an ancient one, made for another timer_t. */
    *(void **)&set_timer = libc_function("timer_settime");
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* An allocator such as jemalloc reads a steady clock, and libfaketime would call it back. */
EXPORTED int clock_gettime(clockid_t clock, struct timespec *time)
{
    static real_function next = {"clock_gettime"};
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI)
        return (__extension__(clock_reader *) address_of(&next))(clock, time);
    return read_steady_clock ? read_steady_clock(clock, time)
                             : (int)syscall(SYS_clock_gettime, clock, time);
}

/* jemalloc makes a plain condition as it starts, and libfaketime would allocate to look at it. */
EXPORTED int pthread_cond_init(pthread_cond_t *condition, const pthread_condattr_t *attributes)
{
    static real_function next = {"pthread_cond_init"};
    if (!attributes) {
        memset(condition, 0, sizeof(pthread_cond_t)); /* as PTHREAD_COND_INITIALIZER is */
        return 0;
    }
    if (!next.address) /* dlsym may find an ancient one, on processors that have two */
        next.address = dlvsym(RTLD_NEXT, next.name, "GLIBC_2.3.2");
    return (__extension__(__typeof__(&pthread_cond_init)) address_of(&next))(condition, attributes);
}

EXPORTED int cnd_timedwait(cnd_t *condition, mtx_t *lock, deadline until)
{
    return REAL(cnd_timedwait)(condition, lock, TRUE_DEADLINE(CLOCK_REALTIME, until));
}

EXPORTED int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock,
                                    clockid_t clock, deadline until)
{
    return REAL(pthread_cond_clockwait)(condition, lock, clock, TRUE_DEADLINE(clock, until));
}

EXPORTED int sem_timedwait(sem_t *semaphore, deadline until)
{
    return REAL(sem_timedwait)(semaphore, TRUE_DEADLINE(CLOCK_REALTIME, until));
}

EXPORTED int sem_clockwait(sem_t *semaphore, clockid_t clock, deadline until)
{
    return REAL(sem_clockwait)(semaphore, clock, TRUE_DEADLINE(clock, until));
}

EXPORTED int pthread_timedjoin_np(pthread_t thread, void **result, deadline until)
{
    return REAL(pthread_timedjoin_np)(thread, result, TRUE_DEADLINE(CLOCK_REALTIME, until));
}

EXPORTED int pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock, deadline until)
{
    return REAL(pthread_clockjoin_np)(thread, result, clock, TRUE_DEADLINE(clock, until));
}

EXPORTED int mq_timedsend(mqd_t queue, const char *message, size_t size, unsigned priority,
                          deadline until)
{
    return REAL(mq_timedsend)(queue, message, size, priority, TRUE_DEADLINE(CLOCK_REALTIME, until));
}

EXPORTED ssize_t mq_timedreceive(mqd_t queue, char *message, size_t size, unsigned *priority,
                                 deadline until)
{
    return REAL(mq_timedreceive)(queue, message, size, priority,
                                 TRUE_DEADLINE(CLOCK_REALTIME, until));
}

EXPORTED int clock_nanosleep(clockid_t clock, int flags, deadline until, struct timespec *left)
{
    int result = REAL(clock_nanosleep)(
        clock, flags, flags & TIMER_ABSTIME ? TRUE_DEADLINE(clock, until) : until, left);
    ct_hook_waking(__builtin_return_address(0));
    return result;
}

EXPORTED int nanosleep(const struct timespec *length, struct timespec *left)
{
    int result = REAL(nanosleep)(length, left);
    ct_hook_waking(__builtin_return_address(0));
    return result;
}

/* A timer does not tell its clock. Steady ones count from boot, so the nearer clock is meant. */
static const struct itimerspec *true_setting(bool absolute, const struct itimerspec *setting,
                                             struct itimerspec *room)
{
    if (!clock_is_moved() || !absolute || !setting)
        return setting;
    time_t end = setting->it_value.tv_sec;
    if (end <= time(NULL) / 2 + ct_elapsed_us() / 2000000)
        return setting;
    *room = (struct itimerspec){setting->it_interval,
                                *TRUE_DEADLINE(CLOCK_REALTIME, &setting->it_value)};
    return room;
}

EXPORTED int timer_settime(timer_t timer, int flags, const struct itimerspec *setting,
                           struct itimerspec *old)
{
    struct itimerspec room;
    return set_timer(timer, flags, true_setting(flags & TIMER_ABSTIME, setting, &room), old);
}

EXPORTED int timerfd_settime(int timer, int flags, const struct itimerspec *setting,
                             struct itimerspec *old)
{
    struct itimerspec room;
    return REAL(timerfd_settime)(timer, flags,
                                 true_setting(flags & TFD_TIMER_ABSTIME, setting, &room), old);
}

/* C++ waits for a future or a semaphore on a bare futex. */
EXPORTED long syscall(long number, ...)
{
    void *args[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < CT_COUNT(args); i++)
        args[i] = va_arg(list, void *);
    va_end(list);

    struct timespec room;
    const void *fourth = args[3];
    if (number == SYS_futex && ((int)(intptr_t)args[1] & ~FUTEX_PRIVATE_FLAG) ==
                                   (FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME))
        fourth = true_deadline(CLOCK_REALTIME, fourth, &room);
    long result = REAL(syscall)(number, args[0], args[1], args[2], fourth, args[4], args[5]);
    ct_hook_waking(__builtin_return_address(0));
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
