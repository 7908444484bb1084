/*
 * A running case: its spaces, its clock, its journal and its verdict.
 *
 * A failure or a skip ends the case on the spot, by longjmp. So a case owns nothing that needs
 * freeing but what ct_scratch gave it, and only its own thread calls these functions.
 */
#ifndef CT_CASE_H
#define CT_CASE_H

#include "call/caller.h"
#include "run/folders.h"
#include "run/rows.h"

#include <setjmp.h>
#include <stdnoreturn.h>

enum {
    CT_CALL_TIMEOUT_MS = 10000,
    CT_SECOND_HANDLE = CT_SEATS,
    CT_OTHER_SPACE_HANDLE
};

/* What a case asks of the program that runs it. */
enum {
    CT_ALONE = 1 << 0,     /* no other case beside it, so that it has every processor */
    CT_BUSY_WORK = 1 << 1, /* it searches for as long as it may, and keeps a processor busy */
    CT_ASLEEP = 1 << 2,    /* it mostly sleeps, so another case may have its processor */
    CT_REAL_CLOCK = 1 << 3 /* no libfaketime: its locks, files and heap look like a store's */
};

typedef struct ct_case ct_case;

typedef struct ct_case_def {
    const char *id; /* its promise, a slash and a name */
    void (*run)(ct_case *t);
    const char *claim; /* what it holds the store to */
    const char *often; /* the usual cause of a failure */
    int variant;       /* for one function that serves several cases */
    unsigned needs;
} ct_case_def;

/* What the program that runs the cases can offer them. It lasts from case to case. */
typedef struct ct_host {
    ct_store store;
    ct_stage *stage;
    char *const *peer_command; /* starts a process that calls ct_serve; or NULL */
    int stage_fd;              /* which that process finds open, under the same number */
    const char *no_lock_hooks; /* why the lock functions do not report to the kit; or NULL */
    const char *no_stepping;   /* why calls may not be stepped through; or NULL */

    ct_caller caller;
    struct ct_crew *crew;
    int64_t clock_offset_us; /* how far the machine's clock has been moved */
} ct_host;

/* The model's view of a space. */
typedef struct ct_space {
    ct_rows rows;
    cache_time lapsed_through;
    cache_time latest_now;
    uint64_t writes;
    uint64_t evictable_before; /* rows from earlier writes may have made way for others */
    bool had_large_value;
} ct_space;

typedef struct ct_handle {
    bool open;
    uint8_t space;
    cache_time latest_now;
} ct_handle;

struct ct_case {
    const ct_case_def *def;
    ct_host *host;
    ct_stage *stage;
    const cache_traits *traits;
    ct_random random;

    ct_space spaces[CT_SPACES];
    ct_folders folders;
    ct_handle handles[CT_HANDLES];
    uint8_t handle; /* the one that calls go through, */
    uint8_t seat;   /* and who makes them */
    int32_t timeout_ms;
    bool tight;
    bool suspects_any_method; /* so a race's usual cause goes by the calls that were in it */
    bool faults_a_thread;     /* and not another process, whose heap could not be gauged */
    int excuses;              /* how many more calls may fail, after a fault */
    int64_t now_error;        /* added to the now that is passed to a store with its own clock */

    cache_time now; /* the injected clock */
    int64_t longest_grace;

    bool has_killed;
    bool has_leaked;
    int64_t usual_us[CT_NOTE]; /* how long each action takes when nothing is in its way */
    int64_t write_us;          /* how long the latest write took, with nothing in its way */

    int64_t began_us;
    int64_t spent_us;        /* when ct_within last looked */
    int64_t longest_step_us; /* between two such looks */
    jmp_buf *exit;
    struct ct_block *scratch;
};

/* The store, the stage and its settings are filled in first. */
void ct_host_start(ct_host *host);
void ct_host_stop(ct_host *host);

/* Runs the case in new spaces, removes them, and leaves the outcome on the stage. */
void ct_run_case(ct_host *host, const ct_case_def *def);

/*
 * Runs part of a case in a new space, removes the space, and returns how the part ended. The
 * details stay in the stage's outcome until the next attempt, or until ct_conclude adopts them.
 */
ct_status ct_attempt(ct_case *t, void (*part)(ct_case *t, void *argument), void *argument);

/* Ends the case with the status, and whatever else the outcome already holds. */
noreturn void ct_conclude(ct_case *t, ct_status status);
noreturn void ct_conclude_saying(ct_case *t, ct_status status, const char *format, ...)
    CT_PRINTF(3);

#define ct_fail(t, ...) ct_conclude_saying(t, CT_FAIL, __VA_ARGS__)
#define ct_skip(t, ...) ct_conclude_saying(t, CT_SKIP, __VA_ARGS__)

/* Fails, showing the call and those that led to it. The remark stands beside it. */
noreturn void ct_fail_at(ct_case *t, const ct_call *call, const char *format, ...) CT_PRINTF(3);

/* Each skips the case unless the store has what it needs. */
void ct_need(ct_case *t, bool condition, const char *otherwise);
void ct_need_method(ct_case *t, ct_method method);
void ct_need_claim(ct_case *t, uint32_t flag);

/* A length of time for a standard run, as it is at the depth of this one. */
int64_t ct_scaled_us(const ct_case *t, int64_t standard_ms);

/* Whether the case is within such a length of its start. */
bool ct_within(ct_case *t, int64_t standard_ms);

/* For a list that is meant to be finished: false only on a store that is far too slow. */
bool ct_bearable(ct_case *t);

/* Zeroed memory that lasts until the case ends. */
void *ct_scratch(ct_case *t, size_t count, size_t size);

void ct_technique_used(ct_case *t, ct_technique technique);
void ct_technique_barred(ct_case *t, ct_technique technique, const char *obstacle);

static inline bool ct_has(const ct_case *t, int action)
{
    return ct_driver_has(t->host->store.driver, action);
}

static inline bool ct_claims(const ct_case *t, uint32_t flag)
{
    return t->traits->flags & flag;
}

static inline ct_depth ct_depth_of(const ct_case *t)
{
    return t->stage->settings.depth;
}

/* The largest value that the store is sure to keep. */
static inline uint64_t ct_max_value(const ct_case *t)
{
    return t->traits->max_value_size ? t->traits->max_value_size : (uint64_t)CT_MIB;
}

/* How many small live rows the store is sure to hold; UINT64_MAX for no bound. */
static inline uint64_t ct_capacity(const ct_case *t)
{
    if (t->traits->capacity)
        return t->traits->capacity;
    return ct_claims(t, CACHE_EVICTS) ? 100 : UINT64_MAX;
}

#endif
