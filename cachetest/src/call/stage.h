/*
 * Everything about a running case that has to outlive its process, or be seen from another: the
 * settings, the journal of calls, what each caller is doing, and the outcome. It holds no
 * pointers. The command maps it into a worker and its peers, and reads it after a crash.
 */
#ifndef CT_STAGE_H
#define CT_STAGE_H

#include "call/call.h"
#include "crew/plan.h"
#include "explain/exhibit.h"

#include <limits.h>
#include <stdatomic.h>

enum {
    CT_SPACES = 2,
    CT_THREAD_COUNT = 10,
    CT_PROCESS_COUNT = 3,
    CT_FIRST_THREAD = 1, /* seat 0 is the case's own thread */
    CT_FIRST_PROCESS = CT_FIRST_THREAD + CT_THREAD_COUNT,
    CT_SEATS = CT_FIRST_PROCESS + CT_PROCESS_COUNT,
    CT_HANDLES = CT_SEATS + 2, /* one a seat, then a second handle and one on the other space */
    CT_JOURNAL_LIMIT = 1 << 17,
    CT_SPACE_NAME_LIMIT = 32
};

typedef enum ct_depth {
    CT_QUICK,
    CT_STANDARD,
    CT_DEEP
} ct_depth;

typedef struct ct_settings {
    bool has_target;
    char target[4096];
    char scratch[PATH_MAX - 64]; /* an existing folder, for the spaces' own folders */
    uint64_t seed;
    ct_depth depth;
    bool partial;
    bool remote; /* the driver only relays calls to a child process, which is the store */
    bool audit;  /* also fail a case that expects something other than the model demands */

    bool traits_known;
    cache_traits traits;

    char faketime[PATH_MAX];   /* libfaketime's path; empty if it cannot be used */
    char clock_file[PATH_MAX]; /* if not empty, this file moves the clock of every seat */
} ct_settings;

/* Ways of searching. A report says which were in force, and why any was not. */
typedef enum ct_technique {
    CT_AT_LOCKS,
    CT_AT_SYSCALLS,
    CT_IN_SINK,
    CT_BY_INSTRUCTION,
    CT_STRESS,
    CT_PROCESSES,
    CT_KILLS,
    CT_FAILING_IO,
    CT_FAKE_CLOCK,
    CT_MEMORY_GAUGE,
    CT_TECHNIQUE_COUNT
} ct_technique;

typedef struct ct_technique_use {
    bool used;
    char obstacle[120];
} ct_technique_use;

typedef enum ct_status {
    CT_RUNNING,
    CT_PASS,
    CT_FAIL,
    CT_SKIP,
    CT_OUT_OF_BUDGET
} ct_status;

typedef struct ct_outcome {
    ct_status status;
    char message[640]; /* one line: what went wrong, or why the case was skipped */
    char often[240];   /* the usual cause, where the failure says more than its case does */
    bool needs_locks;  /* the failure takes an add or a delete_if to show */
    bool found_late;   /* a repeat should search for longer, to be sure of getting this far */
    ct_exhibit exhibit;
    ct_technique_use techniques[CT_TECHNIQUE_COUNT];
} ct_outcome;

/* One caller: the case's own thread, another thread or another process. */
typedef struct ct_seat {
    _Alignas(128) _Atomic uint64_t beats; /* moves while the seat makes progress */
    _Atomic uint32_t calling;             /* 1 + the journal index of the call under way, or 0 */
    char error[CACHE_ERROR_SIZE];         /* of its latest call that failed */
    char meddling[96];                    /* "paused before rename" */
    cache_traits described;
    ct_mailbox mailbox;
} ct_seat;

typedef struct ct_stage {
    ct_settings settings;
    char job[64];                                    /* the id of the case to run */
    char spaces[CT_SPACES][CT_SPACE_NAME_LIMIT + 1]; /* those that exist, to be dropped */
    bool spoiled;                                    /* this process should run no other case */
    bool finished;    /* the case ran to its end, and cleared up after itself */
    bool peer_died;   /* a process of the crew ended unasked */
    bool gauges_heap; /* so each seat evens out malloc after an order */
    ct_outcome outcome;
    ct_seat seats[CT_SEATS];

    _Alignas(128) _Atomic int64_t tickets;
    _Alignas(128) ct_barrier barrier;

    cache_time origin; /* the T of reports */
    uint32_t scene;    /* where the calls worth showing begin */
    uint32_t call_count;
    ct_call calls[CT_JOURNAL_LIMIT];

    _Alignas(16) uint8_t payload[CT_MIB]; /* for jobs that take or give more than a case does */
} ct_stage;

/* Tells the watchdog that the seat is alive. Only the seat's own thread calls it. */
static inline void ct_beat(ct_seat *seat)
{
    uint64_t beats = atomic_load_explicit(&seat->beats, memory_order_relaxed);
    atomic_store_explicit(&seat->beats, beats + 1, memory_order_relaxed);
}

#endif
