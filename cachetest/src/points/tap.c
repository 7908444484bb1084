#include "points/tap.h"

#include "base/proc.h"
#include "crew/futex.h"
#include "points/faults.h"
#include "points/watch.h"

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

struct ct_tap {
    _Atomic uint32_t listener; /* a futex */
    bool remote;
    _Atomic pid_t thread;
    _Atomic int users;
    pthread_mutex_t lock; /* guards the rest */
    ct_mailbox *mailbox;
    ct_held held;
};

static void release(ct_tap *tap)
{
    if (atomic_fetch_sub(&tap->users, 1) > 1)
        return;
    pthread_mutex_destroy(&tap->lock);
    free(tap);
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
static bool made_for_the_call(const ct_tap *tap, const ct_syscall *call)
{
    if (!call->on_socket)
        return true;
    if (tap->remote)
        return call->io != CT_IO_WAIT && !talks_to_itself(call);
    return (pid_t)call->request.pid == atomic_load(&tap->mailbox->thread_id);
}

static void stop_at(ct_tap *tap, const ct_syscall *call, ct_fault fault)
{
    if (fault != CT_NO_FAULT && !ct_fault_inject(call, fault, &tap->held)) {
        atomic_store(&tap->mailbox->stopped, false);
    } else if (fault == CT_NO_FAULT || fault == CT_FAULT_TORN) {
        ct_pause(tap->mailbox);
        ct_syscall_continue(call);
    }
}

static void handle(ct_tap *tap, ct_syscall *call)
{
    ct_mailbox *mailbox = tap->mailbox;
    uint32_t mode = mailbox ? atomic_load(&mailbox->watching) : CT_UNWATCHED;
    if (mode == CT_SHAKE)
        ct_shake();
    if ((mode != CT_WATCH_POINTS && mode != CT_WATCH_SYSCALLS) || !ct_syscall_classify(call) ||
        !made_for_the_call(tap, call)) {
        ct_syscall_continue(call);
        return;
    }
    ct_point point = {.kind = CT_BEFORE_SYSCALL, .io = call->io, .acquires = call->acquires};
    CT_FORMAT(point.name, "%s", call->name);
    if (ct_reach(mailbox, point))
        stop_at(tap, call, mailbox->order.plan.fault);
    else if (atomic_load(&mailbox->stopped))
        ct_fault_follow(call, mailbox->order.plan.fault, &tap->held);
    else
        ct_syscall_continue(call);
}

static void *listen_to_calls(void *argument)
{
    ct_tap *tap = argument;
    atomic_store(&tap->thread, gettid());
    while (atomic_load(&tap->listener) == NO_LISTENER_YET)
        ct_futex_wait(&tap->listener, NO_LISTENER_YET, 0);
    struct pollfd listener = {(int)atomic_load(&tap->listener), POLLIN, 0};

    /* The listener hangs up when the last thread under its filter has ended. */
    while (listener.fd >= 0 && (poll(&listener, 1, -1) < 0 || listener.revents & POLLIN)) {
        ct_syscall call = {.listener = listener.fd};
        if (!(listener.revents & POLLIN) ||
            ioctl(listener.fd, SECCOMP_IOCTL_NOTIF_RECV, &call.request) != 0)
            continue;
        pthread_mutex_lock(&tap->lock);
        handle(tap, &call);
        pthread_mutex_unlock(&tap->lock);
    }
    if (listener.fd >= 0)
        close(listener.fd);
    release(tap);
    return NULL;
}

ct_tap *ct_tap_install(ct_mailbox *mailbox, bool remote, const char **obstacle)
{
    if (CT_THREAD_SANITIZED) {
        *obstacle = "ThreadSanitizer cannot see the order that a tap imposes";
        return NULL;
    }
    ct_tap *tap = ct_alloc(1, sizeof *tap);
    *tap = (ct_tap){NO_LISTENER_YET, remote, 0, 2, PTHREAD_MUTEX_INITIALIZER, mailbox, {0}};

    /* First, so that the listening thread is not under the filter itself. */
    pthread_t thread;
    if (pthread_create(&thread, NULL, listen_to_calls, tap) != 0) {
        free(tap);
        *obstacle = "another thread could not be started";
        return NULL;
    }
    pthread_detach(thread);
    int listener = ct_syscalls_listen();
    ct_futex_set(&tap->listener, (uint32_t)listener);
    if (listener >= 0)
        return tap;
    release(tap);
    *obstacle = "seccomp user notification is not to be had, as under valgrind or gVisor";
    return NULL;
}

bool ct_tap_busy(const ct_tap *tap)
{
    pid_t thread = atomic_load(&tap->thread);
    return !thread || !ct_thread_asleep(thread);
}

void ct_tap_deliver(ct_tap *tap)
{
    pthread_mutex_lock(&tap->lock);
    ct_held held = tap->held;
    tap->held = (ct_held){0};
    pthread_mutex_unlock(&tap->lock);
    ct_held_deliver(&held);
}

void ct_tap_leave(ct_tap *tap)
{
    ct_tap_deliver(tap);
    pthread_mutex_lock(&tap->lock);
    tap->mailbox = NULL;
    pthread_mutex_unlock(&tap->lock);
    release(tap);
}
