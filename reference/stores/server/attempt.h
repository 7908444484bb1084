/* One call's dealings with a server: its deadline, and what follows from a failure. */
#ifndef CACHE_SERVER_ATTEMPT_H
#define CACHE_SERVER_ATTEMPT_H

#include <cachetest/store.h>

#include <stdbool.h>

typedef enum cache_failure {
    CACHE_REFUSED,   /* the server said no, and the link is fit for the next call */
    CACHE_CUT_SHORT, /* the same, because a statement ran for longer than the server allows */
    CACHE_BUSY,      /* the server is known to have done nothing, and may be asked again */
    CACHE_LATE,      /* the deadline passed, and the server may still be at work */
    CACHE_LOST,      /* the outcome is unknown: the link is closed, and nothing is resent */
    CACHE_DEMOTED    /* the server takes no more writes: only a new link can find the primary */
} cache_failure;

typedef struct cache_attempt {
    cache_call *call;
    int64_t deadline; /* on cache_steady_ms's clock, or CACHE_NO_DEADLINE */
    cache_failure failure;
} cache_attempt;

#define CACHE_NO_DEADLINE INT64_MAX

int64_t cache_steady_ms(void);

cache_attempt cache_attempt_begin(cache_call *call);

/* A step of an attempt, which has until the attempt's deadline but no more than so long. */
cache_attempt cache_attempt_within(const cache_attempt *attempt, int64_t ms);

/* Records a failure, with its message on one line, and returns CACHE_ERROR. */
cache_result cache_attempt_fail(cache_attempt *attempt, cache_failure failure, const char *format,
                                ...) __attribute__((format(printf, 3, 4)));

/* Fails an attempt whose deadline passed while the server was silent. */
cache_result cache_attempt_expire(cache_attempt *attempt);

/* Waits for poll events on a socket. False, with the attempt failed, once it is too late. */
bool cache_attempt_wait(cache_attempt *attempt, int socket, short events);

#endif
