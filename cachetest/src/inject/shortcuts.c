#include "inject/shortcuts.h"

#include "inject/syscalls.h"
#include "inject/watch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local ct_mailbox *own_mailbox;

void ct_take_shortcuts(ct_mailbox *mailbox)
{
    own_mailbox = mailbox;
}

static bool may_skip(const char *name)
{
    if (own_mailbox && atomic_load(&own_mailbox->watching) == CT_SHAKE)
        ct_shake();
    return own_mailbox && !own_mailbox->is_recorded && !ct_awaits_syscall(own_mailbox, name);
}

#define DIRECT(name, fd, ...) syscall(SYS_##name, CT_UNFILTERED | (uint32_t)(fd), __VA_ARGS__)
#define EITHER(name, function, fd, ...) \
    (may_skip(#name) ? DIRECT(name, fd, __VA_ARGS__) : function(fd, __VA_ARGS__))

static ssize_t quick_read(int fd, void *bytes, size_t size)
{
    return EITHER(read, read, fd, bytes, size);
}

static ssize_t quick_write(int fd, const void *bytes, size_t size)
{
    return EITHER(write, write, fd, bytes, size);
}

static ssize_t quick_pread(int fd, void *bytes, size_t size, off_t offset)
{
    return EITHER(pread64, pread, fd, bytes, size, offset);
}

static ssize_t quick_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    return EITHER(pwrite64, pwrite, fd, bytes, size, offset);
}

static ssize_t quick_send(int fd, const void *bytes, size_t size, int flags)
{
    return may_skip("sendto") ? DIRECT(sendto, fd, bytes, size, flags, NULL, 0)
                              : send(fd, bytes, size, flags);
}

static ssize_t quick_recv(int fd, void *bytes, size_t size, int flags)
{
    return may_skip("recvfrom") ? DIRECT(recvfrom, fd, bytes, size, flags, NULL, NULL)
                                : recv(fd, bytes, size, flags);
}

static int quick_flock(int fd, int operation)
{
    return (int)EITHER(flock, flock, fd, operation);
}

/* libc mends the kernel's answer to F_GETOWN. */
static int quick_fcntl(int fd, int command, void *argument)
{
    return command == F_GETOWN ? fcntl(fd, command)
                               : (int)EITHER(fcntl, fcntl, fd, command, argument);
}

static int quick_open(const char *path, int flags, mode_t mode)
{
    return (int)EITHER(openat, openat, AT_FDCWD, path, flags, mode);
}

static int quick_close(int fd)
{
    return may_skip("close") ? (int)DIRECT(close, fd, 0) : close(fd);
}

/* Which system call libc makes of these depends on its version. */
static bool may_skip_stat(void)
{
    return may_skip("newfstatat") && !ct_awaits_syscall(own_mailbox, "fstat");
}

static int quick_fstat(int fd, struct stat *facts)
{
    return may_skip_stat() ? (int)DIRECT(fstat, fd, facts) : fstat(fd, facts);
}

static int quick_stat(const char *path, struct stat *facts)
{
    return may_skip_stat() ? (int)DIRECT(newfstatat, AT_FDCWD, path, facts, 0) : stat(path, facts);
}

uintptr_t ct_shortcut_for(const char *function)
{
#define SHORTCUT(name)                      \
    {                                       \
#name, (void (*)(void))quick_##name \
    }
    static const struct {
        const char *name;
        void (*function)(void);
    } shortcuts[] = {SHORTCUT(read), SHORTCUT(write), SHORTCUT(pread), SHORTCUT(pwrite),
                     SHORTCUT(send), SHORTCUT(recv),  SHORTCUT(flock), SHORTCUT(fcntl),
                     SHORTCUT(open), SHORTCUT(close), SHORTCUT(fstat), SHORTCUT(stat)};
    /* With 64 bits, pread64 and its like are other names for the same functions. */
    for (size_t i = 0; sizeof(long) == sizeof(uint64_t) && i < CT_COUNT(shortcuts); i++) {
        size_t length = strlen(shortcuts[i].name);
        if (strncmp(function, shortcuts[i].name, length) == 0 &&
            (!function[length] || strcmp(function + length, "64") == 0))
            return (uintptr_t)shortcuts[i].function;
    }
    return 0;
}
