/* memcached, through libmemcached. The target is the path of the server's socket. */
#include <cachetest/store.h>

#include <libmemcached/memcached.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* memcached reads a longer time than this as a date. */
#define MOST_RELATIVE_SECONDS (30 * 24 * 3600)
#define LONG_AGO (MOST_RELATIVE_SECONDS + 1)

/* Its clock counts whole seconds and is read once a second, so it may be two behind. */
#define CLOCK_LAG_SECONDS 2

typedef struct client {
    pthread_mutex_t lock; /* a memcached_st is for one thread at a time */
    memcached_st *server;
    char space[33];
} client;

/* One call's hold on the client. */
typedef struct turn {
    client *owner;
    cache_call *call;
    memcached_st *server;
    char key[MEMCACHED_MAX_KEY];
    size_t key_size;
} turn;

static turn begin(client *owner, cache_call *call, const cache_key *key)
{
    turn held = {.owner = owner, .call = call, .server = owner->server};
    held.key_size = (size_t)sprintf(held.key, "%s:", owner->space);
    for (size_t i = 0; i < CACHE_KEY_SIZE; i++)
        held.key_size += (size_t)sprintf(held.key + held.key_size, "%02x", key->bytes[i]);
    pthread_mutex_lock(&owner->lock);
    memcached_behavior_set(held.server, MEMCACHED_BEHAVIOR_POLL_TIMEOUT,
                           call->timeout_ms ? (uint64_t)call->timeout_ms : INT32_MAX);
    return held;
}

static cache_result end(const turn *held, memcached_return_t outcome)
{
    cache_result result = CACHE_ERROR;
    if (outcome == MEMCACHED_SUCCESS)
        result = CACHE_OK;
    else if (outcome == MEMCACHED_NOTFOUND || outcome == MEMCACHED_NOTSTORED ||
             outcome == MEMCACHED_DATA_EXISTS)
        result = CACHE_NO;
    else
        snprintf(held->call->error, CACHE_ERROR_SIZE, "%s", memcached_strerror(NULL, outcome));
    pthread_mutex_unlock(&held->owner->lock);
    return result;
}

static time_t expiration(cache_time expires)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t left_ms = expires - (now.tv_sec * 1000 + now.tv_nsec / 1000000);
    if (left_ms <= 0)
        return LONG_AGO;
    time_t seconds = (left_ms + 999) / 1000 + CLOCK_LAG_SECONDS;
    return seconds <= MOST_RELATIVE_SECONDS ? seconds : now.tv_sec + 1 + seconds;
}

static void store_close(void *store)
{
    client *self = store;
    memcached_free(self->server);
    free(self);
}

static cache_result store_open(cache_call *call, const cache_config *config, void **store)
{
    if (!config->target) {
        snprintf(call->error, CACHE_ERROR_SIZE, "give the server's socket as --target");
        return CACHE_ERROR;
    }
    client *self = malloc(sizeof *self);
    if (!self)
        abort();
    *self = (client){.lock = PTHREAD_MUTEX_INITIALIZER, .server = memcached_create(NULL)};
    snprintf(self->space, sizeof self->space, "%s", config->space);
    memcached_behavior_set(self->server, MEMCACHED_BEHAVIOR_SUPPORT_CAS, 1);
    /* By default it would not dial again for two seconds after a failure. */
    memcached_behavior_set(self->server, MEMCACHED_BEHAVIOR_RETRY_TIMEOUT, 0);
    memcached_server_add_unix_socket(self->server, config->target);

    turn held = begin(self, call, &(cache_key){0});
    if (end(&held, memcached_version(held.server)) != CACHE_OK) {
        store_close(self);
        return CACHE_ERROR;
    }
    *store = self;
    return CACHE_OK;
}

/* Unlike memcached_get, this gives the row's CAS number too. */
static memcached_return_t fetch(const turn *held, memcached_result_st **row)
{
    const char *key = held->key;
    memcached_return_t outcome = memcached_mget(held->server, &key, &held->key_size, 1);
    *row =
        outcome == MEMCACHED_SUCCESS ? memcached_fetch_result(held->server, NULL, &outcome) : NULL;
    if (*row) {
        memcached_return_t end_of_list;
        memcached_fetch_result(held->server, NULL, &end_of_list);
    }
    return outcome == MEMCACHED_END ? MEMCACHED_NOTFOUND : outcome;
}

static cache_result store_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                              cache_sink sink)
{
    (void)now;
    turn held = begin(store, call, key);
    memcached_result_st *row;
    memcached_return_t outcome = fetch(&held, &row);
    if (row)
        sink.take(sink.user, memcached_result_value(row), memcached_result_length(row));
    memcached_result_free(row);
    return end(&held, outcome);
}

static cache_result store_set(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    turn held = begin(store, call, key);
    return end(&held, memcached_set(held.server, held.key, held.key_size, (const char *)value.data,
                                    value.size, expiration(expires), 0));
}

static cache_result store_add(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires, cache_time now)
{
    (void)now;
    turn held = begin(store, call, key);
    return end(&held, memcached_add(held.server, held.key, held.key_size, (const char *)value.data,
                                    value.size, expiration(expires), 0));
}

static cache_result store_delete(void *store, cache_call *call, const cache_key *key)
{
    turn held = begin(store, call, key);
    memcached_return_t outcome = memcached_delete(held.server, held.key, held.key_size, 0);
    return end(&held, outcome == MEMCACHED_NOTFOUND ? MEMCACHED_SUCCESS : outcome);
}

/* Swaps the row for an expired one, and looks again if it changed in between. */
static cache_result store_delete_if(void *store, cache_call *call, const cache_key *key,
                                    cache_value value)
{
    turn held = begin(store, call, key);
    memcached_return_t outcome;
    do {
        memcached_result_st *row;
        outcome = fetch(&held, &row);
        if (row && memcached_result_length(row) == value.size &&
            (!value.size || memcmp(memcached_result_value(row), value.data, value.size) == 0))
            outcome = memcached_cas(held.server, held.key, held.key_size, "", 0, LONG_AGO, 0,
                                    memcached_result_cas(row));
        else if (row)
            outcome = MEMCACHED_NOTFOUND;
        memcached_result_free(row);
    } while (outcome == MEMCACHED_DATA_EXISTS);
    return end(&held, outcome);
}

static void store_describe(void *store, cache_traits *traits)
{
    (void)store;
    traits->flags = CACHE_SHARED | CACHE_DURABLE | CACHE_EVICTS | CACHE_OWN_CLOCK;
    traits->clock_grain_ms = (CLOCK_LAG_SECONDS + 2) * 1000;
    traits->max_value_size = 1000 * 1000; /* an item's 1 MiB includes its key and header */
}

static const cache_driver driver = {
    .abi = CACHE_STORE_ABI,
    .name = "memcached",
    .open = store_open,
    .close = store_close,
    .get = store_get,
    .set = store_set,
    .add = store_add,
    .delete_key = store_delete,
    .delete_if = store_delete_if,
    .describe = store_describe,
};

CACHE_STORE_EXPORT(driver)
