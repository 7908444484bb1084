/* Reads through one release of the cache library, which is linked into a module of its own. */
#ifndef BENCH_HITS_SUBJECT_H
#define BENCH_HITS_SUBJECT_H

#include <stdbool.h>

typedef struct workload {
    const char *title;
    bool near, sqlite;
    bool from_l2; /* L1 is full */
    int calls;    /* in a round */
} workload;

typedef struct subject {
    void (*open)(const workload *work, const char *file);
    void (*read)(void); /* one round; ends the program if a read misses */
    void (*close)(void);
} subject;

extern const subject the_subject;

#endif
