/* One step of a test, as plain data: who does what, when, and what the kit does to it meanwhile. */
#ifndef CT_STEP_H
#define CT_STEP_H

#include "contract/injection.h"
#include "contract/loss.h"
#include "contract/value.h"

/* Clients make the calls. Client 0 is the runner's own thread, and cannot be paused. */
enum {
    CT_THREAD_COUNT = 10,
    CT_PROCESS_COUNT = 3,
    CT_FIRST_THREAD = 1,
    CT_FIRST_PROCESS = CT_FIRST_THREAD + CT_THREAD_COUNT,
    CT_CLIENTS = CT_FIRST_PROCESS + CT_PROCESS_COUNT,
    CT_SCHEDULED_CLIENTS = 4 /* the most in one overlap, unless they run freely */
};

/* Each client's own handle has the client's number. Threads may also use client 0's, or these. */
enum {
    CT_SECOND_HANDLE = CT_CLIENTS,
    CT_OTHER_SPACE_HANDLE,
    CT_HANDLES,
    CT_SPACES = 2
};

enum {
    CT_DISRUPTION_LIMIT = 8 /* --disrupt commands */
};

/* How an overlap runs if the kit does not schedule it. Such a step is never saved. */
enum {
    CT_FREELY = 1 << 0,
    CT_IN_LOCKSTEP = 1 << 1, /* the clients meet before each call */
    CT_SHAKEN = 1 << 2       /* they give up the processor at random points */
};

/* For CT_NAME_SPACES. */
#define CT_NAMES_ALIKE "alike"
#define CT_NAME_IS_PREFIX "prefix"

/* Fields that its operation does not have are 0. */
typedef struct ct_step {
    uint8_t op;
    uint8_t client;
    uint8_t handle;
    bool tight;     /* nothing can be read past the key and the value */
    bool patient;   /* timeout_ms is 0 */
    bool restless;  /* its first wait on a condition wakes for no reason, as POSIX allows */
    bool spread;    /* each repeat is on another key, of a series that starts with its own */
    bool joins;     /* it is in one overlap with the step before */
    uint32_t again; /* how many more times the call is made */
    int32_t skew;   /* added to the now that is passed to a store with its own clock */
    int64_t at;
    int64_t expires; /* or CACHE_NEVER */
    cache_key key;
    ct_value value;
    ct_injection injection;

    /*
     * On the first step of an overlap. Its clients are A, B, C and D, in order. A letter starts
     * that client, and the same letter again ends its pause, so in "ABA" the second preempts the
     * first. After the last letter the rest start, and then go on, in order.
     */
    char schedule[2 * CT_SCHEDULED_CLIENTS + 1];
    uint8_t unscheduled;

    int64_t by;
    bool hasty; /* timeout_ms is so short that it may fail */
    /* For client 0: each call is on a new thread, and any second handle is new too. They last until
     * a close. */
    bool newcomer;
    bool binding; /* an open that meets a fault and says ok has to leave a handle that recovers */
    uint16_t sleepless_ms; /* so much of its sleep is skipped, to stand for a long wait */
    uint8_t disruption;    /* which --disrupt command, from 0 */
    ct_loss loss;          /* to its power cut */
} ct_step;

static inline bool ct_is_process(unsigned client)
{
    return client >= CT_FIRST_PROCESS && client < CT_CLIENTS;
}

static inline unsigned ct_space_of(unsigned handle)
{
    return handle == CT_OTHER_SPACE_HANDLE;
}

/* Whether expires is a time: a row's, or the one that a clock is set to. */
static inline bool ct_has_expiry(const ct_step *step)
{
    return (ct_is(step->op, CT_TAKES_EXPIRY) && step->expires != CACHE_NEVER) ||
           step->op == CT_SET_CLOCK;
}

/* Whether the step ends in the death of its process. */
static inline bool ct_step_kills(const ct_step *step)
{
    return step->op == CT_KILL_PROCESS || ct_effect_of(&step->injection) == CT_KILLS_IT;
}

static inline bool ct_step_cuts(const ct_step *step)
{
    return step->op == CT_CUT_POWER || step->injection.action == CT_CUT;
}

/* The key of the step's nth call, from 0. */
cache_key ct_step_key(const ct_step *step, uint32_t nth);

/* Changes the operation, and clears what the new one does not take. */
void ct_step_become(ct_step *step, ct_operation op);

#endif
