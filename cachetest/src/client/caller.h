/* The one way to run a call: lend its arguments, take them back, and police the answer. */
#ifndef CT_CALLER_H
#define CT_CALLER_H

#include "client/shared.h"

/* A store as one process has it loaded. Its threads share the handles. */
typedef struct ct_store {
    const cache_driver *driver;
    void *context;
    void *handles[CT_HANDLES];
} ct_store;

/* Used by one thread at a time. */
typedef struct ct_caller {
    ct_store *store;
    ct_shared *shared;
    ct_slot *slot;
    bool watched;
    cache_call frame;
    uint8_t *pages;
    uint8_t *taken; /* what the latest get handed back */
    size_t taken_size;
    size_t largest; /* of the values lent since the last trim */
    unsigned takes;
    bool took_nonsense;
} ct_caller;

/* Returns false if there is no address space left, as under ulimit -v. */
bool ct_caller_init(ct_caller *caller, ct_store *store, ct_shared *shared, unsigned client);
void ct_caller_destroy(ct_caller *caller);

/* Makes a call that is in the shared state's history, and fills in its answer. */
void ct_perform(ct_caller *caller, ct_call *call);

/* Gives back the pages that large values have touched. */
void ct_caller_trim(ct_caller *caller);

/* The machine's clock, as the store would read it. */
cache_time ct_machine_time(void);

#endif
