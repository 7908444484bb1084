/* The handle that every base shares, and the lawful methods, composed of the specimen's steps. */
#ifndef ZOO_PLAIN_H
#define ZOO_PLAIN_H

#include "bases/locks.h"
#include "bases/table.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct handle {
    guard guard;
    table rows;
    _Atomic cache_time horizon; /* the highest now so far, if the specimen observes it */
    char *dir;
    void *medium; /* the base's own */
    void *state;  /* the specimen's own */
} handle;

static inline handle *handle_of(void *store)
{
    return store;
}

static inline guard *guard_of(void *store)
{
    return &handle_of(store)->guard;
}

static inline void *state_of(void *store)
{
    return handle_of(store)->state;
}

OPEN(plain_open);
void plain_close(void *store);
GET(plain_get);
SET(plain_set);
ADD(plain_add);
DELETE(plain_delete);
DELETE_IF(plain_delete_if);
PRUNE(plain_prune);

/* For callers that hold the lock. Each answers yes, no or an error. */
cache_result load_live(ON_KEY, cache_time now, record *found);
cache_result is_live(ON_KEY, cache_time now);
DELETE_IF(holds);
SET(keep); /* saves, unless the value is over the stated limit */

/* Holds the specimen's lock to the end of the block, or returns an error from the method. */
#define LOCKED(intent)                                          \
    void *held __attribute__((cleanup(release_lock), unused)) = \
        self.lock->enter(store, call, intent) ? store : NULL;   \
    if (!held)                                                  \
    return CACHE_ERROR

/* Declares a record whose buffer is freed at the end of the block. */
#define RECORD(name) record name __attribute__((cleanup(release_record))) = {0}

static inline void release_lock(void **held)
{
    if (*held)
        self.lock->leave(*held);
}

void release_record(record *loaded);

static inline cache_result deliver(cache_sink sink, cache_value value)
{
    sink.take(sink.user, value.data, value.size);
    return CACHE_OK;
}

/* Yes for no and no for yes. An error stays one. */
static inline cache_result negate(cache_result answer)
{
    return answer == CACHE_ERROR ? CACHE_ERROR : answer == CACHE_OK ? CACHE_NO : CACHE_OK;
}

static inline bool writes(const request *r)
{
    return r->method == DO_SET || r->method == DO_ADD;
}

bool same_value(cache_value a, cache_value b);
cache_value clip(cache_value value, size_t limit);
void *allocate(size_t size) __attribute__((returns_nonnull));        /* zeroed */
void *duplicate(cache_value value) __attribute__((returns_nonnull)); /* with a NUL after it */
void raise_to(_Atomic cache_time *horizon, cache_time now);

cache_result fail(cache_call *call, const char *why);
cache_result fail_errno(cache_call *call, const char *what);

int64_t clock_us(clockid_t clock);
cache_time real_time(void);

/* When the call's budget ends, and how many milliseconds are left until then: -1 for no limit. */
int64_t deadline_of(const cache_call *call);
int time_left(int64_t deadline);

#endif
