/* What the scheduler asks of a thread or a process, and what it hears back. Plain data, shared. */
#ifndef CT_MAILBOX_H
#define CT_MAILBOX_H

#include "contract/injection.h"
#include "contract/place.h"

#include <stdatomic.h>

enum {
    CT_POINT_LIMIT = 1024
};

typedef enum ct_watch {
    CT_UNWATCHED,
    CT_WATCH_POINTS,   /* locks, system calls and the sink */
    CT_WATCH_SYSCALLS, /* those alone */
    CT_WATCH_INSTRUCTIONS,
    CT_WATCH_RUNTIME, /* what CT_WATCH_POINTS is for a thread that relays to a bridge */
    CT_SHAKE          /* give up the processor at random points */
} ct_watch;

typedef enum ct_client_state {
    CT_IDLE,
    CT_BUSY,
    CT_BLOCKED, /* busy, and waiting for a lock */
    CT_PAUSED,
    CT_GONE
} ct_client_state;

/* A run of calls in the history, for one client to make. */
typedef struct ct_batch {
    uint32_t first;
    uint32_t count;   /* 0: stop serving */
    uint32_t watched; /* the one call that the rest is about; CT_SHAKE holds for them all */
    ct_watch watch;
    ct_injection injection;
    bool dry_run;  /* write down every point */
    bool thorough; /* and step through any amount of a library's code to find them */
    bool restless;
    int32_t sleepless_ms; /* what is left of it */
    uint32_t lockstep;    /* if not 0: so many clients meet at the barrier before each call */
    uint32_t cpu;         /* 1 + the processor to run on, or 0 for any */
} ct_batch;

typedef struct ct_mailbox {
    _Atomic uint32_t state;       /* a futex */
    _Atomic uint32_t serial;      /* of the latest batch */
    _Atomic uint32_t released;    /* a futex: batches up to this one may pause no longer */
    _Atomic uint32_t watching;    /* the ct_watch, while the store has control */
    _Atomic uint32_t reached;     /* how many points of the injection's name it has come to */
    _Atomic bool stopped;         /* it came to the injection's own, which is stopped_at */
    _Atomic uintptr_t blocked_on; /* the lock, in CT_BLOCKED */
    _Atomic uint32_t locks_held;
    _Atomic int32_t thread_id;
    _Atomic uint32_t forbidden; /* the ct_forbidden that kept a fault from being injected */
    int32_t lender;             /* the socket on which its process is to lend descriptors, or 0 */
    bool is_filtered;
    _Atomic bool is_recorded; /* for a power cut, so the interceptor needs its every call */
    ct_batch batch;
    ct_point stopped_at;
    bool locates;   /* the frames of machine code are worth their cost */
    ct_place place; /* of stopped_at; it is emptied as each batch begins */

    /* What the latest dry run found. */
    bool shuns_breakpoints; /* one would kill a thread that met it with SIGTRAP blocked */
    _Atomic uint32_t point_count;
    ct_point points[CT_POINT_LIMIT];
} ct_mailbox;

#endif
