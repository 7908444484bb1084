/*
 * A cache of typed values, with counters, rate limits and locks, on any store.
 *
 *     cache_request request = {0};
 *     cache_client *cache = cache_open(&request, NULL);
 *     json_t *report;
 *     if (cache_remember(cache, &request, "report", 60000, &cache_json_object, &report,
 *                        build_report, NULL) == CACHE_OK) ...
 *
 * Threads. Any number may share a client or a lock. None may be used across a fork.
 * Ownership. What is passed in is lent for the call, unless it says otherwise. On CACHE_OK, a value
 *     that the call filled in is the caller's. Otherwise there is nothing to free, though the
 *     variable may have been overwritten.
 * Errors. CACHE_ERROR, or NULL, leaves a cause and a message in the request. Everything stays
 *     usable. A write that failed in the store takes effect whole or not at all.
 */
#ifndef CACHETEST_CACHE_H
#define CACHETEST_CACHE_H

#include <cachetest/store.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cache_client cache_client;
typedef struct cache_lock cache_lock;

typedef enum cache_cause {
    CACHE_CAUSE_STORE = 1, /* the store failed */
    CACHE_CAUSE_FULL,      /* the store has no room for another name */
    CACHE_CAUSE_DEADLINE,
    CACHE_CAUSE_CANCELLED,
    CACHE_CAUSE_CALLBACK, /* a load, a publish or the random source failed */
    CACHE_CAUSE_INVALID,  /* a bad argument or value, a cycle of loads, or an unfit store */
    CACHE_CAUSE_SYSTEM    /* out of memory or threads */
} cache_cause;

/* One thread's piece of work, for one call or many. All zeros has no deadline. */
typedef struct cache_request {
    int64_t deadline; /* from cache_within */
    bool cancelled;   /* set by cache_cancel; read it through cache_check */
    cache_cause cause;
    char error[CACHE_ERROR_SIZE];
} cache_request;

/*
 * How one type becomes bytes. Wherever a call takes a value, it takes the address of a variable
 * of the codec's type: a json_t ** for a Jansson codec.
 */
typedef struct cache_codec {
    /* Hands the bytes to the sink, in any pieces. False if it cannot; errno may say ENOMEM. */
    bool (*encode)(void *user, const void *value, cache_sink sink);
    /* CACHE_NO if the bytes are not of this type, and CACHE_ERROR if out of memory. */
    cache_result (*decode)(void *user, cache_value bytes, void *value);
    /* Optional: frees a value, decoded or loaded, that will not reach the caller. */
    void (*release)(void *user, void *value);
    /* Optional: narrows the type. A value that it turns down does not encode or decode. */
    bool (*accepts)(void *user, const void *value);
    void *user;
} cache_codec;

/* The type of cache_raw. Bytes from the cache are followed by a NUL, and freed with free(). */
typedef struct cache_bytes {
    void *data;
    size_t size;
} cache_bytes;

extern const cache_codec cache_raw;

/*
 * Makes a value, on the caller's thread and with no lock held. Any result but CACHE_OK goes to the
 * caller, with what the load wrote in request->error, and nothing is kept.
 */
typedef cache_result cache_load(void *user, cache_request *request, void *value);

/*
 * What a client takes from its surroundings. Each is optional, is called from any thread, and must
 * not call the client or its near caches.
 */
typedef struct cache_hooks {
    /* Told of errors that fail no call, such as the store's in cache_remember. Holds no names. */
    void (*log)(void *user, const char *message);
    cache_time (*now)(void *user); /* for expiry, deadlines and schedules alike */
    void (*sleep)(void *user, int64_t ms);
    bool (*random)(void *user, void *bytes, size_t size);
    void *user;
} cache_hooks;

/* Zero is the default for every field. */
typedef struct cache_options {
    const cache_driver *driver; /* a memory store by default; must outlive the client */
    cache_config config;        /* for the driver's open; the space is "cache" by default */
    void *store;                /* instead of config: an open handle, which stays the caller's */
    int64_t prune_every_ms;     /* on opening and then hourly by default; negative for never */
    bool manual_ticks;          /* start no threads: the caller runs cache_tick */
    cache_hooks hooks;
} cache_options;

/* Options may be NULL. Single flight covers one client, so a process wants one for each space. */
cache_client *cache_open(cache_request *request, const cache_options *options);

/* After every call has returned, its near caches are closed and renewals ended. NULL is allowed. */
void cache_close(cache_client *cache);

/* Prunes the store if that is due. Needed only with manual_ticks. */
void cache_tick(cache_client *cache);

/* A request whose deadline is this far from now. */
cache_request cache_within(const cache_client *cache, int64_t ms);

/* From any thread: ends the request's wait for a flight or a lock, and fails its later calls. */
void cache_cancel(cache_client *cache, cache_request *request);

/* CACHE_ERROR if the request is cancelled or past its deadline. For a long load to poll. */
cache_result cache_check(const cache_client *cache, cache_request *request);

/* Values */

/* CACHE_NO if nothing is kept under the name, or if what is kept is not of the codec's type. */
cache_result cache_get(cache_client *cache, cache_request *request, const char *name,
                       const cache_codec *codec, void *value);

/* The ttl must be above 0. */
cache_result cache_set(cache_client *cache, cache_request *request, const char *name,
                       int64_t ttl_ms, const cache_codec *codec, const void *value);

/* CACHE_OK whether or not anything was kept. */
cache_result cache_delete(cache_client *cache, cache_request *request, const char *name);

/*
 * Gives the kept value, or loads one and keeps it for the ttl. Callers that miss on one name share
 * one load. A failing store counts as a miss. A set or delete during the load, from any process,
 * wins over it.
 */
cache_result cache_remember(cache_client *cache, cache_request *request, const char *name,
                            int64_t ttl_ms, const cache_codec *codec, void *value, cache_load *load,
                            void *user);

/* Counters. They need the store's increment, and their names do not meet those of values. */

/*
 * Adds to the counter, in one step for all instances. If there is none, starts one from 0 that
 * lasts for the ttl. By may be 0 or negative, and the total must stay within 2^53 of 0.
 */
cache_result cache_increment(cache_client *cache, cache_request *request, const char *name,
                             int64_t by, int64_t ttl_ms, int64_t *total);

/* Deletes the counter. CACHE_OK whether or not there was one. */
cache_result cache_reset_counter(cache_client *cache, cache_request *request, const char *name);

typedef struct cache_rate {
    int64_t limit;     /* the most that may be spent in one window */
    int64_t window_ms; /* windows begin at multiples of this, in Unix time */
    int64_t cost;      /* of this call; 1 by default */
} cache_rate;

typedef struct cache_allowance {
    int64_t remaining;   /* in this window */
    int64_t reset_in_ms; /* until the next */
} cache_allowance;

/*
 * Spends the cost from the name's limit, or answers CACHE_NO if too little is left. Either answer
 * fills in the allowance, which may be NULL.
 */
cache_result cache_rate_limit(cache_client *cache, cache_request *request, const char *name,
                              const cache_rate *rate, cache_allowance *allowance);

/* Locks */

/*
 * A contender for the named lock, with an owner of its own. It holds nothing yet. Threads that
 * share one are one owner, and can release each other's hold: make one for each rival.
 */
cache_lock *cache_lock_new(cache_client *cache, cache_request *request, const char *name,
                           int64_t ttl_ms);

/* Ends any renewal, but does not release it. NULL is allowed. */
void cache_lock_free(cache_lock *lock);

/*
 * Takes the lock for its ttl, or answers CACHE_NO if anyone holds it, this contender included, or
 * waits for it. After an error from the store it may have been taken: release it, or let the ttl
 * pass.
 */
cache_result cache_lock_try(cache_lock *lock, cache_request *request);

/* Waits in line, first come first served, until CACHE_OK or an error such as the deadline. */
cache_result cache_lock_wait(cache_lock *lock, cache_request *request);

/*
 * Ends any renewal, and lets go. CACHE_NO if this contender was no longer the holder. It works on a
 * request that is cancelled or past its deadline, and always gives the store at least a second.
 */
cache_result cache_lock_release(cache_lock *lock, cache_request *request);

/* Makes the lock last for its ttl from now, or answers CACHE_NO if it is lost. Needs extend. */
cache_result cache_lock_extend(cache_lock *lock, cache_request *request);

/* Runs on a thread of the library's. It may call cache_cancel, but must not use the cache_lock. */
typedef void cache_lock_lost(void *user);

/*
 * Extends a held lock in the background until it is released or freed; CACHE_NO if it is not held.
 * If a renewal is refused, or none succeeds in time, it stops and calls lost, which may be NULL.
 */
cache_result cache_lock_keep_alive(cache_lock *lock, cache_request *request, cache_lock_lost *lost,
                                   void *user);

/* Whether the last grant or renewal still stands, by this machine's clocks. It asks no store. */
bool cache_lock_held(cache_lock *lock);

/*
 * Gives this grant's fencing token, which is above that of every earlier grant of the lock, or
 * answers CACHE_NO if the lock is lost. It is positive and below 2^53. Needs increment.
 */
cache_result cache_lock_token(cache_lock *lock, cache_request *request, int64_t *token);

#ifdef __cplusplus
}
#endif

#endif
