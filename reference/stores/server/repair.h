/*
 * Makes a link fit for use, in the background. A repair can outlast the call that began it, so a
 * caller with little time neither wastes a connection that is half made nor leaves work behind.
 */
#ifndef CACHE_SERVER_REPAIR_H
#define CACHE_SERVER_REPAIR_H

#include "connector.h"

typedef struct cache_repair cache_repair;

typedef enum cache_remedy {
    CACHE_RECONNECT, /* connects, unless there is a link and it answers */
    CACHE_CANCEL     /* ends the work of a link that was late */
} cache_remedy;

/*
 * Takes the link, which may be NULL. timeout_ms is that of the call which waits for the outcome.
 * Returns NULL if there is no memory or thread for it.
 */
cache_repair *cache_repair_start(const cache_connector *connector, const cache_config *config,
                                 cache_remedy remedy, void *link, int64_t timeout_ms,
                                 int64_t deadline);

bool cache_repair_is_over(const cache_repair *repair);
bool cache_repair_await(cache_repair *repair, int64_t deadline);

/* Frees a repair that is over. Returns its link, or fails the attempt (if any) and returns NULL. */
void *cache_repair_finish(cache_repair *repair, cache_attempt *attempt);

void cache_repair_abandon(cache_repair *repair);

#endif
