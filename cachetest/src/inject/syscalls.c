#include "inject/syscalls.h"

#include "base/proc.h"
#include "inject/lender.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

typedef enum subject {
    DESCRIPTOR, /* the first argument */
    PATH,       /* the first argument */
    PATH_AT,    /* the second */
    MAPPING,    /* or every file */
    RING,       /* of requests that cannot be seen; it is no point of a call */
    NOTHING     /* in particular; only the calling thread's count */
} subject;

#define CALL(name, ...)                \
    {                                  \
        SYS_##name, #name, __VA_ARGS__ \
    }

/* Reads and writes are listed as they are on a file. */
static const struct known {
    int number;
    const char *name;
    subject subject;
    ct_io_kind io;
    ct_buffers buffers;
    bool positioned;
} known[] = {
    CALL(read, DESCRIPTOR, CT_IO_FILE_READ, CT_ONE_BUFFER),
    CALL(pread64, DESCRIPTOR, CT_IO_FILE_READ, CT_ONE_BUFFER, true),
    CALL(readv, DESCRIPTOR, CT_IO_FILE_READ, CT_IOVEC),
    CALL(preadv, DESCRIPTOR, CT_IO_FILE_READ, CT_IOVEC, true),
    CALL(recvfrom, DESCRIPTOR, CT_IO_FILE_READ, CT_ONE_BUFFER),
    CALL(recvmsg, DESCRIPTOR, CT_IO_FILE_READ, CT_MSGHDR),
    CALL(getdents64, DESCRIPTOR, CT_IO_FILE_READ),
    CALL(write, DESCRIPTOR, CT_IO_FILE_WRITE, CT_ONE_BUFFER),
    CALL(pwrite64, DESCRIPTOR, CT_IO_FILE_WRITE, CT_ONE_BUFFER, true),
    CALL(writev, DESCRIPTOR, CT_IO_FILE_WRITE, CT_IOVEC),
    CALL(pwritev, DESCRIPTOR, CT_IO_FILE_WRITE, CT_IOVEC, true),
    CALL(pwritev2, DESCRIPTOR, CT_IO_FILE_WRITE, CT_IOVEC, true),
    CALL(sendto, DESCRIPTOR, CT_IO_FILE_WRITE, CT_ONE_BUFFER),
    CALL(sendmsg, DESCRIPTOR, CT_IO_FILE_WRITE, CT_MSGHDR),
    CALL(fsync, DESCRIPTOR, CT_IO_FILE_SYNC),
    CALL(fdatasync, DESCRIPTOR, CT_IO_FILE_SYNC),
    CALL(syncfs, DESCRIPTOR, CT_IO_FILE_SYNC),
    CALL(msync, MAPPING, CT_IO_FILE_SYNC),
    CALL(sync, MAPPING, CT_IO_OTHER),
    CALL(io_uring_enter, RING),
    CALL(io_submit, RING),
    CALL(ftruncate, DESCRIPTOR, CT_IO_FILE_SYNC),
    CALL(fallocate, DESCRIPTOR, CT_IO_FILE_SYNC),
    CALL(flock, DESCRIPTOR, CT_IO_FILE_LOCK),
    CALL(fcntl, DESCRIPTOR, CT_IO_FILE_LOCK),
    CALL(fstat, DESCRIPTOR, CT_IO_OTHER),
    CALL(close, DESCRIPTOR, CT_IO_OTHER),
    CALL(connect, DESCRIPTOR, CT_IO_CONNECT),
    CALL(ppoll, NOTHING, CT_IO_WAIT),
    CALL(pselect6, NOTHING, CT_IO_WAIT),
    CALL(clock_nanosleep, NOTHING, CT_IO_SLEEP),
    CALL(openat, PATH_AT, CT_IO_OPEN),
    CALL(renameat, PATH_AT, CT_IO_PATH),
    CALL(renameat2, PATH_AT, CT_IO_PATH),
    CALL(unlinkat, PATH_AT, CT_IO_PATH),
    CALL(linkat, PATH_AT, CT_IO_PATH),
    CALL(symlinkat, PATH, CT_IO_PATH),
    CALL(mkdirat, PATH_AT, CT_IO_PATH),
    CALL(newfstatat, PATH_AT, CT_IO_PATH),
    CALL(statx, PATH_AT, CT_IO_PATH),
    CALL(faccessat, PATH_AT, CT_IO_PATH),
    CALL(utimensat, PATH_AT, CT_IO_PATH),
    CALL(truncate, PATH, CT_IO_PATH),
#ifdef SYS_open /* newer processors have only the calls above */
    CALL(open, PATH, CT_IO_OPEN),
    CALL(creat, PATH, CT_IO_OPEN),
    CALL(rename, PATH, CT_IO_PATH),
    CALL(unlink, PATH, CT_IO_PATH),
    CALL(link, PATH, CT_IO_PATH),
    CALL(symlink, PATH, CT_IO_PATH),
    CALL(mkdir, PATH, CT_IO_PATH),
    CALL(rmdir, PATH, CT_IO_PATH),
    CALL(stat, PATH, CT_IO_PATH),
    CALL(access, PATH, CT_IO_PATH),
    CALL(poll, NOTHING, CT_IO_WAIT),
    CALL(select, NOTHING, CT_IO_WAIT),
#endif
};

/* The end of the filter. A call that is not known runs into it, and one that is jumps a line. */
#define UPPER_HALF (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 4 : 0)
static const struct sock_filter verdicts[] = {
    BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + UPPER_HALF),
    BPF_JUMP(BPF_JMP | BPF_JEQ, CT_UNFILTERED >> 32, 0, 1),
    BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF),
};

int ct_syscalls_listen(void)
{
    struct sock_filter program[1 + CT_COUNT(known) + CT_COUNT(verdicts)] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    for (size_t i = 0; i < CT_COUNT(known); i++)
        program[1 + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, (uint32_t)known[i].number,
                                                      (uint8_t)(CT_COUNT(known) - i), 0);
    memcpy(program + 1 + CT_COUNT(known), verdicts, sizeof verdicts);
    struct sock_fprog filter = {CT_COUNT(program), program};

    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    /* From Linux 5.19, a signal need not restart a call that the interceptor has begun to act on.
     */
    long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                            flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &filter);
    if (listener < 0 && errno == EINVAL)
        listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
    /* From Linux 6.6, the caller and the interceptor can take their turns on one processor. */
    if (listener >= 0)
        ioctl((int)listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    return (int)listener;
}

static void respond(const ct_syscall *call, struct seccomp_notif_resp response)
{
    response.id = call->request.id;
    ioctl(call->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void ct_syscall_continue(const ct_syscall *call)
{
    respond(call, (struct seccomp_notif_resp){.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

void ct_syscall_return(const ct_syscall *call, int64_t result)
{
    respond(call, (struct seccomp_notif_resp){.val = CT_MAX(result, 0),
                                              .error = (int32_t)CT_MIN(result, 0)});
}

static struct iovec remote_span(uint64_t address, size_t size)
{
    return (struct iovec){(void *)(uintptr_t)address, size}; /* NOLINT(performance-no-int-to-ptr) */
}

bool ct_syscall_peek(const ct_syscall *call, uint64_t address, void *bytes, size_t size)
{
    struct iovec theirs = remote_span(address, size);
    return process_vm_readv((pid_t)call->request.pid, &(struct iovec){bytes, size}, 1, &theirs, 1,
                            0) == (ssize_t)size;
}

bool ct_syscall_poke(const ct_syscall *call, uint64_t address, void *bytes, size_t size)
{
    struct iovec theirs = remote_span(address, size);
    return process_vm_writev((pid_t)call->request.pid, &(struct iovec){bytes, size}, 1, &theirs, 1,
                             0) == (ssize_t)size;
}

bool ct_syscall_is_local(const ct_syscall *call)
{
    return syscall(SYS_tgkill, getpid(), call->request.pid, 0) == 0;
}

int ct_syscall_borrow(const ct_syscall *call)
{
    if (ct_syscall_is_local(call)) /* needs no pidfd_getfd, which containers forbid */
        return fcntl((int)call->request.data.args[0], F_DUPFD_CLOEXEC, 0);
    if (call->lender >= 0)
        return ct_ask_lender(call->lender, (int)call->request.data.args[0]);
    pid_t process = (pid_t)ct_proc_status((pid_t)call->request.pid, "Tgid");
    int pidfd = (int)syscall(SYS_pidfd_open, process, 0);
    if (pidfd < 0)
        return -1;
    int fd = (int)syscall(SYS_pidfd_getfd, pidfd, call->request.data.args[0], 0);
    close(pidfd);
    return fd;
}

bool ct_syscall_is_waiting(const ct_syscall *call)
{
    return ioctl(call->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->request.id) == 0;
}

bool ct_syscall_open_file(const ct_syscall *call, ct_open_file *file)
{
    char path[64];
    char info[256] = "";
    CT_FORMAT(path, "/proc/%u/fdinfo/%d", call->request.pid, (int)call->request.data.args[0]);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const char *flags = read(fd, info, sizeof info - 1) > 0 ? strstr(info, "flags:") : NULL;
    close(fd);
    if (flags)
        *file = (ct_open_file){(int)strtol(flags + strlen("flags:"), NULL, 8),
                               strtoll(info + strlen("pos:"), NULL, 10)};
    return flags;
}

int ct_syscall_reopen(const ct_syscall *call)
{
    char path[64];
    ct_open_file theirs;
    if (!ct_syscall_open_file(call, &theirs))
        return -1;
    CT_FORMAT(path, "/proc/%u/fd/%d", call->request.pid, (int)call->request.data.args[0]);
    int fd =
        open(path, (theirs.flags & (O_ACCMODE | O_APPEND | O_DIRECT)) | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0)
        lseek(fd, theirs.offset, SEEK_SET);
    return fd;
}

uint8_t *ct_syscall_payload(const ct_syscall *call, size_t *size)
{
    const __u64 *args = call->request.data.args;
    struct iovec spans[IOV_MAX] = {remote_span(args[1], args[2])};
    struct msghdr message = {.msg_iov = spans[0].iov_base, .msg_iovlen = args[2]};
    if (call->buffers == CT_MSGHDR && !ct_syscall_peek(call, args[1], &message, sizeof message))
        return NULL;
    size_t count = call->buffers == CT_ONE_BUFFER ? 1 : message.msg_iovlen;
    if (call->buffers != CT_ONE_BUFFER &&
        (count > IOV_MAX ||
         !ct_syscall_peek(call, (uintptr_t)message.msg_iov, spans, count * sizeof *spans)))
        return NULL;

    *size = 0;
    for (size_t i = 0; i < count; i++)
        *size += spans[i].iov_len;
    uint8_t *bytes = malloc(*size + 1);
    if (bytes && process_vm_readv((pid_t)call->request.pid, &(struct iovec){bytes, *size}, 1, spans,
                                  count, 0) == (ssize_t)*size)
        return bytes;
    free(bytes);
    return NULL;
}

/* What a library or a runtime reads for itself: time zones, random bytes, modules. */
static bool belongs_to_the_system(const char *path)
{
    static const char *const folders[] = {"/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/lib"};
    static const char *const endings[] = {".py", ".pyc", ".js",    ".cjs", ".mjs",
                                          ".rb", ".php", ".class", ".jar", ".so"};
    /* In a space's folder, such a file is a row. */
    const char *ending = strstr(path, "/ct_") ? NULL : strrchr(path, '.');
    for (size_t i = 0; ending && i < CT_COUNT(endings); i++) {
        if (strcmp(ending, endings[i]) == 0)
            return true;
    }
    for (size_t i = 0; i < CT_COUNT(folders); i++) {
        if (strncmp(path, folders[i], strlen(folders[i])) == 0)
            return strncmp(path, "/dev/shm/", strlen("/dev/shm/")) != 0;
    }
    return false;
}

/* Letting a lock go never really fails, so it is only a place to pause. */
static bool classify_lock(ct_syscall *call)
{
    const __u64 *args = call->request.data.args;
    if (call->request.data.nr == SYS_flock) {
        call->acquires = !(args[1] & LOCK_UN);
    } else {
        int command = (int)args[1];
        struct flock lock = {.l_type = F_UNLCK};
        if (command != F_SETLK && command != F_SETLKW && command != F_OFD_SETLK &&
            command != F_OFD_SETLKW)
            return false;
        ct_syscall_peek(call, args[2], &lock, sizeof lock);
        call->acquires = lock.l_type != F_UNLCK;
    }
    call->io = call->acquires ? CT_IO_FILE_LOCK : CT_IO_OTHER;
    return true;
}

/* Returns whether the file is the store's. */
static bool classify_file(ct_syscall *call, const char *path)
{
    CT_FORMAT(call->file, "%s", strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    return !belongs_to_the_system(path);
}

static bool classify_descriptor(ct_syscall *call)
{
    char link[64];
    char path[256] = "";
    CT_FORMAT(link, "/proc/%u/fd/%d", call->request.pid, (int)call->request.data.args[0]);
    if (readlink(link, path, sizeof path - 1) < 0)
        return false;

    call->on_socket = strncmp(path, "socket:", strlen("socket:")) == 0;
    if (!call->on_socket)
        return path[0] == '/' && classify_file(call, path) &&
               (call->io != CT_IO_FILE_LOCK || classify_lock(call));
    if (call->io == CT_IO_FILE_READ)
        call->io = CT_IO_RECEIVE;
    if (call->io == CT_IO_FILE_WRITE)
        call->io = CT_IO_SEND;
    call->acquires = call->io == CT_IO_SEND; /* a request may take a lock on the server */
    return call->io != CT_IO_FILE_LOCK;
}

static bool classify_path(ct_syscall *call, uint64_t address)
{
    /* A read stops at the first page that is missing, so the second span may fail. */
    char path[256] = "";
    size_t first = CT_MIN(sizeof path - 1, 4096 - address % 4096);
    struct iovec theirs[] = {remote_span(address, first),
                             remote_span(address + first, sizeof path - 1 - first)};
    bool read = process_vm_readv((pid_t)call->request.pid, &(struct iovec){path, sizeof path - 1},
                                 1, theirs, 2, 0) > 0;
    if (!address || (read && !path[0])) { /* fstat or futimens, in other words */
        call->io = CT_IO_OTHER;
        return classify_descriptor(call);
    }
    call->acquires = true; /* any file that it makes may be a lock */
    return classify_file(call, path);
}

static const struct known *entry_for(const ct_syscall *call)
{
    const struct known *entry = known;
    while (entry < known + CT_COUNT(known) - 1 && entry->number != call->request.data.nr)
        entry++;
    return entry;
}

const char *ct_syscall_name(const ct_syscall *call)
{
    return entry_for(call)->name;
}

void ct_syscall_identify(ct_syscall *call)
{
    const struct known *entry = entry_for(call);
    call->io = entry->io;
    call->buffers = entry->buffers;
    /* pwritev2 takes -1 for the file's own offset. */
    call->positioned = entry->positioned && call->request.data.args[3] != UINT64_MAX;
    call->on_socket = entry->subject == NOTHING;
}

bool ct_syscall_classify(ct_syscall *call)
{
    const struct known *entry = entry_for(call);
    if (entry->subject == MAPPING || entry->subject == RING)
        return entry->subject == MAPPING &&
               (entry->number != SYS_msync || call->request.data.args[2] & MS_SYNC);
    if (entry->subject == DESCRIPTOR)
        return classify_descriptor(call);
    return call->on_socket ||
           classify_path(call, call->request.data.args[entry->subject == PATH_AT]);
}
