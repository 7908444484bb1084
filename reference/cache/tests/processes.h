/* Clients in real processes, on one SQLite file and one clock, that can be stopped at any call. */
#ifndef CACHE_PROCESSES_H
#define CACHE_PROCESSES_H

#include "testing.h"

#include <cachetest/near.h>

#include <stdatomic.h>
#include <sys/types.h>

enum {
    HOUR = 3600000
};

/* In memory that every process shares. */
extern _Atomic cache_time *shared_now;

/* cmocka group fixtures. */
int processes_set_up(void **state);
int processes_tear_down(void **state);

void *shared_zeros(size_t size);

/* Whether the clients opened from now on have a store without add and delete_if. */
extern bool store_is_minimal;

/* The sleep hook may be NULL. No client may be open across a spawn. */
cache_client *open_client(void (*sleep)(void *user, int64_t ms));

/* Runs the job in a child, which fails if the job returns false. */
pid_t spawn(bool (*job)(void));

/* In a child: it stops before each call to the store from now on. */
void stop_at_each_call(void);

/* Waits for a child to stop. False, with *child set to 0, if it has finished. */
bool await_stop(pid_t *child);

/* Lets a stopped child make one call, and then is as await_stop. */
bool step(pid_t *child);

/* These do nothing if it has finished. */
void run_to_the_end(pid_t *child);
void kill_child(pid_t *child);

#endif
