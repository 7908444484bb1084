#include "inject/faults.h"

#include "base/base.h"
#include "base/proc.h"
#include "inject/lender.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    REPLY_WAIT_MS = 2000
};

static bool answer(const ct_syscall *call, ssize_t result)
{
    ct_syscall_return(call, result < 0 ? -errno : result);
    return true;
}

static bool refuse(const ct_syscall *call, int error)
{
    ct_syscall_return(call, -error);
    return true;
}

/* How much of a write lands on what the file already has, and where in the file it begins. */
static size_t overwritten(const ct_syscall *call, int fd, size_t size, off_t *offset)
{
    struct stat status = {0};
    fstat(fd, &status);
    *offset = call->positioned ? (off_t)call->request.data.args[3] : lseek(fd, 0, SEEK_CUR);
    if (fcntl(fd, F_GETFL) & O_APPEND)
        *offset = status.st_size;
    return (size_t)CT_MIN(CT_MAX(status.st_size - *offset, 0), (off_t)size);
}

/*
 * A write within one page of a file is never cut, and a store may count on that. One that makes
 * the file longer may be cut anywhere in the new part, by a quota or a limit on size.
 */
static bool cut_file_write(const ct_syscall *call, int fd, ct_action fault, bool disk_is_full)
{
    size_t size = 0;
    uint8_t *bytes = ct_syscall_payload(call, &size);
    off_t offset = 0;
    size_t old = overwritten(call, fd, size, &offset);
    size_t to_page_end = PAGE - (size_t)offset % PAGE;
    size_t done = to_page_end < size ? to_page_end + (size - to_page_end) / 2 / PAGE * PAGE : size;
    if (fault != CT_TEAR && old < size)
        done = old + (size - old) / 2;

    bool applies = bytes && done < size && (fault != CT_FAULT_ENOSPC || old < size);
    if (applies && fault == CT_FAULT_ENOSPC && (disk_is_full || done == 0)) {
        refuse(call, ENOSPC);
    } else if ((applies = applies && done > 0)) {
        ssize_t result =
            call->positioned ? pwrite(fd, bytes, done, offset) : write(fd, bytes, done);
        if (fault != CT_TEAR)
            answer(call, result);
    }
    free(bytes);
    return applies;
}

static bool cut_file_read(const ct_syscall *call, int fd)
{
    const __u64 *args = call->request.data.args;
    off_t offset = 0;
    size_t half = call->buffers == CT_ONE_BUFFER ? overwritten(call, fd, args[2], &offset) / 2 : 0;
    uint8_t *bytes = ct_alloc(half, 1);
    bool cut = half > 0 && pread(fd, bytes, half, offset) == (ssize_t)half &&
               ct_syscall_poke(call, args[1], bytes, half);
    if (cut && !call->positioned)
        lseek(fd, (off_t)half, SEEK_CUR);
    free(bytes);
    return cut && answer(call, (ssize_t)half);
}

static bool cut_file(const ct_syscall *call, int fd, ct_action fault, bool disk_is_full)
{
    return call->io == CT_IO_FILE_READ ? cut_file_read(call, fd)
                                       : cut_file_write(call, fd, fault, disk_is_full);
}

static bool cut_send(const ct_syscall *call, int socket)
{
    size_t size = 0;
    uint8_t *bytes = ct_syscall_payload(call, &size);
    ssize_t sent =
        bytes && size > 1 ? send(socket, bytes, size / 2, MSG_NOSIGNAL | MSG_DONTWAIT) : 0;
    free(bytes);
    return sent > 0 && answer(call, sent);
}

static ino_t inode_of(int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    return status.st_ino;
}

static bool hold(const ct_syscall *call, int socket, ct_held *held)
{
    size_t size = 0;
    bool other_socket = held->active && held->inode != inode_of(socket);
    uint8_t *bytes = other_socket ? NULL : ct_syscall_payload(call, &size);
    if (!bytes)
        return false;
    if (!held->active)
        *held = (ct_held){true, fcntl(socket, F_DUPFD_CLOEXEC, 0), inode_of(socket), NULL, 0};
    held->bytes = ct_resize(held->bytes, held->size + sizeof size + size, 1);
    memcpy(mempcpy(held->bytes + held->size, &size, sizeof size), bytes, size);
    held->size += sizeof size + size;
    free(bytes);
    return answer(call, (ssize_t)size);
}

static bool wait_for(int socket, short event)
{
    return poll(&(struct pollfd){socket, event, 0}, 1, REPLY_WAIT_MS) > 0;
}

static bool send_whole(int socket, const uint8_t *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t sent = 0; done < size && sent >= 0 && wait_for(socket, POLLOUT);) {
        sent = send(socket, bytes + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        done += (size_t)CT_MAX(sent, 0);
    }
    return done == size;
}

void ct_held_deliver(ct_held *held)
{
    if (!held->active)
        return;
    bool is_sent = true;
    for (size_t at = 0, size; is_sent && at < held->size; at += sizeof size + size) {
        memcpy(&size, held->bytes + at, sizeof size);
        is_sent = send_whole(held->socket, held->bytes + at + sizeof size, size);
    }
    if (is_sent)
        poll(&(struct pollfd){held->socket, POLLIN, 0}, 1, 100);
    close(held->socket);
    free(held->bytes);
    *held = (ct_held){0};
}

typedef struct reply_job {
    ct_syscall call;
    int socket;
    ct_action fault;
} reply_job;

static bool spoil_reply(const reply_job *job)
{
    const __u64 *args = job->call.request.data.args;
    uint8_t bytes[PAGE];
    if (!wait_for(job->socket, POLLIN))
        return false;
    if (job->fault == CT_FAULT_LOST_REPLY) {
        shutdown(job->socket, SHUT_RDWR);
        while (recv(job->socket, bytes, sizeof bytes, MSG_DONTWAIT) > 0)
            continue;
        return refuse(&job->call, ECONNRESET);
    }
    ssize_t half =
        recv(job->socket, bytes, CT_MIN(sizeof bytes, args[2]), MSG_PEEK | MSG_DONTWAIT) / 2;
    return half > 0 && ct_syscall_poke(&job->call, args[1], bytes, (size_t)half) &&
           answer(&job->call, recv(job->socket, bytes, (size_t)half, MSG_DONTWAIT));
}

static void *run_reply_job(void *argument)
{
    reply_job *job = argument;
    if (!spoil_reply(job))
        ct_syscall_continue(&job->call);
    close(job->socket);
    close(job->call.listener);
    free(job);
    return NULL;
}

/* On a thread of its own: the server may be under the same interceptor, and need it in order to
 * reply. */
static bool await_reply(const ct_syscall *call, int socket, ct_action fault)
{
    uint64_t flags = call->request.data.nr == SYS_recvfrom ? call->request.data.args[3] : 0;
    if (fault == CT_FAULT_SHORT &&
        (call->buffers != CT_ONE_BUFFER || flags & (MSG_WAITALL | MSG_PEEK)))
        return false;
    reply_job *job = ct_alloc(1, sizeof *job);
    *job = (reply_job){*call, fcntl(socket, F_DUPFD_CLOEXEC, 0), fault};
    job->call.listener = fcntl(call->listener, F_DUPFD_CLOEXEC, 0);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_reply_job, job) == 0)
        pthread_detach(thread);
    else
        run_reply_job(job);
    return true;
}

static bool is_stream(int socket)
{
    int type = 0;
    getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return type == SOCK_STREAM;
}

static bool spoil_socket(const ct_syscall *call, int socket, ct_action fault, ct_held *held)
{
    if (fault == CT_FAULT_STALL) /* a message can be late, though never short */
        return hold(call, socket, held);
    if (!is_stream(socket))
        return false;
    if (call->io == CT_IO_RECEIVE)
        return await_reply(call, socket, fault);
    if (fault == CT_FAULT_RESET)
        return shutdown(socket, SHUT_RDWR) == 0 && refuse(call, ECONNRESET);
    return cut_send(call, socket);
}

typedef struct file_job {
    const ct_syscall *call;
    ct_action fault;
    bool disk_is_full;
    bool answered;
} file_job;

static void close_all_but(unsigned one, unsigned other)
{
    unsigned low = CT_MIN(one, other);
    unsigned high = CT_MAX(one, other);
    close_range(STDERR_FILENO + 1, low - 1, 0);
    close_range(low + 1, high - 1, 0);
}

/* Through a file that is opened anew, only what need not move the caller's offset can be done. */
static bool cut_reopened_file(const file_job *job)
{
    const ct_syscall *call = job->call;
    bool needs_offset = !call->positioned && job->fault != CT_TEAR;
    if (needs_offset && job->fault != CT_FAULT_ENOSPC)
        return false;
    int fd = ct_syscall_reopen(call);
    bool answered = fd >= 0 && cut_file(call, fd, job->fault, job->disk_is_full || needs_offset);
    close(fd);
    return answered;
}

/* With a table of descriptors of its own: a close in ours would drop this process's fcntl locks. */
static void *cut_file_call(void *argument)
{
    file_job *job = argument;
    const ct_syscall *call = job->call;
    unsigned listener = (unsigned)call->listener;
    unsigned source = ct_syscall_is_local(call) ? (unsigned)call->request.data.args[0]
                      : call->lender >= 0       ? (unsigned)call->lender
                                                : listener;
    if (close_range(CT_MAX(listener, source) + 1, ~0U, CLOSE_RANGE_UNSHARE) != 0)
        return NULL;
    close_all_but(listener, source);
    int fd = ct_syscall_borrow(call);
    job->answered =
        fd >= 0 ? cut_file(call, fd, job->fault, job->disk_is_full) : cut_reopened_file(job);
    /* Now, since the thread's table outlives the join, and would keep the file's flock. */
    close_range(STDERR_FILENO + 1, ~0U, 0);
    return NULL;
}

static bool spoil(const ct_syscall *call, ct_action fault, bool again, ct_held *held)
{
    if (!(ct_actions[fault].fits & 1U << call->io))
        return false;
    if (ct_actions[fault].error)
        return refuse(call, ct_actions[fault].error);
    if (!call->on_socket) {
        file_job job = {call, fault, again};
        pthread_t thread;
        return pthread_create(&thread, NULL, cut_file_call, &job) == 0 &&
               pthread_join(thread, NULL) == 0 && job.answered;
    }
    int socket = ct_syscall_borrow(call);
    bool answered = socket >= 0 && spoil_socket(call, socket, fault, held);
    close(socket);
    return answered;
}

static bool is_refusal(long result)
{
    return result < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS);
}

static bool forbids_borrowing(const ct_syscall *call)
{
    return !ct_syscall_is_local(call) && call->lender < 0 &&
           ct_getfd_is_forbidden((pid_t)ct_proc_status((pid_t)call->request.pid, "Tgid"));
}

static ct_forbidden what_is_forbidden(const ct_syscall *call)
{
    char byte;
    if (!ct_syscall_peek(call, call->request.data.instruction_pointer, &byte, 1) && is_refusal(-1))
        return CT_NO_PEEKING;
    if (!call->on_socket && is_refusal(close_range(~0U, ~0U, 0)))
        return CT_NO_CLOSE_RANGE;
    return forbids_borrowing(call) ? CT_NO_BORROWING : CT_ALL_ALLOWED;
}

const char *ct_fault_obstacle(ct_forbidden forbidden)
{
    switch (forbidden) {
    case CT_NO_PEEKING:
        return "process_vm_readv is forbidden here, so no call is cut short, torn or delayed";
    case CT_NO_CLOSE_RANGE:
        return "close_range is forbidden here, so no file call is cut short, torn or given a full "
               "disk";
    case CT_NO_BORROWING:
        return "pidfd_getfd is forbidden here: short counts, resets, lost replies and delays may "
               "not reach another process";
    default:
        return NULL;
    }
}

bool ct_fault_inject(const ct_syscall *call, ct_action fault, ct_held *held,
                     _Atomic uint32_t *forbidden)
{
    if (spoil(call, fault, false, held))
        return true;
    atomic_store(forbidden, what_is_forbidden(call));
    ct_syscall_continue(call);
    return false;
}

void ct_fault_follow(const ct_syscall *call, ct_action fault, ct_held *held)
{
    bool lasts = fault == CT_FAULT_ENOSPC || (fault == CT_FAULT_STALL && held->active);
    if (!lasts || !spoil(call, fault, true, held))
        ct_syscall_continue(call);
}
