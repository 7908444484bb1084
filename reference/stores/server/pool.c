#include "pool.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>

enum {
    FRESH_MS = 2, /* no server restarts this soon after an answer */
    LONGEST_PAUSE_MS = 32
};

typedef struct slot {
    void *link; /* NULL until it is needed */
    int64_t used_at;
    unsigned losses_seen;
} slot;

/* A freed slot is handed to the longest waiter, so a busy thread cannot starve the others. */
typedef struct waiter {
    TAILQ_ENTRY(waiter) queue;
    pthread_cond_t wake;
    slot *given;
} waiter;

struct cache_pool {
    const cache_connector *connector;
    void *address;
    char space[CACHE_SPACE_SIZE];
    cache_traits traits;
    _Atomic unsigned losses;
    slot slots[CACHE_POOL_SIZE];

    pthread_mutex_t mutex;
    slot *idle[CACHE_POOL_SIZE]; /* a stack, so a light load stays on one link */
    int idle_count;
    TAILQ_HEAD(, waiter) waiters;
};

static slot *wait_for_slot(cache_pool *pool, int64_t deadline)
{
    waiter self = {.wake = PTHREAD_COND_INITIALIZER};
    struct timespec until = {deadline / 1000, deadline % 1000 * 1000000};
    TAILQ_INSERT_TAIL(&pool->waiters, &self, queue);
    while (!self.given && cache_steady_ms() < deadline) {
        if (deadline == CACHE_NO_DEADLINE)
            pthread_cond_wait(&self.wake, &pool->mutex);
        else
            pthread_cond_clockwait(&self.wake, &pool->mutex, CLOCK_MONOTONIC, &until);
    }
    if (!self.given)
        TAILQ_REMOVE(&pool->waiters, &self, queue);
    pthread_cond_destroy(&self.wake);
    return self.given;
}

static slot *take_slot(cache_pool *pool, int64_t deadline)
{
    pthread_mutex_lock(&pool->mutex);
    slot *taken = pool->idle_count ? pool->idle[--pool->idle_count] : wait_for_slot(pool, deadline);
    pthread_mutex_unlock(&pool->mutex);
    return taken;
}

static void free_slot(cache_pool *pool, slot *freed)
{
    pthread_mutex_lock(&pool->mutex);
    waiter *next = TAILQ_FIRST(&pool->waiters);
    if (next) {
        TAILQ_REMOVE(&pool->waiters, next, queue);
        next->given = freed;
        pthread_cond_signal(&next->wake);
    } else {
        pool->idle[pool->idle_count++] = freed;
    }
    pthread_mutex_unlock(&pool->mutex);
}

static void disconnect(cache_pool *pool, slot *held)
{
    if (held->link)
        pool->connector->disconnect(held->link);
    held->link = NULL;
}

/* A write cannot be resent, so a dead link has to be found out before it is used. */
static bool is_stale(cache_pool *pool, const slot *held)
{
    /* What cut one link off has likely cut them all, and may have done so in silence. */
    if (held->losses_seen != pool->losses)
        return true;
    /* All that a server says unasked is goodbye. */
    struct pollfd news = {.fd = pool->connector->socket(held->link), .events = POLLIN};
    return cache_steady_ms() - held->used_at > FRESH_MS && poll(&news, 1, 0) > 0;
}

static bool ensure_link(cache_pool *pool, slot *held, cache_attempt *attempt)
{
    if (held->link && is_stale(pool, held))
        disconnect(pool, held);
    if (!held->link) {
        held->losses_seen = pool->losses;
        held->link = pool->connector->connect(attempt, pool->address, pool->space);
    }
    return held->link;
}

static cache_result exchange_until_done(void *link, cache_attempt *attempt,
                                        cache_exchange *exchange, const void *request)
{
    for (int pause_ms = 0;; pause_ms += pause_ms < LONGEST_PAUSE_MS) {
        cache_result result = exchange(link, attempt, request);
        if (result != CACHE_ERROR)
            attempt->call->error[0] = '\0'; /* of a failure that was overcome */
        if (result != CACHE_ERROR || attempt->failure != CACHE_BUSY)
            return result;
        poll(NULL, 0, pause_ms);
        if (cache_steady_ms() >= attempt->deadline)
            return CACHE_ERROR;
    }
}

cache_result cache_pool_run(cache_pool *pool, cache_call *call, cache_exchange *exchange,
                            const void *request)
{
    cache_attempt attempt = cache_attempt_begin(call);
    slot *held = take_slot(pool, attempt.deadline);
    if (!held)
        return cache_attempt_fail(&attempt, CACHE_BUSY,
                                  "all %d connections stayed busy for %" PRId64 " ms",
                                  CACHE_POOL_SIZE, call->timeout_ms);

    cache_result result = CACHE_ERROR;
    if (ensure_link(pool, held, &attempt)) {
        result = exchange_until_done(held->link, &attempt, exchange, request);
        held->used_at = cache_steady_ms();
        if (result == CACHE_ERROR && attempt.failure == CACHE_LOST) {
            disconnect(pool, held);
            pool->losses++;
        }
    }
    free_slot(pool, held);
    return result;
}

/* A space's name goes into SQL and into patterns as it is. */
static bool check_space(cache_attempt *attempt, const char *space)
{
    size_t size = space ? strspn(space, "abcdefghijklmnopqrstuvwxyz0123456789_") : 0;
    if (size > 0 && size < CACHE_SPACE_SIZE && space[size] == '\0' && space[0] >= 'a')
        return true;
    cache_attempt_fail(attempt, CACHE_REFUSED, "a space's name must match [a-z][a-z0-9_]{0,31}");
    return false;
}

static cache_pool *create(const cache_connector *connector, cache_call *call,
                          const cache_config *config)
{
    cache_attempt attempt = cache_attempt_begin(call);
    if (!check_space(&attempt, config->space))
        return NULL;
    void *address = connector->parse(&attempt, config->target);
    if (!address)
        return NULL;
    cache_pool *pool = malloc(sizeof *pool);
    if (!pool) {
        free(address);
        cache_attempt_fail(&attempt, CACHE_REFUSED, "out of memory");
        return NULL;
    }
    *pool = (cache_pool){
        .connector = connector, .address = address, .mutex = PTHREAD_MUTEX_INITIALIZER};
    memcpy(pool->space, config->space, strlen(config->space) + 1);
    TAILQ_INIT(&pool->waiters);
    for (int i = 0; i < CACHE_POOL_SIZE; i++)
        pool->idle[pool->idle_count++] = &pool->slots[i];
    return pool;
}

typedef struct opening {
    cache_greeting *greeting;
    cache_traits *traits;
} opening;

static cache_result greet(void *link, cache_attempt *attempt, const void *request)
{
    const opening *open = request;
    return open->greeting(link, attempt, open->traits);
}

cache_result cache_pool_open(const cache_connector *connector, cache_greeting *greeting,
                             cache_call *call, const cache_config *config, void **store)
{
    cache_pool *pool = create(connector, call, config);
    if (!pool)
        return CACHE_ERROR;
    if (cache_pool_run(pool, call, greet, &(opening){greeting, &pool->traits}) == CACHE_ERROR) {
        cache_pool_close(pool);
        return CACHE_ERROR;
    }
    *store = pool;
    return CACHE_OK;
}

void cache_pool_close(void *store)
{
    cache_pool *pool = store;
    for (int i = 0; i < CACHE_POOL_SIZE; i++)
        disconnect(pool, &pool->slots[i]);
    pthread_mutex_destroy(&pool->mutex);
    free(pool->address);
    free(pool);
}

void cache_pool_describe(void *store, cache_traits *traits)
{
    const cache_pool *pool = store;
    *traits = pool->traits;
}

cache_result cache_pool_run_once(const cache_connector *connector, cache_call *call,
                                 const cache_config *config, cache_exchange *exchange,
                                 const void *request)
{
    cache_pool *pool = create(connector, call, config);
    if (!pool)
        return CACHE_ERROR;
    cache_result result = cache_pool_run(pool, call, exchange, request);
    cache_pool_close(pool);
    return result;
}
