/* One call on a store, from its arguments to its answer, as plain data. */
#ifndef CT_CALL_H
#define CT_CALL_H

#include "call/value.h"

/* A call's action is a ct_method, or one of these. */
enum {
    CT_OPEN = CT_METHOD_COUNT,
    CT_CLOSE,
    CT_DESCRIBE,
    CT_DROP,
    CT_NOTE /* not a call: something that happened between calls, told in value.head */
};

typedef enum ct_progress {
    CT_PLANNED,
    CT_STARTED,
    CT_RETURNED
} ct_progress;

/* Ways to break the interface, whatever the rows hold. */
typedef enum ct_abuse {
    CT_NO_ABUSE,
    CT_WRONG_RESULT,
    CT_SILENT_ERROR,
    CT_SINK_TWICE,
    CT_SINK_ON_MISS,
    CT_NO_SINK_ON_HIT,
    CT_SINK_NONSENSE,
    CT_WROTE_TO_LOAN
} ct_abuse;

typedef struct ct_call {
    uint8_t action;
    uint8_t seat;   /* who makes it */
    uint8_t handle; /* through which handle */
    uint8_t space;  /* on which space */
    bool tight;     /* lend the key and value with nothing readable after them */
    bool excused;   /* the kit has given it cause to fail, */
    bool cramped;   /* or to be out of room */
    bool meddled;   /* its seat's meddling says what the kit did to it */
    int32_t timeout_ms;
    cache_key key;
    ct_value value;
    cache_time expires;
    cache_time now;

    uint8_t progress;
    uint8_t abuse;
    cache_result result;
    ct_digest seen; /* the value passed in, or the one that a get handed back */
    int64_t start;  /* tickets, which order the calls of all seats */
    int64_t end;
    int64_t took_us;  /* measured only where calls overlap */
    cache_time clock; /* for a store with its own clock: the machine's, as the call began */
    int64_t drift;    /* and how far that moved during the call */
} ct_call;

static inline bool ct_call_has_key(const ct_call *call)
{
    return call->action < CT_PRUNE;
}

static inline bool ct_call_writes_value(const ct_call *call)
{
    return call->action == CT_SET || call->action == CT_ADD;
}

/* A process may be killed after its call has returned, and before it has taken a ticket. */
static inline bool ct_call_ended(const ct_call *call)
{
    return call->progress == CT_RETURNED && call->end;
}

/* Whether two calls were under way at once. */
bool ct_calls_overlap(const ct_call *a, const ct_call *b);

const char *ct_action_name(int action);
const char *ct_abuse_text(ct_abuse abuse);

/* The call as the model sees it, but for what has lapsed. Its action is a ct_method. */
ct_op ct_call_op(const ct_call *call, const cache_traits *traits);

#endif
