#include "flights.h"

#include "codec.h"
#include "request.h"

#include <stdlib.h>
#include <string.h>

/* An injected sleep cannot be woken, so a wait that uses one looks up this often. */
enum {
    POLL_MS = 10
};

void cache_flights_init(cache_flights *flights, const cache_hooks *hooks)
{
    *flights = (cache_flights){.hooks = hooks};
    pthread_mutex_init(&flights->lock, NULL);
    pthread_cond_init(&flights->cancelled, NULL);
    for (int i = 0; i < CACHE_FLIGHT_BUCKETS; i++)
        pthread_cond_init(&flights->buckets[i].changed, NULL);
}

void cache_flights_destroy(cache_flights *flights)
{
    for (int i = 0; i < CACHE_FLIGHT_BUCKETS; i++)
        pthread_cond_destroy(&flights->buckets[i].changed);
    pthread_cond_destroy(&flights->cancelled);
    pthread_mutex_destroy(&flights->lock);
}

/* The table. Every static function from here on needs the lock held. */

static size_t bucket_of(const cache_key *key)
{
    return key->bytes[0] % CACHE_FLIGHT_BUCKETS;
}

static pthread_cond_t *signal_of(cache_flights *flights, const cache_activity *activity)
{
    return &flights->buckets[bucket_of(&activity->key)].changed;
}

static cache_activity **find(cache_flights *flights, const cache_key *key)
{
    cache_activity **link = &flights->buckets[bucket_of(key)].first;
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0)
        link = &(*link)->next;
    return link;
}

static cache_activity *hold(cache_flights *flights, cache_request *request, const cache_key *key)
{
    cache_activity **link = find(flights, key);
    if (!*link) {
        if (!(*link = malloc(sizeof **link))) {
            cache_out_of_memory(request);
            return NULL;
        }
        **link = (cache_activity){.key = *key};
    }
    (*link)->holders++;
    return *link;
}

static void let_go(cache_flights *flights, cache_activity *activity)
{
    if (--activity->holders > 0)
        return;
    *find(flights, &activity->key) = activity->next;
    free(activity);
}

/* A message that came before a flight or a write began says nothing of the value it will keep. */
static void forget_messages(cache_activity *activity)
{
    activity->newest_message = (cache_version){0};
    activity->missed_messages = false;
}

static void let_go_of_flight(cache_flight *flight)
{
    if (--flight->holders > 0)
        return;
    cache_buffer_clear(&flight->bytes);
    free(flight);
}

/* Waiting */

static void pause_for(cache_flights *flights, pthread_cond_t *signal, int64_t ms)
{
    const cache_hooks *hooks = flights->hooks;
    if (!hooks->sleep) {
        cache_wait_for(signal, &flights->lock, ms);
        return;
    }
    pthread_mutex_unlock(&flights->lock);
    hooks->sleep(hooks->user, ms);
    pthread_mutex_lock(&flights->lock);
}

static cache_result await_change(cache_flights *flights, cache_request *request,
                                 const cache_activity *activity)
{
    if (cache_check_request(flights->hooks, request) != CACHE_OK)
        return CACHE_ERROR;
    int64_t left = cache_time_left(flights->hooks, request);
    if (flights->hooks->sleep && left > POLL_MS)
        left = POLL_MS;
    if (left)
        pause_for(flights, signal_of(flights, activity), left);
    else
        pthread_cond_wait(signal_of(flights, activity), &flights->lock);
    return CACHE_OK;
}

void cache_flights_sleep(cache_flights *flights, cache_request *request, int64_t ms)
{
    int64_t left = cache_time_left(flights->hooks, request);
    pthread_mutex_lock(&flights->lock);
    if (!request->cancelled)
        pause_for(flights, &flights->cancelled, left && left < ms ? left : ms);
    pthread_mutex_unlock(&flights->lock);
}

void cache_flights_cancel(cache_flights *flights, cache_request *request)
{
    pthread_mutex_lock(&flights->lock);
    __atomic_store_n(&request->cancelled, true, __ATOMIC_RELEASE);
    pthread_cond_broadcast(&flights->cancelled);
    for (int i = 0; i < CACHE_FLIGHT_BUCKETS; i++)
        pthread_cond_broadcast(&flights->buckets[i].changed);
    pthread_mutex_unlock(&flights->lock);
}

/* Flights */

/* Whether the flight is this thread's own, or is waiting, through any others, on one that is. */
static bool waits_on_this_thread(const cache_flights *flights, const cache_flight *flight)
{
    while (!pthread_equal(flight->leader, pthread_self())) {
        const cache_waiter *waiter = flights->waiters;
        while (waiter && !pthread_equal(waiter->thread, flight->leader))
            waiter = waiter->next;
        if (!waiter || waiter->flight->landed)
            return false;
        flight = waiter->flight;
    }
    return true;
}

static cache_result await_landing(cache_flights *flights, cache_request *request,
                                  cache_activity *activity, const cache_flight *flight)
{
    if (waits_on_this_thread(flights, flight))
        return cache_fail(request, CACHE_CAUSE_INVALID, "a load is waiting for its own value");

    cache_waiter self = {flights->waiters, pthread_self(), flight};
    flights->waiters = &self;
    cache_result result = CACHE_OK;
    while (result == CACHE_OK && !flight->landed)
        result = await_change(flights, request, activity);

    cache_waiter **link = &flights->waiters;
    while (*link != &self)
        link = &(*link)->next;
    *link = self.next;
    return result;
}

/*
 * CACHE_NO if the flight ended with nothing that this call can use. A flight that was under way
 * when the call arrived may have missed a write that the caller knows of.
 */
static cache_result follow(cache_flights *flights, cache_read *read, cache_activity *activity,
                           bool under_way)
{
    cache_flight *flight = activity->flight;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): its leader holds it while the activity does */
    bool in_time = !flight->closed;
    flight->holders++;
    cache_result result = CACHE_NO;
    if (await_landing(flights, read->request, activity, flight) != CACHE_OK) {
        result = CACHE_ERROR;
    } else if (flight->has_value && (!under_way || (in_time && !flight->unproven))) {
        pthread_mutex_unlock(&flights->lock);
        read->source = flight->source;
        result = cache_decode(read->request, read->codec, &flight->bytes, read->header_size,
                              read->value);
        pthread_mutex_lock(&flights->lock);
    }
    let_go_of_flight(flight);
    return result;
}

static cache_result lead(cache_flights *flights, cache_read *read, cache_activity *activity)
{
    cache_flight *flight = malloc(sizeof *flight);
    if (!flight)
        return cache_out_of_memory(read->request);
    *flight = (cache_flight){.leader = pthread_self(), .holders = 1};
    cache_buffer_init(&flight->bytes);
    activity->flight = flight;
    if (!activity->turn_taken)
        forget_messages(activity);

    pthread_mutex_unlock(&flights->lock);
    cache_result result = read->lead(read, activity);
    pthread_mutex_lock(&flights->lock);

    read->source = flight->source;
    flight->has_value = result == CACHE_OK;
    flight->landed = true;
    activity->flight = NULL;
    pthread_cond_broadcast(signal_of(flights, activity));
    let_go_of_flight(flight);
    return result;
}

cache_result cache_flights_share(cache_flights *flights, cache_read *read)
{
    pthread_mutex_lock(&flights->lock);
    cache_activity *activity = hold(flights, read->request, &read->key);
    cache_result result = activity ? CACHE_NO : CACHE_ERROR;
    if (activity && activity->flight && read->joins)
        ++*read->joins;
    for (bool first = true; result == CACHE_NO && activity->flight; first = false)
        result = follow(flights, read, activity, first);
    if (result == CACHE_NO)
        result = lead(flights, read, activity);
    if (activity)
        let_go(flights, activity);
    pthread_mutex_unlock(&flights->lock);
    return result;
}

cache_result cache_read_load(cache_read *read, cache_buffer *bytes)
{
    cache_before_callback(read->request);
    cache_result result = read->load(read->user, read->request, read->value);
    if (result == CACHE_NO)
        return CACHE_NO;
    if (result != CACHE_OK)
        return cache_callback_failed(read->request, "the load failed");
    result = cache_encode(read->request, read->codec, read->value, bytes);
    if (result != CACHE_OK)
        cache_discard(read->codec, read->value);
    return result;
}

cache_result cache_flight_load(cache_read *read, cache_flight *flight)
{
    flight->source = CACHE_FROM_LOADER;
    return cache_read_load(read, &flight->bytes);
}

void cache_flights_close(cache_flights *flights, cache_flight *flight)
{
    pthread_mutex_lock(&flights->lock);
    flight->closed = true;
    pthread_mutex_unlock(&flights->lock);
}

/* Turns */

/* It never waits: a writer that has the turn now is sure to overtake the flight. */
bool cache_flights_begin_keep(cache_flights *flights, cache_activity *activity)
{
    pthread_mutex_lock(&flights->lock);
    bool may_keep = !activity->turn_taken && !activity->flight->overtaken;
    if (may_keep)
        activity->turn_taken = true;
    activity->flight->closed = true;
    pthread_mutex_unlock(&flights->lock);
    return may_keep;
}

void cache_flights_end_keep(cache_flights *flights, cache_activity *activity)
{
    pthread_mutex_lock(&flights->lock);
    activity->turn_taken = false;
    pthread_cond_broadcast(signal_of(flights, activity));
    pthread_mutex_unlock(&flights->lock);
}

cache_activity *cache_flights_begin_write(cache_flights *flights, cache_request *request,
                                          const cache_key *key)
{
    if (cache_check_request(flights->hooks, request) != CACHE_OK)
        return NULL;
    pthread_mutex_lock(&flights->lock);
    cache_activity *activity = hold(flights, request, key);
    while (activity && activity->turn_taken) {
        if (await_change(flights, request, activity) != CACHE_OK) {
            let_go(flights, activity);
            activity = NULL;
        }
    }
    if (activity) {
        activity->turn_taken = true;
        forget_messages(activity);
    }
    pthread_mutex_unlock(&flights->lock);
    return activity;
}

void cache_flights_end_write(cache_flights *flights, cache_activity *activity)
{
    pthread_mutex_lock(&flights->lock);
    if (activity->flight)
        activity->flight->overtaken = activity->flight->closed = true;
    activity->turn_taken = false;
    pthread_cond_broadcast(signal_of(flights, activity));
    let_go(flights, activity);
    pthread_mutex_unlock(&flights->lock);
}

/* Coherence */

void cache_flights_note_message(cache_flights *flights, const cache_key *key,
                                const cache_version *version)
{
    cache_activity *activity = *find(flights, key);
    if (!activity)
        return;
    if (cache_version_newer(version, &activity->newest_message))
        activity->newest_message = *version;
    if (activity->flight)
        activity->flight->closed = true;
}

void cache_flights_note_lost_messages(cache_flights *flights)
{
    for (int i = 0; i < CACHE_FLIGHT_BUCKETS; i++)
        for (cache_activity *activity = flights->buckets[i].first; activity;
             activity = activity->next) {
            activity->missed_messages = true;
            if (activity->flight)
                activity->flight->closed = true;
        }
}
