/* The ways to search for a finding. */
#ifndef CT_FUZZING_ENGINES_H
#define CT_FUZZING_ENGINES_H

#include "findings/finding.h"
#include "jobs/jobs.h"

typedef struct campaign {
    session *s;
    const subject *store;
    int64_t deadline_us;
    ct_deviations tolerated; /* those that it has found */

    uint64_t programs; /* that have run, the one that failed among them */
    uint64_t calls;    /* 0 if the engine does not count them */
    finding *found;    /* shrunk; or NULL */
    bool lost_server;  /* so what was found says nothing of the store */
} campaign;

/* Each returns the exit status. Unless that is a verdict on the store, it has said why. */
int search_builtin(campaign *c);
int search_with_afl(campaign *c);

/*
 * Tries one file of a fuzz target's input. If an engine has seen it make the target crash or hang,
 * which seen_to then says, it is a finding even if it passes here.
 */
int search_input(campaign *c, const char *path, const char *seen_to);

/* Tries such a file, and takes no note of it. */
bool input_fails(campaign *c, const char *path);

static inline unsigned campaign_workers(const campaign *c)
{
    return c->store->workers ? c->store->workers : 2;
}

static inline int64_t campaign_seconds_left(const campaign *c)
{
    return MAX(c->deadline_us - ct_elapsed_us(), 0) / G_USEC_PER_SEC;
}

/* Takes the failure for the campaign's finding, and shrinks it. */
void campaign_settle(campaign *c, const job_result *result);

/* For a job that neither passed nor failed: says why, and returns the exit status. */
int campaign_give_up(const ct_outcome *outcome);

#endif
