#include "pool.h"
#include "errand.h"
#include "repair.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    FRESH_MS = 2, /* no server restarts this soon after an answer */
    LONGEST_PAUSE_MS = 32,
    GRACE_MS = 50,     /* giving up on a server sooner costs more than waiting for it */
    REPAIR_MS = 2000,  /* a repair has at least this long, even if its call has not */
    FAREWELL_MS = 500, /* how long close waits for repairs */
};

/* It holds a link, or a repair that may yield one, or neither. */
typedef struct slot {
    void *link;
    cache_repair *repair;
    int64_t used_at;
    unsigned losses_seen, demotions_seen;
} slot;

/* A freed slot is handed to the longest waiter, so a busy thread cannot starve the others. */
typedef struct waiter {
    TAILQ_ENTRY(waiter) queue;
    pthread_cond_t wake;
    slot *given;
} waiter;

struct cache_pool {
    const cache_connector *connector;
    char *target;
    char space[CACHE_SPACE_SIZE];
    cache_traits traits;
    bool is_open;
    _Atomic unsigned losses, demotions;
    slot slots[CACHE_POOL_SIZE];

    pthread_mutex_t mutex;
    slot *idle[CACHE_POOL_SIZE]; /* a stack, so a light load stays on one link */
    int idle_count;
    TAILQ_HEAD(, waiter) waiters;
};

/* Taking turns */

static slot *wait_for_slot(cache_pool *pool, int64_t deadline)
{
    waiter self = {.wake = PTHREAD_COND_INITIALIZER};
    TAILQ_INSERT_TAIL(&pool->waiters, &self, queue);
    while (!self.given && cache_wait_until(&self.wake, &pool->mutex, deadline))
        continue;
    if (!self.given)
        TAILQ_REMOVE(&pool->waiters, &self, queue);
    pthread_cond_destroy(&self.wake);
    return self.given;
}

typedef enum readiness {
    UNDER_REPAIR,
    EMPTY,
    READY
} readiness;

static readiness readiness_of(const slot *idle)
{
    if (idle->repair)
        return cache_repair_is_over(idle->repair) ? READY : UNDER_REPAIR;
    return idle->link ? READY : EMPTY;
}

static slot *take_readiest(cache_pool *pool)
{
    int best = --pool->idle_count;
    for (int i = best - 1; i >= 0 && readiness_of(pool->idle[best]) != READY; i--)
        if (readiness_of(pool->idle[i]) >= readiness_of(pool->idle[best]))
            best = i;
    slot *taken = pool->idle[best];
    for (int i = best; i < pool->idle_count; i++)
        pool->idle[i] = pool->idle[i + 1];
    return taken;
}

static slot *take_slot(cache_pool *pool, int64_t deadline)
{
    pthread_mutex_lock(&pool->mutex);
    slot *taken = pool->idle_count ? take_readiest(pool) : wait_for_slot(pool, deadline);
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

/* Keeping links fit */

static int64_t no_sooner_than(int64_t deadline, int64_t ms)
{
    int64_t soonest = cache_steady_ms() + ms;
    return deadline > soonest ? deadline : soonest;
}

static void disconnect(cache_pool *pool, slot *held)
{
    if (held->link)
        pool->connector->disconnect(held->link);
    held->link = NULL;
}

static void start_repair(cache_pool *pool, slot *held, cache_remedy remedy, int64_t timeout_ms,
                         int64_t deadline)
{
    cache_config config = {.target = pool->target, .space = pool->space};
    held->losses_seen = pool->losses;
    held->demotions_seen = pool->demotions;
    held->repair =
        cache_repair_start(pool->connector, &config, remedy, held->link, timeout_ms, deadline);
    held->link = NULL;
}

/* False if the slot is still under repair at the deadline. */
static bool await_repair(slot *held, int64_t deadline, cache_attempt *told_of_failure)
{
    if (held->repair && !cache_repair_await(held->repair, deadline))
        return false;
    if (held->repair)
        held->link = cache_repair_finish(held->repair, told_of_failure);
    held->repair = NULL;
    return true;
}

/* A write cannot be resent, so a dead link has to be found out before it is used. */
static bool is_in_doubt(cache_pool *pool, const slot *held)
{
    /* What cut one link off may have cut them all, and in silence. */
    if (held->losses_seen != pool->losses)
        return true;
    /* What a server says unasked is mostly goodbye. */
    struct pollfd news = {.fd = pool->connector->socket(held->link), .events = POLLIN};
    return cache_steady_ms() - held->used_at > FRESH_MS && poll(&news, 1, 0) > 0;
}

static bool ensure_link(cache_pool *pool, slot *held, cache_attempt *attempt)
{
    if (!await_repair(held, attempt->deadline, NULL)) {
        cache_attempt_expire(attempt);
        return false;
    }
    if (held->demotions_seen != pool->demotions)
        disconnect(pool, held);
    if (held->link && !is_in_doubt(pool, held))
        return true;

    /* A link that comes too late for this call serves the next, if there can be one. */
    int64_t deadline = no_sooner_than(attempt->deadline, pool->is_open ? REPAIR_MS : 0);
    start_repair(pool, held, CACHE_RECONNECT, attempt->call->timeout_ms, deadline);
    int64_t patience = attempt->deadline;
    if (patience < CACHE_NO_DEADLINE - GRACE_MS)
        patience += GRACE_MS;
    if (!held->repair)
        cache_attempt_fail(attempt, CACHE_REFUSED, "no memory or thread to connect with");
    else if (!await_repair(held, patience, attempt))
        cache_attempt_expire(attempt);
    return held->link;
}

static void recover(cache_pool *pool, slot *held, cache_failure failure)
{
    if (failure == CACHE_LATE) {
        pool->losses++;
        start_repair(pool, held, CACHE_CANCEL, REPAIR_MS, cache_steady_ms() + REPAIR_MS);
        await_repair(held, cache_steady_ms() + GRACE_MS, NULL);
    } else if (failure == CACHE_LOST) {
        pool->losses++;
        disconnect(pool, held);
    } else if (failure == CACHE_DEMOTED) {
        pool->demotions++;
        disconnect(pool, held);
    }
}

/* Calls */

static cache_result exchange_until_done(void *link, cache_attempt *attempt,
                                        cache_exchange *exchange, const void *request)
{
    int64_t deadline = attempt->deadline;
    for (int pause_ms = 0;; pause_ms += pause_ms < LONGEST_PAUSE_MS) {
        attempt->deadline = no_sooner_than(deadline, GRACE_MS);
        cache_result result = exchange(link, attempt, request);
        if (result != CACHE_ERROR)
            attempt->call->error[0] = '\0'; /* of a failure that was overcome */
        if (result != CACHE_ERROR || attempt->failure != CACHE_BUSY)
            return result;
        poll(NULL, 0, pause_ms);
        if (cache_steady_ms() >= deadline)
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
        if (result == CACHE_ERROR)
            recover(pool, held, attempt.failure);
    }
    free_slot(pool, held);
    return result;
}

/* Opening and closing */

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
    char *target = strdup(config->target ? config->target : "");
    cache_pool *pool = target ? malloc(sizeof *pool) : NULL;
    if (!pool) {
        free(target);
        cache_attempt_fail(&attempt, CACHE_REFUSED, "out of memory");
        return NULL;
    }
    *pool =
        (cache_pool){.connector = connector, .target = target, .mutex = PTHREAD_MUTEX_INITIALIZER};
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
    pool->is_open = true;
    *store = pool;
    return CACHE_OK;
}

void cache_pool_close(void *store)
{
    cache_pool *pool = store;
    /* The program may be about to exit, and a cancellation should get out first. */
    int64_t deadline = cache_steady_ms() + FAREWELL_MS;
    for (slot *each = pool->slots; each < pool->slots + CACHE_POOL_SIZE; each++) {
        if (!await_repair(each, deadline, NULL))
            cache_repair_abandon(each->repair);
        disconnect(pool, each);
    }
    pthread_mutex_destroy(&pool->mutex);
    free(pool->target);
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
