/* The one way to run a call: lend its arguments, take them back, and police the answer. */
#ifndef CT_CALLER_H
#define CT_CALLER_H

#include "call/stage.h"

/* A store as one process has it loaded. Its threads share the handles. */
typedef struct ct_store {
    const cache_driver *driver;
    void *context;
    void *handles[CT_HANDLES];
} ct_store;

/* Lets a race follow a call: told when the store gets control, is in the sink, and returns. */
typedef struct ct_watcher {
    void (*enter)(ct_seat *seat);
    void (*in_sink)(ct_seat *seat);
    void (*leave)(ct_seat *seat);
} ct_watcher;

/* Used by one thread at a time. */
typedef struct ct_caller {
    ct_store *store;
    ct_stage *stage;
    ct_seat *seat;
    const ct_watcher *watcher; /* or NULL */
    cache_call frame;
    uint8_t *pages;
    const uint8_t *taken; /* what the latest get handed back */
    size_t taken_size;
    unsigned takes;
    bool took_nonsense;
} ct_caller;

/* Returns false if there is no address space left, as under ulimit -v. */
bool ct_caller_init(ct_caller *caller, ct_store *store, ct_stage *stage, unsigned seat);
void ct_caller_destroy(ct_caller *caller);

/* Makes a call that is in the stage's journal, and fills in its answer. */
void ct_perform(ct_caller *caller, ct_call *call);

bool ct_driver_has(const cache_driver *driver, int action);

/* Returns NULL if the kit can use the driver, and otherwise why not, written into text. */
const char *ct_driver_flaw(const cache_driver *driver, char *text, size_t capacity);

/* The machine's clock, as the store would read it. */
cache_time ct_machine_time(void);

#endif
