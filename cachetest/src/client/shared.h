/*
 * Everything about a running case that has to outlive its process, or be seen from another. It
 * holds no pointers. The command maps it into a worker and its peers, and reads it after a crash.
 */
#ifndef CT_SHARED_H
#define CT_SHARED_H

#include "finding/outcome.h"
#include "history/history.h"
#include "inject/mailbox.h"
#include "inject/stack.h"

#include <limits.h>

enum {
    CT_SPACE_NAME_LIMIT = 32
};

/* What a store's calls are seen to do. This, and never their speed, decides how many are made. */
typedef enum ct_medium {
    CT_UNOBSERVED,
    CT_IN_MEMORY,
    CT_ON_FILES,
    CT_OVER_SOCKETS,
    CT_WAITS, /* for the disk at every write, or for a timer */
    CT_THROUGH_A_BRIDGE,
    CT_MEDIUM_COUNT
} ct_medium;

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
    uint32_t shard;  /* from 0 */
    uint32_t shards; /* 0 for no split */
    bool partial;
    ct_tolerance tolerance; /* for the next job */
    bool out_of_process; /* the driver only relays calls to a child process, which is the store */
    bool audit;          /* also fail a case that expects something other than the model demands */

    uint32_t disruption_count;
    char disruptions[CT_DISRUPTION_LIMIT][CT_VALUE_HEAD]; /* the commands, as reports show them */
    int64_t recover_ms;
    int64_t recover_by_us; /* from the latest disruption before this worker; or 0 */

    int64_t memory_kills; /* the kernel's count, as the command began */

    bool traits_known;
    cache_traits traits;
    ct_medium medium;

    char faketime[PATH_MAX];   /* libfaketime's path; empty if it cannot be used */
    char clock_file[PATH_MAX]; /* if not empty, this file moves the clock of every client */
} ct_settings;

typedef enum ct_resource {
    CT_DESCRIPTORS,
    CT_THREADS,
    CT_TASKS, /* of a runtime, such as goroutines */
    CT_HEAP,
    CT_MAPPINGS,
    CT_RESOURCE_COUNT
} ct_resource;

typedef struct ct_slot {
    _Alignas(128) _Atomic uint64_t beats; /* moves while the client makes progress */
    _Atomic uint32_t calling;             /* 1 + the history's index of the call under way, or 0 */
    cache_traits described;
    ct_mailbox mailbox;
} ct_slot;

typedef struct ct_barrier {
    _Atomic uint32_t arrivals;
    _Atomic bool abandoned;
} ct_barrier;

typedef struct ct_shared {
    ct_settings settings;
    char job[64];                                    /* the id of the case to run */
    char spaces[CT_SPACES][CT_SPACE_NAME_LIMIT + 1]; /* those that exist, to be dropped */
    bool keeps;                                      /* the files of each space, as it is dropped */
    bool narrates;        /* each call is written to standard output, after CT_NARRATION */
    bool tainted;         /* this process should run no other case */
    _Atomic bool halted;  /* it is about to be killed, so no call is to begin */
    bool finished;        /* the case ran to its end, and cleared up after itself */
    bool peer_died;       /* a client's process ended unasked */
    bool watches_heap;    /* so each client evens out malloc after a batch */
    uint32_t steps_begun; /* of the program under way */
    bool locates;         /* each injection is to have its place in the store's source */
    bool traces_leak;     /* so a client's process calls ct_trace_leak after a batch */
    ct_resource leaked;
    ct_stacks stacks;
    ct_outcome outcome;
    ct_slot clients[CT_CLIENTS];
    _Alignas(128) ct_barrier barrier;
    _Alignas(128) ct_history history;

    /* For jobs that take or give more than a case does. */
    _Alignas(16) uint8_t payload[sizeof(ct_program) + 4 * CT_KIB];
} ct_shared;

/*
 * NULL unless the program that runs the cases offers it. The first call begins to follow what is
 * leaked, and each later one leaves the stack that has lost the most on the shared state.
 */
extern void (*ct_trace_leak)(ct_shared *shared);

/* Tells the kit's lines from the store's. */
#define CT_NARRATION "\036call "

void ct_narrate(const ct_shared *shared, const ct_call *calls, size_t count);

void ct_space_folder(const ct_shared *shared, unsigned space, char path[static PATH_MAX]);

/* Keeps a space's files in this folder of scratch, in place of those that the job kept before. */
#define CT_KEPT "kept"
void ct_keep_space(const char *scratch, const char *name, unsigned space, const char *job);

/* The call that a client is in the middle of, or NULL. */
const ct_call *ct_call_under_way(const ct_shared *shared);

/*
 * Fails the case for a process that cannot: it "crashed with SIGSEGV", say. A failure that the
 * case had already found stays. The store may have written anything over the shared state.
 */
void ct_explain_interruption(ct_shared *shared, ct_violation violation, const char *what_happened);

/* Tells the watchdog that the client is alive. Only the client's own thread calls it. */
static inline void ct_beat(ct_slot *client)
{
    uint64_t beats = atomic_load_explicit(&client->beats, memory_order_relaxed);
    atomic_store_explicit(&client->beats, beats + 1, memory_order_relaxed);
}

#endif
