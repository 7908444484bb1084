/*
 * What the plug-ins that present the cache library as a store have in common. The target is a few
 * words: "memory" or "sqlite" for the store beneath, a layer if there is a choice, and any flaw.
 */
#ifndef ADAPTER_H
#define ADAPTER_H

#include "board.h"
#include "gaps.h"

#include <cachetest/cache.h>

enum {
    NAME_SIZE = 2 * CACHE_KEY_SIZE + 1
};

typedef struct backing {
    beneath real;
    board *board;
} backing;

bool target_has(const cache_config *config, const char *word);

cache_result backing_open(backing *b, cache_call *call, const cache_config *config);
void backing_close(backing *b);

/* Its CACHE_SHARED and CACHE_DURABLE. */
uint32_t backing_flags(const backing *b);

/* A client with no threads, whose clock is the one that the calling thread last set. */
cache_client *backing_client(backing *b, cache_call *call, cache_hooks hooks);

/* Sets this thread's clock, which then stands still, and gives a request with the call's timeout.
 */
cache_request request_at(cache_time now, const cache_call *call);

void name_of(const cache_key *key, char name[static NAME_SIZE]);

cache_result fail(cache_call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));
cache_result pass_on(cache_call *call, const cache_request *request, cache_result result);

#endif
