/*
 * A running case: its spaces, its clock, its oracle and its outcome.
 *
 * A failure or a skip ends the case on the spot, by longjmp. So a case owns nothing that needs
 * freeing but what ct_scratch gave it, and only its own thread calls these functions.
 */
#ifndef CT_CASE_H
#define CT_CASE_H

#include "base/folders.h"
#include "client/newcomers.h"
#include "contract/driver.h"
#include "execute/scheduler.h"
#include "oracle/oracle.h"

#include <setjmp.h>
#include <stdnoreturn.h>

enum {
    CT_CALL_TIMEOUT_MS = 10000,
    CT_HASTY_TIMEOUT_MS = 2
};

/* What a case asks of whatever runs it. */
enum {
    CT_ALONE = 1 << 0,       /* no other case beside it, so that it has every processor */
    CT_BUSY_WORK = 1 << 1,   /* it keeps a processor busy */
    CT_ASLEEP = 1 << 2,      /* it mostly sleeps, so another case may have its processor */
    CT_REAL_CLOCK = 1 << 3,  /* no libfaketime: its locks, files and heap look like a store's */
    CT_PLANS = 1 << 4,       /* it counts its own programs, with EACH_PROGRAM; any other is one */
    CT_ANY_METHOD = 1 << 5,  /* the hint for a race goes by the calls that were in it */
    CT_ANY_PROMISE = 1 << 6, /* its programs may break any, whatever its id says */
    CT_SHOWS_ALL = 1 << 7,   /* its counterexample is its whole program */
    CT_WAITS_LONG =
        1 << 8,          /* for a clock that cannot be moved. If it is skipped, nothing expired */
    CT_LAST = 1 << 9,    /* no other case after it, since it may leave the server changed */
    CT_PATIENT = 1 << 10 /* it waits for a server that is recovering from a disruption */
};

/* Also among its needs: the extra that it is about. A store without that is not asked. */
#define CT_WITH(method) (1U << (16 + (method)))
#define CT_WITH_FOREVER (1U << 31)

typedef struct ct_case ct_case;

typedef struct ct_case_def {
    const char *id; /* its promise, a slash and a name */
    void (*run)(ct_case *t);
    const char *claim; /* what it holds the store to */
    const char *hint;  /* the usual cause of a failure */
    int variant;       /* for one function that serves several cases */
    unsigned needs;
} ct_case_def;

/* The methods that the case is about, if they are extras, each a bit. */
static inline unsigned ct_extras_of(const ct_case_def *def)
{
    return (def->needs & ~CT_WITH_FOREVER) / CT_WITH(0);
}

/* What the process that runs the cases can offer them. It lasts from case to case. */
typedef struct ct_host {
    ct_site site;
    const char *no_lock_hooks; /* why the lock functions do not report to the kit; or NULL */
    const char *no_stepping;   /* why calls may not be stepped through; or NULL */

    ct_caller caller;
    ct_pool pool;
    ct_newcomers newcomers;
    ct_step *overlap; /* the steps of the one under way, with their keys and times filled in */
    int64_t clock_offset_us; /* how far the machine's clock has been moved */
} ct_host;

typedef struct ct_handle {
    bool open;
    bool impaired;      /* its open met a fault, so it need never work, though it may not lie */
    bool ailing;        /* it has met a fault, and has not said yes to anything since */
    bool has_own_clock; /* its process is under libfaketime */
    uint8_t retries;    /* how many more calls may fail, after a fault */
} ct_handle;

typedef struct ct_disruption {
    bool is_under_way, is_ending;
    bool awaits_answer;    /* its command is running */
    int line;              /* to the disrupter */
    int64_t recover_by_us; /* once it has ended; or 0 */
} ct_disruption;

struct ct_case {
    const ct_case_def *def;
    ct_host *host;
    ct_shared *shared;
    ct_history *history;
    const cache_traits *traits;
    ct_random random;
    ct_step manner; /* of a hand-written case's next calls: their client, handle and the like */

    ct_oracle oracle;
    ct_folders folders;
    ct_handle handles[CT_HANDLES];
    ct_pace pace;
    ct_call stand_in;     /* the answer of the latest step that had them */
    cache_time now;       /* the injected clock */
    bool has_killed;      /* in these spaces */
    ct_unsynced unsynced; /* at the latest power cut */
    ct_disruption disruption;

    uint64_t program;   /* the index of the one under way */
    unsigned warmed_up; /* the operations that a search has made at least once, each a bit */
    bool has_seen_a_wait;
    uint64_t stock; /* how many more executions have had their rows written beforehand */
    struct ct_known_path *known_paths;
    int64_t deadline_us;
    jmp_buf *exit;
    struct ct_block *scratch;
};

/* Its site, and the settings there, are filled in first. */
void ct_host_start(ct_host *host);
void ct_host_stop(ct_host *host);

/* Runs the case in new spaces, removes them, and leaves the outcome on the shared state. */
void ct_run_case(ct_host *host, const ct_case_def *def);

/*
 * Runs part of a case in a new space, removes the space, and returns how the part ended. The
 * details stay in the shared state's outcome until the next attempt, or until ct_conclude adopts
 * them.
 */
ct_status ct_attempt(ct_case *t, void (*part)(ct_case *t, void *argument), void *argument);

/* Ends the case with the status, and whatever else the outcome already holds. */
noreturn void ct_conclude(ct_case *t, ct_status status);
noreturn void ct_conclude_saying(ct_case *t, ct_status status, const char *format, ...)
    CT_PRINTF(3);

#define ct_skip(t, ...) ct_conclude_saying(t, CT_SKIP, __VA_ARGS__)
/* For the trouble of the kit or the machine, which is neither a skip nor a failure. */
#define ct_give_up(t, ...) ct_conclude_saying(t, CT_NO_VERDICT, __VA_ARGS__)
#define ct_fail(t, kind, ...) \
    ((t)->shared->outcome.failure.violation = (kind), ct_conclude_saying(t, CT_FAIL, __VA_ARGS__))

/* Fails the case if the verdict has a violation. */
void ct_uphold(ct_case *t, ct_verdict verdict);

/* Fails it unless some order explains the calls that the oracle has deferred. */
void ct_settle(ct_case *t);

/* Says that a failure from here on can be understood without the calls so far. */
void ct_scene(ct_case *t);

/* Each skips the case unless the store has what it needs. */
static inline void ct_need(ct_case *t, bool condition, const char *otherwise)
{
    if (!condition)
        ct_skip(t, "%s", otherwise);
}

void ct_need_method(ct_case *t, ct_operation method);
void ct_need_claim(ct_case *t, uint32_t flag);

/* Zeroed memory that lasts until the case ends. */
void *ct_scratch(ct_case *t, size_t count, size_t size);

void ct_technique_used(ct_case *t, ct_technique technique);

/* The first is for a technique that cannot reach such a store, and the second for this machine. */
void ct_technique_barred(ct_case *t, ct_technique technique, const char *obstacle);
void ct_technique_forbidden(ct_case *t, ct_technique technique, const char *obstacle);

/* Whether a search may plan such a step. One that a store of locks alone lacks has stand-ins. */
static inline bool ct_has(const ct_case *t, ct_operation op)
{
    return ct_is(op, CT_REQUIRED) || ct_driver_has(t->host->site.store.driver, op);
}

static inline bool ct_claims(const ct_case *t, uint32_t flag)
{
    return t->traits->flags & flag;
}

static inline ct_depth ct_depth_of(const ct_case *t)
{
    return t->shared->settings.depth;
}

static inline uint64_t ct_max_value(const ct_case *t)
{
    return ct_claimed_value_size(t->traits);
}

static inline uint64_t ct_capacity(const ct_case *t)
{
    return ct_claimed_capacity(t->traits);
}

#endif
