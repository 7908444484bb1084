/* Random bytes that tell one row, or one writer of it, from every other. */
#ifndef CACHE_NONCE_H
#define CACHE_NONCE_H

#include "request.h"

#include <unistd.h>

typedef struct cache_nonce {
    uint8_t bytes[16];
} cache_nonce;

/* Not from the hook, which a test may seed alike in every process. */
static inline cache_result cache_nonce_draw(cache_request *request, cache_nonce *nonce)
{
    if (getentropy(nonce, sizeof *nonce) != 0)
        return cache_fail(request, CACHE_CAUSE_SYSTEM, "the random source failed");
    return CACHE_OK;
}

static inline cache_value cache_nonce_value(const cache_nonce *nonce)
{
    return (cache_value){nonce->bytes, sizeof *nonce};
}

#endif
