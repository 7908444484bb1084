#include "attempt.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

int64_t cache_steady_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

cache_attempt cache_attempt_begin(cache_call *call)
{
    cache_attempt attempt = {.call = call};
    /* The clock rounds down, and a call may not give up early. */
    int64_t start = cache_steady_ms() + 1;
    bool limited = call->timeout_ms != 0 && call->timeout_ms < CACHE_NO_DEADLINE - start;
    attempt.deadline = limited ? start + call->timeout_ms : CACHE_NO_DEADLINE;
    return attempt;
}

cache_attempt cache_attempt_within(const cache_attempt *attempt, int64_t ms)
{
    int64_t now = cache_steady_ms();
    return (cache_attempt){attempt->call,
                           ms < attempt->deadline - now ? now + ms : attempt->deadline};
}

static void squeeze_into_one_line(char *text)
{
    char *end = text;
    for (const char *next = text; *next; next++) {
        if (*next != ' ' && !iscntrl((unsigned char)*next))
            *end++ = *next;
        else if (end > text && end[-1] != ' ')
            *end++ = ' ';
    }
    if (end > text && end[-1] == ' ')
        end--;
    *end = '\0';
}

cache_result cache_attempt_fail(cache_attempt *attempt, cache_failure failure, const char *format,
                                ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(attempt->call->error, sizeof attempt->call->error, format, args);
    va_end(args);
    squeeze_into_one_line(attempt->call->error);
    attempt->failure = failure;
    return CACHE_ERROR;
}

cache_result cache_attempt_expire(cache_attempt *attempt)
{
    return cache_attempt_fail(attempt, CACHE_LATE,
                              "timed out: the server did not answer within %" PRId64 " ms",
                              attempt->call->timeout_ms);
}

bool cache_attempt_wait(cache_attempt *attempt, int socket, short events)
{
    struct pollfd wanted = {.fd = socket, .events = events};
    for (int64_t left; (left = attempt->deadline - cache_steady_ms()) > 0;) {
        int ready = poll(&wanted, 1, left > INT_MAX ? -1 : (int)left);
        if (ready > 0)
            return true;
        if (ready < 0 && errno != EINTR) {
            cache_attempt_fail(attempt, CACHE_LOST, "cannot wait for the server: %m");
            return false;
        }
    }
    cache_attempt_expire(attempt);
    return false;
}
