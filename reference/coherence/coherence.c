/* Opens a near cache with a listener, and sends its messages. */
#include "cache/near_state.h"
#include "cache/request.h"
#include "cache/store_calls.h"
#include "channel.h"
#include "listener.h"

#include <cachetest/coherence.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_HEARTBEAT_MS = 1000,
    LONGEST_SEND_MS = 2000 /* others serve the old value until a send has worked or failed */
};

struct cache_coherence {
    cache_client *cache;
    cache_near *near;
    char channel[CACHE_SPACE_SIZE];
    void *publishers; /* a pool */
    cache_listener listener;
};

/* Sending */

typedef struct message {
    const char *channel, *version, *name;
    bool *met_replica;
} message;

static cache_result send_unchecked(void *link, cache_attempt *attempt, const void *request)
{
    const message *sent = request;
    return cache_redis_done(cache_redis_command(link, attempt, "PUBLISH " CACHE_CHANNEL " %s%s",
                                                sent->channel, sent->version, sent->name));
}

/* It asks the role afterwards, as the server may be demoted at any moment before. */
static cache_result send_through_primary(void *link, cache_attempt *attempt, const void *request)
{
    const message *sent = request;
    cache_result result = send_unchecked(link, attempt, sent);
    if (result == CACHE_OK)
        result = cache_channel_is_primary(link, attempt);
    *sent->met_replica = result == CACHE_NO;
    return result == CACHE_OK ? CACHE_OK : CACHE_ERROR;
}

static cache_result send_within(cache_coherence *self, const cache_request *request,
                                cache_call *call, cache_exchange *exchange, const message *sent)
{
    cache_call_begin(self->cache, request, call);
    if (!call->timeout_ms || call->timeout_ms > LONGEST_SEND_MS)
        call->timeout_ms = LONGEST_SEND_MS;
    return cache_pool_run(self->publishers, call, exchange, sent);
}

/* A failure does not stop the write, and will show again when that is published. */
static void announce(void *user, const cache_request *request, const char *name)
{
    cache_coherence *self = user;
    cache_request half = cache_half_of(&self->cache->hooks, request);
    if (self->listener.listening)
        send_within(self, &half, &(cache_call){0}, send_unchecked,
                    &(message){self->channel, CACHE_INTENT, name});
}

static cache_result publish(void *user, cache_request *request, const char *name,
                            const char *version)
{
    cache_coherence *self = user;
    cache_request own = cache_with_grace(&self->cache->hooks, request);
    cache_call call;
    self->listener.has_published = true;
    /* The pool drops its links to a demoted server, so a second try can find the new primary. */
    for (int tries = 0; tries < 2; tries++) {
        bool met_replica = false;
        if (send_within(self, &own, &call, send_through_primary,
                        &(message){self->channel, version, name, &met_replica}) == CACHE_OK)
            return CACHE_OK;
        if (!met_replica)
            break;
        cache_listener_interrupt(&self->listener);
    }
    return cache_fail(request, CACHE_CAUSE_CALLBACK, call.error);
}

/* Opening and closing */

static cache_result ping(void *link, cache_attempt *attempt, cache_traits *traits)
{
    (void)traits;
    return cache_redis_done(cache_redis_command(link, attempt, "PING"));
}

static cache_result connect_both(cache_coherence *self, cache_request *request,
                                 const cache_coherence_options *options)
{
    cache_config config = {.target = options->target,
                           .space = options->channel ? options->channel : "cache"};
    cache_call call;
    cache_call_begin(self->cache, request, &call);
    if (cache_pool_open(&cache_redis_connector, ping, &call, &config, &self->publishers) !=
        CACHE_OK)
        return cache_call_end(request, &call, CACHE_ERROR);

    snprintf(self->channel, sizeof self->channel, "%s", config.space);
    self->listener.near = self->near;
    self->listener.channel = self->channel;
    self->listener.heartbeat_ms =
        options->heartbeat_ms > 0 ? options->heartbeat_ms : DEFAULT_HEARTBEAT_MS;
    return cache_listener_start(&self->listener, request, config.target);
}

static void release(cache_coherence *self)
{
    if (self->publishers)
        cache_pool_close(self->publishers);
    cache_near_close(self->near);
    free(self);
}

cache_coherence *cache_coherence_open(cache_client *cache, cache_request *request,
                                      const cache_coherence_options *options)
{
    cache_coherence_options given = options ? *options : (cache_coherence_options){0};
    cache_coherence *self = calloc(1, sizeof *self);
    if (!self) {
        cache_out_of_memory(request);
        return NULL;
    }
    self->cache = cache;
    given.near.publish = publish;
    given.near.user = self;
    self->near = cache_near_open(cache, request, &given.near);
    if (self->near && connect_both(self, request, &given) == CACHE_OK) {
        self->near->announce = announce;
        return self;
    }
    release(self);
    return NULL;
}

void cache_coherence_close(cache_coherence *coherence)
{
    if (!coherence)
        return;
    cache_listener_stop(&coherence->listener);
    release(coherence);
}

cache_near *cache_coherence_near(cache_coherence *coherence)
{
    return coherence->near;
}

bool cache_coherence_is_listening(const cache_coherence *coherence)
{
    return coherence->listener.listening;
}
