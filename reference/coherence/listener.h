/* Delivers a channel's messages to a near cache, and suspends its L1 whenever it cannot. */
#ifndef CACHE_COHERENCE_LISTENER_H
#define CACHE_COHERENCE_LISTENER_H

#include "intents.h"

typedef struct cache_listener {
    /* Set by the owner before cache_listener_start. */
    cache_near *near;
    const char *channel;
    int64_t heartbeat_ms;

    atomic_bool listening;
    atomic_bool has_published; /* set by the owner; cleared when the connection is lost */

    void *address;
    pthread_t thread;
    pthread_mutex_t mutex; /* lets other threads interrupt it */
    pthread_cond_t wake;
    atomic_bool stopping;
    void *subscriber; /* a link, or NULL */
    void *witness;    /* another, to ask the server's role, which a subscriber may not */
    cache_intents intents;
} cache_listener;

/* Returns once it is subscribed. After an error there is nothing to stop. */
cache_result cache_listener_start(cache_listener *self, cache_request *request, const char *target);
void cache_listener_stop(cache_listener *self);

/* From any thread: makes it take its connection for lost. */
void cache_listener_interrupt(cache_listener *self);

#endif
