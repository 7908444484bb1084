/* One process that has the store loaded and runs cases, as the command sees it. */
#ifndef CT_WORKER_WORKER_H
#define CT_WORKER_WORKER_H

#include "supervisor/subject.h"

#include <sys/types.h>

enum {
    MEMCHECK_EXIT = 97
};

/* All zeros is one that has not been started. */
typedef struct worker {
    pid_t pid;         /* 0 once it has ended */
    ct_shared *shared; /* outlasts the process */
    int control;
    int output;
    GString *printed; /* the end of what the store has printed in this job */
    bool faked;       /* libfaketime drives its clock */
    bool usable;
    GString *unechoed; /* with --verbose, what has yet to be shown and then moved to printed */
} worker;

/* clock_file is for libfaketime, or NULL. Returns false, with errno set, if it cannot start. */
bool worker_start(worker *w, const subject *store, const ct_settings *settings,
                  const char *clock_file);

void worker_assign(worker *w, const char *job, const void *payload, size_t size);

/* Reads what the store has printed, and returns whether the job has been reported done. */
bool worker_listen(worker *w);

/* A number that changes while any of its callers makes progress. */
uint64_t worker_pulse(const worker *w);

/* Asks an idle worker to exit. */
void worker_dismiss(worker *w);

/* Kills it, unless it has been reaped, and whatever it started. The shared state stays. */
void worker_kill(worker *w, bool reaped);

void worker_free(worker *w);

#endif
