/* What a case asks of another thread or process, and what it hears back. Plain data, shared. */
#ifndef CT_PLAN_H
#define CT_PLAN_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    CT_POINT_LIMIT = 1024
};

typedef enum ct_point_kind {
    CT_BEFORE_LOCK,
    CT_AFTER_UNLOCK,
    CT_BEFORE_SYSCALL,
    CT_INSIDE_SINK,
    CT_BEFORE_INSTRUCTION
} ct_point_kind;

/* What a system call works on. */
typedef enum ct_io_kind {
    CT_IO_OTHER,
    CT_IO_OPEN,
    CT_IO_PATH, /* rename, unlink, stat and the like */
    CT_IO_FILE_READ,
    CT_IO_FILE_WRITE,
    CT_IO_FILE_SYNC, /* or a change of size */
    CT_IO_FILE_LOCK,
    CT_IO_CONNECT,
    CT_IO_RECEIVE,
    CT_IO_SEND,
    CT_IO_WAIT
} ct_io_kind;

/* A place in a call where another call can overtake it, or where its process can die. */
typedef struct ct_point {
    uint8_t kind;
    uint8_t io;
    uint8_t locks_held;
    bool acquires;     /* what comes next may shut other callers out */
    uint32_t ordinal;  /* which point, or which instruction, of the call this is; from 1 */
    uint32_t steps;    /* an instruction is this many steps past the one at address */
    uintptr_t address; /* of the lock; or of an instruction, in the store's file */
    char name[28];     /* "pthread_mutex_lock", "pwrite64" */
} ct_point;

typedef enum ct_fault {
    CT_NO_FAULT,
    CT_FAULT_EIO,
    CT_FAULT_EMFILE,
    CT_FAULT_ENOSPC, /* a write is cut short, and the disk stays full for the rest of the call */
    CT_FAULT_EINTR,
    CT_FAULT_SHORT,
    CT_FAULT_REFUSED,
    CT_FAULT_RESET,
    CT_FAULT_LOST_REPLY,
    CT_FAULT_STALL, /* the request is held back until the call has given up, and then delivered */
    CT_FAULT_TORN   /* part of a write is done, and then the call pauses, to be killed */
} ct_fault;

typedef enum ct_watch_mode {
    CT_UNWATCHED,
    CT_WATCH_POINTS,   /* locks, system calls and the sink */
    CT_WATCH_SYSCALLS, /* those alone */
    CT_WATCH_INSTRUCTIONS,
    CT_SHAKE /* give up the processor at random points */
} ct_watch_mode;

/* How to treat the first call of an order. CT_SHAKE holds for all its calls. */
typedef struct ct_plan {
    ct_watch_mode mode;
    bool survey;      /* write down every point */
    bool thorough;    /* and step through any amount of a library's code to find them */
    bool breakpoints; /* an instruction may be reached by a breakpoint, not step by step */
    bool restless;    /* its first wait on a condition wakes for no reason */
    ct_point stop;    /* where to pause, or to fail; its ordinal is 0 for nowhere */
    ct_fault fault;
} ct_plan;

typedef enum ct_seat_state {
    CT_IDLE,
    CT_BUSY,
    CT_BLOCKED, /* busy, and waiting for a lock */
    CT_PAUSED,
    CT_GONE
} ct_seat_state;

typedef struct ct_order {
    uint32_t first; /* a run of calls in the journal */
    uint32_t count; /* 0: stop serving */
    ct_plan plan;
    uint32_t lockstep; /* if not 0: so many seats meet at the barrier before each call */
    uint32_t cpu;      /* 1 + the processor to run on, or 0 for any */
} ct_order;

typedef struct ct_mailbox {
    _Atomic uint32_t state;       /* a futex */
    _Atomic uint32_t serial;      /* of the latest order */
    _Atomic uint32_t released;    /* a futex: orders up to this one may pause no longer */
    _Atomic uint32_t watching;    /* the ct_watch_mode, while the store has control */
    _Atomic uint32_t reached;     /* how many points the call has come to */
    _Atomic bool stopped;         /* it came to the planned one, which is stopped_at */
    _Atomic uintptr_t blocked_on; /* the lock, in CT_BLOCKED */
    _Atomic uint32_t locks_held;
    _Atomic int32_t thread_id;
    ct_order order;
    ct_point stopped_at;
    bool masks_signals; /* a survey by instruction met a change of signals, or a new thread */
    _Atomic uint32_t point_count;
    ct_point points[CT_POINT_LIMIT];
} ct_mailbox;

typedef struct ct_barrier {
    _Atomic uint32_t arrivals;
    _Atomic bool abandoned;
} ct_barrier;

#endif
