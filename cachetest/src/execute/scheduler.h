/* Runs batches of calls at once, in an order that the kit controls. It takes no lock meanwhile. */
#ifndef CT_SCHEDULER_H
#define CT_SCHEDULER_H

#include "client/pool.h"

enum {
    CT_STALLED_TIMEOUT_MS = 50
};

/* How long calls take with nothing in their way, to tell one that waits from one that is slow. */
typedef struct ct_pace {
    int64_t usual_us[CT_OPERATION_COUNT];
    int64_t write_us; /* the latest write */
    int64_t extra_us; /* allowed on top */
} ct_pace;

typedef struct ct_overlap {
    size_t count;
    ct_batch batches[CT_THREAD_COUNT];
    const char *schedule; /* as in ct_step; NULL to let them all run at once */
} ct_overlap;

typedef struct ct_overlap_end {
    bool blocked;           /* a client was seen to wait while another was paused, */
    uintptr_t lock;         /* for this lock, or 0 if that is not known */
    unsigned died;          /* the client whose process ended unasked, or 0 */
    const ct_call *overdue; /* a stalled call that did not return in time, or NULL */
} ct_overlap_end;

/*
 * After each letter of the schedule, every batch under way gets to its point, its end or a wait.
 * A call that comes to its injection is marked in the history. Unless a client died or is overdue,
 * each is idle or killed on return.
 */
ct_overlap_end ct_run_overlap(ct_pool *pool, ct_pace *pace, const ct_overlap *overlap);

#endif
