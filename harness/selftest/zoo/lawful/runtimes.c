/* Lawful: stores that use signals, timers, fibers, robust mutexes and processes of their own. */
#include "bases/plain.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

static void ignore_signal(int number UNUSED)
{
}

static START(start_ticking)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    return CACHE_OK;
}
LAWFUL("ticks-by-a-signal", .start = start_ticking);

static _Thread_local struct {
    request *request;
    cache_result result;
} fiber_job;

static void run_fiber(void)
{
    fiber_job.result = proceed(fiber_job.request);
}

static AROUND(call_on_a_fiber)
{
    _Alignas(16) char stack[64 * 1024];
    ucontext_t caller;
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &caller;
    makecontext(&fiber, run_fiber, 0);
    fiber_job.request = r;
    swapcontext(&caller, &fiber);
    return fiber_job.result;
}
LAWFUL("calls-on-fibers", .around = call_on_a_fiber);

static START(make_a_robust_mutex)
{
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(state_of(store), &robust);
    return CACHE_OK;
}

static ENTER(lock_robustly)
{
    if (pthread_mutex_lock(state_of(store)) == EOWNERDEAD)
        pthread_mutex_consistent(state_of(store));
    return true;
}

static void unlock_robustly(void *store)
{
    pthread_mutex_unlock(state_of(store));
}
LAWFUL("robust-mutex", .start = make_a_robust_mutex, .state_size = sizeof(pthread_mutex_t),
       .lock = &(const lock_kind){lock_robustly, unlock_robustly});

/* A handle's first set is noted in a log that nothing reads, so the helper may fail. */
static AROUND(log_from_a_helper)
{
    atomic_bool *noted = state_of(r->store);
    if (r->method != DO_SET || atomic_exchange(noted, true))
        return proceed(r);
    char log[4096];
    snprintf(log, sizeof log, "%s/audit", handle_of(r->store)->dir);
    pid_t helper = fork();
    if (helper == 0)
        _exit(write(open(log, O_WRONLY | O_CREAT, 0600), "set\n", 4) < 0);
    while (helper > 0 && waitpid(helper, NULL, 0) < 0 && errno == EINTR)
        continue;
    return proceed(r);
}
LAWFUL("logs-from-a-helper-process", .around = log_from_a_helper,
       .state_size = sizeof(atomic_bool));
