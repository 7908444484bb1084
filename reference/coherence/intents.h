/*
 * Writes that have been announced and whose messages have not come. A writer that dies between its
 * write and its message leaves one, and the listener then evicts the name itself.
 */
#ifndef CACHE_COHERENCE_INTENTS_H
#define CACHE_COHERENCE_INTENTS_H

#include "cache/near_table.h"

enum {
    CACHE_MAX_INTENTS = 1024
};

/* All zeros is empty. Only the listener's thread uses it. */
typedef struct cache_intents {
    size_t count;
    struct cache_intent {
        cache_key key;
        int heartbeats;
    } open[CACHE_MAX_INTENTS]; /* the oldest first */
} cache_intents;

void cache_intents_open(cache_intents *intents, cache_table *l1, const cache_key *key);
void cache_intents_close(cache_intents *intents, const cache_key *key);

/* At each heartbeat: evicts the names that are overdue, again and again for a slow writer's sake.
 */
void cache_intents_age(cache_intents *intents, cache_table *l1);

#endif
