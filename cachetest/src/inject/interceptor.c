#include "inject/interceptor.h"

#include "base/futex.h"
#include "base/proc.h"
#include "inject/faults.h"
#include "inject/lender.h"
#include "inject/recorder.h"
#include "inject/stack.h"
#include "inject/watch.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum {
    NO_LISTENER_YET = UINT32_MAX - 1
};

enum {
    RESTART_AFTER_SIGNAL = 513 /* the kernel's ERESTARTNOINTR */
};

struct ct_interceptor {
    _Atomic uint32_t listener; /* a futex */
    bool out_of_process;
    _Atomic pid_t thread;
    _Atomic int users;
    pthread_mutex_t lock; /* guards the rest */
    ct_mailbox *mailbox;
    ct_held held;
    int lender;
    bool awaits_stack;
};

static void release(ct_interceptor *interceptor)
{
    if (atomic_fetch_sub(&interceptor->users, 1) > 1)
        return;
    if (interceptor->lender >= 0)
        close(interceptor->lender);
    pthread_mutex_destroy(&interceptor->lock);
    free(interceptor);
}

/* As an event loop does to wake itself, through a pair of sockets that never fails. */
static bool talks_to_itself(const ct_syscall *call)
{
    struct ucred peer = {0};
    int socket = ct_syscall_borrow(call);
    if (socket < 0)
        return false;
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    close(socket);
    return peer.pid == ct_proc_status((pid_t)call->request.pid, "Tgid");
}

/* A plug-in may run a server of its own, whose side of a connection is not the store's. */
static bool made_for_the_call(const ct_interceptor *interceptor, const ct_syscall *call)
{
    if (!call->on_socket)
        return true;
    if (interceptor->out_of_process)
        return call->io != CT_IO_WAIT && call->io != CT_IO_SLEEP && !talks_to_itself(call);
    return (pid_t)call->request.pid == atomic_load(&interceptor->mailbox->thread_id);
}

/*
 * A thread cannot look at its stack while it waits here, and /proc does not give the registers to
 * do it from outside. So it is sent back to take a signal, and then makes the same call again.
 */
static bool send_back_for_stack(ct_interceptor *interceptor, const ct_syscall *call)
{
    ct_mailbox *mailbox = interceptor->mailbox;
    if (interceptor->awaits_stack)
        ct_take_back_stack(mailbox->place.frames);
    interceptor->awaits_stack = !interceptor->awaits_stack && mailbox->locates &&
                                !interceptor->out_of_process &&
                                ct_ask_for_stack((pid_t)call->request.pid);
    if (!interceptor->awaits_stack)
        return false;
    atomic_store(&mailbox->stopped, false);
    atomic_fetch_sub(&mailbox->reached, 1);
    ct_syscall_return(call, -RESTART_AFTER_SIGNAL);
    return true;
}

static void inject(ct_interceptor *interceptor, const ct_syscall *call, ct_action action)
{
    if (send_back_for_stack(interceptor, call))
        return;
    CT_FORMAT(interceptor->mailbox->place.file, "%s", call->file);
    if (ct_actions[action].fits &&
        !ct_fault_inject(call, action, &interceptor->held, &interceptor->mailbox->forbidden)) {
        atomic_store(&interceptor->mailbox->stopped, false);
    } else if (ct_actions[action].effect != CT_FAILS_IT) {
        ct_pause(interceptor->mailbox);
        ct_syscall_continue(call);
    }
}

/* Shorter sleeps would take longer to skip than they add up to. */
static bool skips_sleep(ct_mailbox *mailbox, const ct_syscall *call)
{
    const __u64 *args = call->request.data.args;
    struct timespec length;
    if (call->io != CT_IO_SLEEP || !atomic_load(&mailbox->watching) ||
        !mailbox->batch.sleepless_ms || (pid_t)call->request.pid != mailbox->thread_id ||
        args[1] & TIMER_ABSTIME || !ct_syscall_peek(call, args[2], &length, sizeof length))
        return false;
    int64_t ms = CT_MIN(length.tv_sec, CT_HOUR) * CT_SECOND + length.tv_nsec / 1000000;
    int64_t rounded_up = ms + (length.tv_nsec % 1000000 > 0);
    if (ms < 1 || rounded_up > mailbox->batch.sleepless_ms)
        return false;
    mailbox->batch.sleepless_ms -= (int32_t)rounded_up;
    ct_syscall_return(call, 0);
    return true;
}

static void handle(ct_interceptor *interceptor, ct_syscall *call)
{
    ct_mailbox *mailbox = interceptor->mailbox;
    if (mailbox && atomic_load(&mailbox->watching) == CT_SHAKE)
        ct_shake();
    ct_syscall_identify(call);
    if (mailbox && skips_sleep(mailbox, call))
        return;
    bool is_recorded = mailbox && mailbox->is_recorded;
    if (!mailbox || !ct_awaits_syscall(mailbox, ct_syscall_name(call)) ||
        !ct_syscall_classify(call) || !made_for_the_call(interceptor, call)) {
        if (is_recorded)
            ct_record_syscall(call, CT_NO_ACTION);
        ct_syscall_continue(call);
        return;
    }
    if (interceptor->lender >= 0 && tgkill(mailbox->thread_id, (pid_t)call->request.pid, 0) == 0)
        call->lender = interceptor->lender;
    ct_point point = {.kind = CT_BEFORE_SYSCALL, .io = call->io, .acquires = call->acquires};
    CT_FORMAT(point.name, "%s", ct_syscall_name(call));
    point.syncs = is_recorded && ct_syscall_syncs(call);
    bool is_reached = ct_reach(mailbox, point);
    if (is_recorded)
        ct_record_syscall(call, is_reached ? mailbox->batch.injection.action : CT_NO_ACTION);
    if (is_reached)
        inject(interceptor, call, mailbox->batch.injection.action);
    else if (atomic_load(&mailbox->stopped))
        ct_fault_follow(call, mailbox->batch.injection.action, &interceptor->held);
    else
        ct_syscall_continue(call);
}

static void *listen_to_calls(void *argument)
{
    ct_interceptor *interceptor = argument;
    atomic_store(&interceptor->thread, gettid());
    while (atomic_load(&interceptor->listener) == NO_LISTENER_YET)
        ct_futex_wait(&interceptor->listener, NO_LISTENER_YET, 0);
    struct pollfd listener = {(int)atomic_load(&interceptor->listener), POLLIN, 0};

    /* The listener hangs up when the last thread under its filter has ended. */
    while (listener.fd >= 0 && (poll(&listener, 1, -1) < 0 || listener.revents & POLLIN)) {
        ct_syscall call = {.listener = listener.fd, .lender = -1};
        if (!(listener.revents & POLLIN) ||
            ioctl(listener.fd, SECCOMP_IOCTL_NOTIF_RECV, &call.request) != 0)
            continue;
        pthread_mutex_lock(&interceptor->lock);
        handle(interceptor, &call);
        pthread_mutex_unlock(&interceptor->lock);
    }
    if (listener.fd >= 0)
        close(listener.fd);
    release(interceptor);
    return NULL;
}

ct_interceptor *ct_interceptor_install(ct_mailbox *mailbox, bool out_of_process,
                                       const char **obstacle)
{
    if (CT_THREAD_SANITIZED) {
        *obstacle = "ThreadSanitizer cannot see the order that seccomp imposes";
        return NULL;
    }
    ct_interceptor *interceptor = ct_alloc(1, sizeof *interceptor);
    *interceptor = (ct_interceptor){NO_LISTENER_YET,           out_of_process, 0,   2,
                                    PTHREAD_MUTEX_INITIALIZER, mailbox,        {0}, -1};

    /* First, so that the listening thread is not under the filter itself. */
    pthread_t thread;
    if (pthread_create(&thread, NULL, listen_to_calls, interceptor) != 0) {
        free(interceptor);
        *obstacle = CT_NO_THREAD;
        return NULL;
    }
    pthread_setname_np(thread, CT_HELPER_NAME);
    pthread_detach(thread);
    int listener = ct_syscalls_listen();
    ct_futex_set(&interceptor->listener, (uint32_t)listener);
    if (listener >= 0)
        return interceptor;
    release(interceptor);
    *obstacle = "seccomp user notification is not to be had, as under valgrind or gVisor";
    return NULL;
}

int ct_interceptor_ask_for_lender(ct_interceptor *interceptor)
{
    int ends[2];
    if (interceptor->out_of_process || !ct_getfd_is_forbidden(getpid()) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return 0;
    pthread_mutex_lock(&interceptor->lock);
    interceptor->lender = ends[0];
    pthread_mutex_unlock(&interceptor->lock);
    return ends[1];
}

bool ct_interceptor_busy(const ct_interceptor *interceptor)
{
    pid_t thread = atomic_load(&interceptor->thread);
    return !thread || !ct_thread_asleep(thread);
}

void ct_interceptor_deliver(ct_interceptor *interceptor)
{
    pthread_mutex_lock(&interceptor->lock);
    ct_held held = interceptor->held;
    interceptor->held = (ct_held){0};
    pthread_mutex_unlock(&interceptor->lock);
    ct_held_deliver(&held);
}

void ct_interceptor_leave(ct_interceptor *interceptor)
{
    ct_interceptor_deliver(interceptor);
    pthread_mutex_lock(&interceptor->lock);
    interceptor->mailbox = NULL;
    pthread_mutex_unlock(&interceptor->lock);
    release(interceptor);
}
