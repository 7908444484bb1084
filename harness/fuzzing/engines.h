/* The ways to search for a finding. */
#ifndef CT_FUZZING_ENGINES_H
#define CT_FUZZING_ENGINES_H

#include "fuzzing/finding.h"

typedef struct campaign {
    session *s;
    const subject *store;
    int64_t deadline_us;

    uint64_t programs;
    uint64_t calls; /* 0 if the engine does not count them */
    finding *found; /* shrunk; or NULL */
} campaign;

/* Each returns the exit status. Unless that is a verdict on the store, it has said why. */
int search_builtin(campaign *c);

static inline unsigned campaign_workers(const campaign *c)
{
    return c->store->workers ? c->store->workers : 2;
}

/* For a job that neither passed nor failed: says why, and returns the exit status. */
int campaign_give_up(const ct_outcome *outcome);

#endif
