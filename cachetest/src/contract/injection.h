/* What the kit does to a call from outside: an action, at a point within it. */
#ifndef CT_INJECTION_H
#define CT_INJECTION_H

#include "base/base.h"

typedef enum ct_point_kind {
    CT_BEFORE_LOCK,
    CT_AFTER_UNLOCK,
    CT_BEFORE_SYSCALL,
    CT_INSIDE_SINK,
    CT_BEFORE_INSTRUCTION,
    CT_IN_RUNTIME,   /* where a bridge says, other than before a lock */
    CT_AFTER_A_WHILE /* nth microseconds into the client's calls; never saved */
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
    CT_IO_WAIT,
    CT_IO_SLEEP
} ct_io_kind;

#define CT_ON(io) (1U << CT_IO_##io)

#define CT_SINK "sink"
#define CT_RETURN                                                                   \
    "return" /* which no call comes to, so it is killed or cut once it has returned \
              */
#define CT_INSTRUCTION "instruction"
#define CT_IN_A_LIBRARY "library"

/*
 * A place in a call where another call can preempt it, or where it can fail or die. The name and
 * the number identify it. The rest is what a dry run saw there.
 */
typedef struct ct_point {
    char name[28]; /* "pthread_mutex_lock", "pwrite64", CT_SINK, CT_INSTRUCTION; empty for any */
    uint32_t nth;  /* of that name, from 1; 0 while a search has yet to choose the point */

    uint8_t kind;
    uint8_t io;
    uint8_t locks_held;
    bool acquires;      /* what comes next may shut other callers out */
    bool syncs;         /* known only while the folder is recorded for a power cut */
    bool by_breakpoint; /* an instruction need not be reached step by step */
    uint16_t steps;     /* an instruction is this many steps past the one at address */
    uintptr_t address;  /* of the lock; or of an instruction, in the store's file */
} ct_point;

typedef enum ct_action {
    CT_NO_ACTION,
    CT_PAUSE,
    CT_KILL,
    CT_TEAR, /* part of a write is done, and then the process is killed */
    CT_FAULT_EIO,
    CT_FAULT_EMFILE,
    CT_FAULT_ENOSPC, /* a write is cut short, and the disk stays full for the rest of the call */
    CT_FAULT_EINTR,
    CT_FAULT_SHORT,
    CT_FAULT_REFUSED,
    CT_FAULT_RESET,
    CT_FAULT_LOST_REPLY,
    CT_FAULT_STALL, /* the request is held back until the call has given up, and then delivered */
    CT_CUT,         /* the power: every process is killed, and the step says what is lost */
    CT_ACTION_COUNT
} ct_action;

/* A set of actions, for a search to choose from. */
#define CT_ONLY(action) (1U << (action))

typedef enum ct_effect {
    CT_NO_EFFECT,
    CT_DELAYS,
    CT_KILLS_IT,
    CT_FAILS_IT
} ct_effect;

typedef struct ct_action_row {
    const char *name; /* in a replay file */
    const char *deed; /* in a report */
    ct_effect effect;
    unsigned fits; /* the kinds of system call that it applies to; 0 for any point */
    int error;     /* for a fault that is no more than an errno */
} ct_action_row;

extern const ct_action_row ct_actions[CT_ACTION_COUNT];

/* All zeros is none. */
typedef struct ct_injection {
    uint8_t action;
    uint16_t hold_ms; /* how long a paused call is kept there, once the others wait for it */
    ct_point point;
} ct_injection;

static inline ct_effect ct_effect_of(const ct_injection *injection)
{
    return ct_actions[injection->action % CT_ACTION_COUNT].effect;
}

bool ct_action_fits(ct_action action, const ct_point *point);

#endif
