/* The system calls that an interceptor sees, and what each one that it sees is doing. */
#ifndef CT_SYSCALLS_H
#define CT_SYSCALLS_H

#include "inject/mailbox.h"

#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/types.h>

/* Where a call that moves bytes keeps them. */
typedef enum ct_buffers {
    CT_NO_BUFFER,
    CT_ONE_BUFFER,
    CT_IOVEC,
    CT_MSGHDR
} ct_buffers;

/* A call that is waiting for the interceptor's answer. */
typedef struct ct_syscall {
    struct seccomp_notif request;
    int listener;
    int lender; /* a socket to the lender in the caller's process, or -1 */
    ct_io_kind io;
    ct_buffers buffers;
    bool positioned; /* its fourth argument is an offset in the file */
    bool acquires;
    bool on_socket;
    char file[sizeof((ct_place *)NULL)->file]; /* its name, without the folder */
} ct_syscall;

/* The filter passes a call with this above its descriptor, in bits that the kernel ignores. */
#define CT_UNFILTERED (UINT64_C(0xCAC8E7E5) << 32)

/* Filters the calling thread, and returns a descriptor that its calls arrive on; or -1. */
int ct_syscalls_listen(void);

const char *ct_syscall_name(const ct_syscall *call);

/* Fills in the rest from the request's number, as it would be for a file. */
void ct_syscall_identify(ct_syscall *call);

/* Then looks at what it works on. False for what is none of the store's I/O, such as a log. */
bool ct_syscall_classify(ct_syscall *call);

/* Each answers the call: it goes on, or returns the result (-errno to fail) without being run. */
void ct_syscall_continue(const ct_syscall *call);
void ct_syscall_return(const ct_syscall *call, int64_t result);

/* Copy from and to the caller's memory. */
bool ct_syscall_peek(const ct_syscall *call, uint64_t address, void *bytes, size_t size);
bool ct_syscall_poke(const ct_syscall *call, uint64_t address, void *bytes, size_t size);

/* Whether the call is made in this process, and not in one that the store started. */
bool ct_syscall_is_local(const ct_syscall *call);

/* Our own descriptor for the file or socket that is the call's first argument; or -1. */
int ct_syscall_borrow(const ct_syscall *call);

/* Whether its thread is still waiting for the answer, and has not been killed. */
bool ct_syscall_is_waiting(const ct_syscall *call);

typedef struct ct_open_file {
    int flags;
    off_t offset;
} ct_open_file;

/* What /proc says of the descriptor that is the call's first argument. */
bool ct_syscall_open_file(const ct_syscall *call, ct_open_file *file);

/* The same file at the same offset, but moving ours does not move the caller's; or -1. */
int ct_syscall_reopen(const ct_syscall *call);

/* The bytes that the call is writing, in a block to be freed; NULL if they cannot be read. */
uint8_t *ct_syscall_payload(const ct_syscall *call, size_t *size);

#endif
