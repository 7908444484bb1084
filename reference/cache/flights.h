/*
 * What is going on, in this process, with each key: at most one flight, which finds a value for
 * all who missed, and at most one writer.
 *
 * Writers take turns, and a flight keeps its value in a turn of its own. A write that ends
 * overtakes the flight, so an older load can never land on top of a newer write. lease.h does the
 * same between processes.
 */
#ifndef CACHE_FLIGHTS_H
#define CACHE_FLIGHTS_H

#include "buffer.h"
#include "version.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    CACHE_FLIGHT_BUCKETS = 128
};

typedef struct cache_flight {
    pthread_t leader;
    int holders;
    bool overtaken; /* its value must not be kept */
    bool closed;    /* its value may be too old for those who arrive from now on */
    bool landed, has_value;

    /* The leader's until it lands, and read-only after. */
    cache_buffer bytes;
    cache_source source;
    bool unproven; /* its value may be too old for anyone who arrived after it began */
} cache_flight;

/* Exists while any call is using the key. */
typedef struct cache_activity {
    struct cache_activity *next;
    cache_key key;
    int holders;
    bool turn_taken;
    cache_flight *flight;

    /* Since the latest flight or write began. */
    cache_version newest_message; /* all zeros if none came */
    bool missed_messages;         /* one may have been lost */
} cache_activity;

/* A thread that is waiting for a flight. It lives on that thread's stack. */
typedef struct cache_waiter {
    struct cache_waiter *next;
    pthread_t thread;
    const cache_flight *flight;
} cache_waiter;

typedef struct cache_flights {
    const cache_hooks *hooks;
    pthread_mutex_t lock; /* never held across a call to the store or to a load */
    cache_waiter *waiters;
    pthread_cond_t cancelled; /* wakes the sleepers */
    struct {
        cache_activity *first;
        pthread_cond_t changed;
    } buckets[CACHE_FLIGHT_BUCKETS];
} cache_flights;

/* A call that missed and wants a value. */
typedef struct cache_read {
    cache_request *request;
    const char *name;
    cache_key key;
    int64_t ttl_ms;
    const cache_codec *codec;
    void *value;
    cache_load *load;
    void *user;

    /* Run if this call leads: fills in the value, and activity->flight's bytes and source. */
    cache_result (*lead)(struct cache_read *read, cache_activity *activity);
    void *owner;
    size_t header_size;      /* of those bytes, before the codec's */
    _Atomic uint64_t *joins; /* optional: counts the call if it joins a flight */
    cache_source source;
} cache_read;

void cache_flights_init(cache_flights *flights, const cache_hooks *hooks);
void cache_flights_destroy(cache_flights *flights);

/* Shares the value of the key's flight, or leads one. */
cache_result cache_flights_share(cache_flights *flights, cache_read *read);

/* Runs the load, and appends the value's bytes. */
cache_result cache_read_load(cache_read *read, cache_buffer *bytes);

/* For a leader: the same, into its flight's bytes. */
cache_result cache_flight_load(cache_read *read, cache_flight *flight);

/* For a leader: those who arrive from now on will not take its value. */
void cache_flights_close(cache_flights *flights, cache_flight *flight);

/* For a leader: closes its flight and takes a turn to keep its value, or false if it should not. */
bool cache_flights_begin_keep(cache_flights *flights, cache_activity *activity);
void cache_flights_end_keep(cache_flights *flights, cache_activity *activity);

/* Waits for the key's turn. NULL on an error. */
cache_activity *cache_flights_begin_write(cache_flights *flights, cache_request *request,
                                          const cache_key *key);
void cache_flights_end_write(cache_flights *flights, cache_activity *activity);

/* Sleeps for ms, or until the request's deadline passes or any request is cancelled. */
void cache_flights_sleep(cache_flights *flights, cache_request *request, int64_t ms);

void cache_flights_cancel(cache_flights *flights, cache_request *request);

/* These two need flights->lock held. */
void cache_flights_note_message(cache_flights *flights, const cache_key *key,
                                const cache_version *version);
void cache_flights_note_lost_messages(cache_flights *flights);

#endif
