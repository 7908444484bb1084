/* A store in another language's runtime, which the driver reaches through a bridge. */
#ifndef CT_RUNTIME_H
#define CT_RUNTIME_H

#include "base/base.h"

/* What the kit can learn of it, and do to it, besides call it. */
typedef struct ct_runtime {
    const char *obstacle; /* why nothing in it can be paused; or NULL */

    /* These two take no lock. Asleep is with no thread at work, nor waiting for a processor. */
    bool (*is_asleep)(void);
    int64_t (*cpu_us)(void);

    /* Its live goroutines, tasks, threads and timers; or -1 if the bridge cannot count them. */
    int64_t (*count_tasks)(void);

    /*
     * Pauses what runs outside any call at its nth point from now. The point of a pause that is
     * under way is the first. A call that has to wait for it ends the pause.
     */
    void (*trap)(uint32_t nth);

    /* Where it is paused; or NULL, once the runtime has slept for so many microseconds. */
    const char *(*await_trap)(int64_t sleep_us);

    /* Takes the trap away, and gives what was in it the time to finish. */
    void (*release)(void);
} ct_runtime;

#endif
