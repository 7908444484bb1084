/* The memory store's target: none, or max_size=N. */
#ifndef CACHE_MEMORY_TARGET_H
#define CACHE_MEMORY_TARGET_H

#include <cachetest/store.h>

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MAX_ROWS = 1000000000
};

static cache_result parse_target(cache_call *call, const char *target, size_t *max_size)
{
    char name[10], digits[11], extra;
    *max_size = 0;
    if (!target || sscanf(target, " %c", &extra) != 1)
        return CACHE_OK;
    if (sscanf(target, " %9[^= ] = %10[0-9] %c", name, digits, &extra) == 2 &&
        strcasecmp(name, "max_size") == 0)
        *max_size = strtoull(digits, NULL, 10);
    if (*max_size >= 1 && *max_size <= MAX_ROWS)
        return CACHE_OK;
    snprintf(call->error, sizeof call->error,
             "the target must be max_size=N, with N from 1 to %d, not \"%s\"", MAX_ROWS, target);
    return CACHE_ERROR;
}

#endif
