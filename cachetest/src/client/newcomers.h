/* Threads that each make one call and then stay alive, as those of a large server do. */
#ifndef CT_NEWCOMERS_H
#define CT_NEWCOMERS_H

#include "client/caller.h"

#include <pthread.h>

enum {
    CT_NEWCOMER_LIMIT = 400
};

/* All zeros is none. */
typedef struct ct_newcomers {
    pthread_t threads[CT_NEWCOMER_LIMIT];
    size_t count;
    void *handles[CT_NEWCOMER_LIMIT]; /* second handles that were set aside, and are still open */
    size_t handle_count;
    ct_caller *caller; /* lent to the newest, with its call */
    ct_call *call;
    _Atomic uint32_t has_called;
    _Atomic uint32_t dismissed;
} ct_newcomers;

/* Returns once the call has, or false if no thread could be started. */
bool ct_perform_as_newcomer(ct_newcomers *all, ct_caller *caller, ct_call *call);

void ct_dismiss_newcomers(ct_newcomers *all);

#endif
