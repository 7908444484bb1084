/* One call's dealings with a server: its deadline, and what follows from a failure. */
#ifndef CACHE_SERVER_ATTEMPT_H
#define CACHE_SERVER_ATTEMPT_H

#include <cachetest/store.h>

#include <stdbool.h>

typedef enum cache_failure {
    CACHE_REFUSED, /* the server said no, and the link is fit for the next call */
    CACHE_BUSY,    /* the server is known to have done nothing, and may be asked again */
    CACHE_LOST     /* the outcome is unknown: the link is closed, and nothing is resent */
} cache_failure;

typedef struct cache_attempt {
    cache_call *call;
    int64_t deadline; /* on cache_steady_ms's clock, or CACHE_NO_DEADLINE */
    cache_failure failure;
} cache_attempt;

#define CACHE_NO_DEADLINE INT64_MAX

int64_t cache_steady_ms(void);

cache_attempt cache_attempt_begin(cache_call *call);

/* Records a failure, with its message on one line, and returns CACHE_ERROR. */
cache_result cache_attempt_fail(cache_attempt *attempt, cache_failure failure, const char *format,
                                ...) __attribute__((format(printf, 3, 4)));

/* Fails an attempt whose deadline passed while the server was silent. */
cache_result cache_attempt_expire(cache_attempt *attempt);

/* Waits for poll events on a socket. False, with the link lost, once the deadline has passed. */
bool cache_attempt_wait(cache_attempt *attempt, int socket, short events);

#endif
