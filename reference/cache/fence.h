/*
 * Numbers that only grow, from one counter that never expires and serves the whole space.
 *
 * A store may lose the counter: it is cleared, or lives in memory. So a counter starts from the
 * clock. Two instances that each added the time to one counter would double it, so each seeds a
 * counter of its own, and a second row, taken with add, says whose is in use.
 */
#ifndef CACHE_FENCE_H
#define CACHE_FENCE_H

#include "client.h"

/* The store must have add, delete_if and increment. */
cache_result cache_fence_draw(cache_client *cache, cache_request *request, int64_t *number);

#endif
