#include "listener.h"

#include "cache/near_state.h"
#include "cache/request.h"
#include "cache/store_calls.h"
#include "channel.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    RETRY_MS = 100
};

static void replace_link(cache_listener *self, void **held, void *link)
{
    pthread_mutex_lock(&self->mutex);
    if (*held)
        cache_redis_connector.disconnect(*held);
    *held = link;
    pthread_mutex_unlock(&self->mutex);
}

static cache_result connect_to_primary(cache_listener *self, void **held, cache_attempt *attempt)
{
    replace_link(self, held, cache_redis_connector.connect(attempt, self->address, self->channel));
    return *held && !self->stopping ? cache_channel_is_primary(*held, attempt) : CACHE_ERROR;
}

/*
 * CACHE_NO if the server is a replica. The witness connects first, so that a failover between the
 * two leaves it, and not the subscriber alone, on the old primary.
 */
static cache_result subscribe(cache_listener *self, cache_attempt *attempt)
{
    cache_result result = connect_to_primary(self, &self->witness, attempt);
    if (result == CACHE_OK)
        result = connect_to_primary(self, &self->subscriber, attempt);
    if (result != CACHE_OK)
        return result;
    return cache_redis_done(
        cache_redis_command(self->subscriber, attempt, "SUBSCRIBE " CACHE_CHANNEL, self->channel));
}

/* Only a message has three parts of which the last is a string. */
static void deliver(cache_listener *self, const redisReply *reply)
{
    if (reply->elements != 3 || reply->element[2]->len < CACHE_VERSION_LENGTH)
        return;
    char text[CACHE_VERSION_LENGTH + 1] = {0};
    memcpy(text, reply->element[2]->str, CACHE_VERSION_LENGTH);
    cache_key key = cache_near_key(reply->element[2]->str + CACHE_VERSION_LENGTH);
    cache_version version;
    if (cache_version_parse(text, &version)) {
        cache_table_receive(&self->near->l1, &key, &version);
        cache_intents_close(&self->intents, &key);
    } else if (strcmp(text, CACHE_INTENT) == 0) {
        cache_intents_open(&self->intents, &self->near->l1, &key);
    }
}

/* Delivers for one heartbeat. False if the connection is lost. */
static bool deliver_for_a_while(cache_listener *self, cache_call *call)
{
    cache_attempt attempt = cache_attempt_begin(call);
    const redisReply *reply;
    while ((reply = cache_redis_receive(self->subscriber, &attempt))) {
        deliver(self, reply);
        if (cache_steady_ms() >= attempt.deadline)
            return true;
    }
    /* A quiet channel and a dead one look alike until the server is asked. */
    attempt = cache_attempt_begin(call);
    reply = cache_redis_command(self->subscriber, &attempt, "PING");
    if (reply)
        deliver(self, reply);
    return reply;
}

static void deliver_until_lost(cache_listener *self, cache_call *call)
{
    while (!self->stopping && deliver_for_a_while(self, call)) {
        cache_intents_age(&self->intents, &self->near->l1);
        cache_attempt attempt = cache_attempt_begin(call);
        if (cache_channel_is_primary(self->witness, &attempt) != CACHE_OK)
            return;
    }
}

static void set_listening(cache_listener *self, bool listening)
{
    cache_table_suspend(&self->near->l1, !listening);
    self->listening = listening;
}

static void give_up_listening(cache_listener *self, const cache_call *call)
{
    set_listening(self, false);
    /* A primary is replaced some time before it knows, and what it took meanwhile went nowhere. */
    if (atomic_exchange(&self->has_published, false))
        self->near->alarm.owed = true;
    cache_log(&self->near->cache->hooks, "coherence", call->error);
}

static bool pause_unless_stopping(cache_listener *self)
{
    pthread_mutex_lock(&self->mutex);
    if (!self->stopping)
        cache_wait_for(&self->wake, &self->mutex, RETRY_MS);
    pthread_mutex_unlock(&self->mutex);
    return !self->stopping;
}

static void *listen_until_stopped(void *opaque)
{
    cache_listener *self = opaque;
    cache_call call = {.timeout_ms = self->heartbeat_ms};
    while (!self->stopping) {
        if (self->listening) {
            deliver_until_lost(self, &call);
            if (!self->stopping)
                give_up_listening(self, &call);
        } else if (pause_unless_stopping(self)) {
            cache_attempt attempt = cache_attempt_begin(&call);
            if (subscribe(self, &attempt) == CACHE_OK)
                set_listening(self, true);
        }
    }
    return NULL;
}

static void release(cache_listener *self)
{
    replace_link(self, &self->subscriber, NULL);
    replace_link(self, &self->witness, NULL);
    pthread_cond_destroy(&self->wake);
    pthread_mutex_destroy(&self->mutex);
    free(self->address);
}

cache_result cache_listener_start(cache_listener *self, cache_request *request, const char *target)
{
    pthread_mutex_init(&self->mutex, NULL);
    pthread_cond_init(&self->wake, NULL);
    cache_call call;
    cache_call_begin(self->near->cache, request, &call);
    cache_attempt attempt = cache_attempt_begin(&call);
    self->address = cache_redis_connector.parse(&attempt, target);
    cache_result result =
        cache_call_end(request, &call, self->address ? subscribe(self, &attempt) : CACHE_ERROR);
    self->listening = result == CACHE_OK;
    if (result == CACHE_NO) /* a failover may be under way */
        give_up_listening(self, &call);
    if (result != CACHE_ERROR &&
        cache_start_thread(request, &self->thread, listen_until_stopped, self) == CACHE_OK)
        return CACHE_OK;
    release(self);
    return CACHE_ERROR;
}

static void hang_up(void *link)
{
    if (link)
        shutdown(cache_redis_connector.socket(link), SHUT_RDWR);
}

void cache_listener_interrupt(cache_listener *self)
{
    pthread_mutex_lock(&self->mutex);
    hang_up(self->subscriber);
    hang_up(self->witness);
    if (self->stopping)
        pthread_cond_signal(&self->wake);
    pthread_mutex_unlock(&self->mutex);
}

void cache_listener_stop(cache_listener *self)
{
    self->stopping = true;
    cache_listener_interrupt(self);
    pthread_join(self->thread, NULL);
    release(self);
}
