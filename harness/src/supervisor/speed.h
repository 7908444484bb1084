/* The job behind cachetest bench: how fast a store is at one kind of work. */
#ifndef CT_WORKER_SPEED_H
#define CT_WORKER_SPEED_H

#include "execute/case.h"

enum {
    SPEED_THREAD_LIMIT = 64
};

typedef enum workload {
    HITS,
    MISSES,
    SETS,
    LOCKS, /* an add and a delete_if, counted as one */
    WORKLOAD_COUNT
} workload;

/* The job's payload. It is given the first three, and fills in the rest. */
typedef struct speed {
    workload work;
    unsigned threads;
    int64_t length_us;

    double per_second;
    double p50_us;
    double p99_us;
} speed;

extern const ct_case_def speed_job;

#endif
