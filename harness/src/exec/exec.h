/* A store in another language, as a cache_driver. docs/protocol.md is the other side's manual. */
#ifndef CT_EXEC_H
#define CT_EXEC_H

#include "inject/runtime.h"

#include <cachetest/store.h>

/* Set for a child that may be asked to pause. */
#define EXEC_PAUSES_VARIABLE "CACHETEST_PAUSES"

/*
 * Starts the shell command as this process's one child, and greets it with the seed. The driver
 * has the child's name, and NULL for the methods that it lacks; every handle goes to the same
 * child. Returns NULL, with a message in error, if the child does not start or does not speak the
 * protocol.
 *
 * If the child breaks the protocol later, or dies, one of the calls that wait for it calls fatal,
 * which must not return. Nothing here times out: a stall is the caller's to notice.
 *
 * The child shares the caller's process group, environment and standard error.
 * The caller ignores SIGPIPE from then on.
 */
const cache_driver *exec_driver(const char *command, uint64_t seed,
                                void (*fatal)(const char *message), char *error, size_t capacity);

/* The runtime of the child that exec_driver has started. */
ct_runtime exec_runtime(void);

/*
 * Closes the child's input and waits for it to exit, killing it if it takes two seconds.
 * No call may be running. Does nothing if there is no child.
 */
void exec_stop(void);

#endif
