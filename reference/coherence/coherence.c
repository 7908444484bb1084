/* Carries a near cache's messages over Redis. A message is a version and then a name. */
#include "cache/client.h"
#include "cache/request.h"
#include "stores/server/redis_link.h"

#include <cachetest/coherence.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define CHANNEL "%s:near:v1"

enum {
    DEFAULT_HEARTBEAT_MS = 1000,
    RETRY_MS = 100
};

struct cache_coherence {
    cache_client *cache;
    cache_near *near;
    char channel[CACHE_SPACE_SIZE];
    int64_t heartbeat_ms;
    void *address;
    void *publishers; /* a pool */

    pthread_t listener;
    _Atomic bool listening;
    pthread_mutex_t mutex; /* lets close interrupt the listener */
    pthread_cond_t wake;
    _Atomic bool closing;
    void *subscriber; /* a link, or NULL */
};

/* Sending */

typedef struct message {
    const char *channel, *version, *name;
} message;

static cache_result send_message(void *link, cache_attempt *attempt, const void *request)
{
    const message *sent = request;
    return cache_redis_done(cache_redis_command(link, attempt, "PUBLISH " CHANNEL " %s%s",
                                                sent->channel, sent->version, sent->name));
}

static cache_result publish(void *user, cache_request *request, const char *name,
                            const char *version)
{
    cache_coherence *self = user;
    cache_call call;
    cache_call_begin(self->cache, request, &call);
    message sent = {self->channel, version, name};
    if (cache_pool_run(self->publishers, &call, send_message, &sent) == CACHE_OK)
        return CACHE_OK;
    return cache_fail(request, CACHE_CAUSE_CALLBACK, call.error);
}

/* Listening */

static void replace_subscriber(cache_coherence *self, void *link)
{
    pthread_mutex_lock(&self->mutex);
    if (self->subscriber)
        cache_redis_connector.disconnect(self->subscriber);
    self->subscriber = link;
    pthread_mutex_unlock(&self->mutex);
}

static bool subscribe(cache_coherence *self, cache_attempt *attempt)
{
    void *link = cache_redis_connector.connect(attempt, self->address, self->channel);
    replace_subscriber(self, link);
    return link && !self->closing &&
           cache_redis_command(link, attempt, "SUBSCRIBE " CHANNEL, self->channel);
}

/* Only a message has three parts of which the last is a string. */
static void deliver(cache_near *near, const redisReply *reply)
{
    if (reply->elements != 3 || reply->element[2]->len < CACHE_VERSION_LENGTH)
        return;
    const char *text = reply->element[2]->str;
    char version[CACHE_VERSION_LENGTH + 1] = {0};
    memcpy(version, text, CACHE_VERSION_LENGTH);
    cache_near_receive(near, text + CACHE_VERSION_LENGTH, version);
}

static void deliver_until_lost(cache_coherence *self, cache_call *call)
{
    while (!self->closing) {
        cache_attempt attempt = cache_attempt_begin(call);
        const redisReply *reply = cache_redis_receive(self->subscriber, &attempt);
        /* A quiet channel and a dead one look alike until the server is asked. */
        if (!reply) {
            attempt = cache_attempt_begin(call);
            reply = cache_redis_command(self->subscriber, &attempt, "PING");
        }
        if (!reply)
            return;
        deliver(self->near, reply);
    }
}

static bool pause_unless_closing(cache_coherence *self)
{
    pthread_mutex_lock(&self->mutex);
    if (!self->closing)
        cache_wait_for(&self->wake, &self->mutex, RETRY_MS);
    pthread_mutex_unlock(&self->mutex);
    return !self->closing;
}

/* Whatever L1 took in while nobody listened may have missed its message. */
static void reconnect(cache_coherence *self, cache_call *call)
{
    cache_near_clear(self->near);
    self->listening = false;
    cache_log(&self->cache->hooks, "coherence", call->error);
    while (!self->listening && pause_unless_closing(self)) {
        cache_attempt attempt = cache_attempt_begin(call);
        bool subscribed = subscribe(self, &attempt);
        cache_near_clear(self->near);
        self->listening = subscribed;
    }
}

static void *listen_until_closed(void *opaque)
{
    cache_coherence *self = opaque;
    cache_call call = {.timeout_ms = self->heartbeat_ms};
    for (deliver_until_lost(self, &call); !self->closing; deliver_until_lost(self, &call))
        reconnect(self, &call);
    return NULL;
}

/* Opening and closing */

static cache_result ping(void *link, cache_attempt *attempt, cache_traits *traits)
{
    (void)traits;
    return cache_redis_done(cache_redis_command(link, attempt, "PING"));
}

static cache_result connect_both(cache_coherence *self, cache_request *request,
                                 const cache_config *config)
{
    cache_call call;
    cache_call_begin(self->cache, request, &call);
    if (cache_pool_open(&cache_redis_connector, ping, &call, config, &self->publishers) != CACHE_OK)
        return cache_call_end(request, &call, CACHE_ERROR);

    snprintf(self->channel, sizeof self->channel, "%s", config->space);
    cache_call_begin(self->cache, request, &call);
    cache_attempt attempt = cache_attempt_begin(&call);
    self->address = cache_redis_connector.parse(&attempt, config->target);
    self->listening = self->address && subscribe(self, &attempt);
    return cache_call_end(request, &call, self->listening ? CACHE_OK : CACHE_ERROR);
}

static void release(cache_coherence *self)
{
    replace_subscriber(self, NULL);
    if (self->publishers)
        cache_pool_close(self->publishers);
    cache_near_close(self->near);
    pthread_cond_destroy(&self->wake);
    pthread_mutex_destroy(&self->mutex);
    free(self->address);
    free(self);
}

cache_coherence *cache_coherence_open(cache_client *cache, cache_request *request,
                                      const cache_coherence_options *options)
{
    cache_coherence_options given = options ? *options : (cache_coherence_options){0};
    cache_coherence *self = malloc(sizeof *self);
    if (!self) {
        cache_out_of_memory(request);
        return NULL;
    }
    *self = (cache_coherence){
        .cache = cache,
        .heartbeat_ms = given.heartbeat_ms > 0 ? given.heartbeat_ms : DEFAULT_HEARTBEAT_MS,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .wake = PTHREAD_COND_INITIALIZER,
    };
    given.near.publish = publish;
    given.near.user = self;
    cache_config config = {.target = given.target,
                           .space = given.channel ? given.channel : "cache"};
    self->near = cache_near_open(cache, request, &given.near);
    if (self->near && connect_both(self, request, &config) == CACHE_OK &&
        cache_start_thread(request, &self->listener, listen_until_closed, self) == CACHE_OK)
        return self;
    release(self);
    return NULL;
}

void cache_coherence_close(cache_coherence *coherence)
{
    if (!coherence)
        return;
    pthread_mutex_lock(&coherence->mutex);
    coherence->closing = true;
    if (coherence->subscriber)
        shutdown(cache_redis_connector.socket(coherence->subscriber), SHUT_RDWR);
    pthread_cond_signal(&coherence->wake);
    pthread_mutex_unlock(&coherence->mutex);
    pthread_join(coherence->listener, NULL);
    release(coherence);
}

cache_near *cache_coherence_near(cache_coherence *coherence)
{
    return coherence->near;
}

bool cache_coherence_is_listening(const cache_coherence *coherence)
{
    return coherence->listening;
}
