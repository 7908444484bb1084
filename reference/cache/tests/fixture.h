/*
 * A client on a real store, behind a spy that can fail or stall it, with a clock moved by hand.
 * The spy neither counts nor stalls calls on the lease and the guard of the name "a".
 */
#ifndef CACHE_FIXTURE_H
#define CACHE_FIXTURE_H

#include "testing.h"

#include <cachetest/json.h>
#include <cachetest/near.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define START INT64_C(4000000000000)

enum {
    SECOND = 1000,
    MINUTE = 60 * SECOND,
    HOUR = 60 * MINUTE,
    MISS = -1,   /* in place of a number: CACHE_NO */
    FAILED = -2, /* and CACHE_ERROR */
};

typedef enum method {
    GET,
    SET,
    ADD,
    DELETE,
    DELETE_IF,
    PRUNE,
    EXTEND,
    INCREMENT,
    METHODS
} method;

typedef struct message {
    char name[32], version[CACHE_VERSION_LENGTH + 1];
} message;

typedef struct fixture {
    cache_client *cache;
    cache_near *near; /* from open_near */
    cache_request request;
    cache_options options;

    const cache_driver *driver;
    cache_driver own_spy;
    void *store;
    char dir[32];

    _Atomic cache_time now;
    atomic_int sleeps, logs, calls[METHODS];
    _Atomic int64_t last_timeout_ms;
    _Atomic cache_result forced; /* unless CACHE_OK, the answer to every call */
    bool no_randomness;
    uint32_t claimed_flags;

    /* Runs once, on the caller's thread, after the store has answered the next such call. */
    void (*_Atomic after[METHODS])(struct fixture *f);

    pthread_mutex_t lock; /* for the rest */
    uint64_t random_state;
    cache_key last_key;
    char last_log[2 * CACHE_ERROR_SIZE];
    message last_message;
    int messages;
} fixture;

/* A test that is run on each store. */
#define CACHE_TEST(name)                 \
    static void name##_body(fixture *f); \
    static void name(void **state)       \
    {                                    \
        name##_body(*state);             \
    }                                    \
    static void name##_body(fixture *f)
#define WITH_FIXTURE(name) cmocka_unit_test_setup_teardown(name, fixture_set_up, fixture_tear_down)
#define RUN_ON_EACH_STORE(tests)                                      \
    (cmocka_run_group_tests_name("memory", tests, use_memory, NULL) + \
     cmocka_run_group_tests_name("sqlite", tests, use_sqlite, NULL))

int use_memory(void **state);
int use_sqlite(void **state);
int fixture_set_up(void **state);
int fixture_tear_down(void **state);

/* Opens the client again, after a change to f->options. */
void reopen(fixture *f);

/* Opens the client again, on a copy of the spy's driver, which the test may then change. */
cache_driver *reopen_on_own_driver(fixture *f);

/* That the call failed, for this cause and with these words in its message. */
void assert_refused(fixture *f, cache_result result, cache_cause cause, const char *words);

/* A near cache on the fixture's client, whose messages are recorded. Jitter is off by default. */
cache_near *new_near(fixture *f, cache_near_options options);
void open_near(fixture *f, cache_near_options options);

/* Past the client, at the key of the last call that the store saw. */
void assert_stored(fixture *f, const void *bytes, size_t size);
void overwrite_stored(fixture *f, const void *bytes, size_t size);
void assert_last_key(fixture *f, const char *hex);

/* A load that gives a number, or MISS or FAILED. */
typedef struct loader {
    int number;
    atomic_int runs;
    void (*during)(fixture *f); /* optional */
    fixture *f;
    sem_t *gate; /* optional: waited on before it returns */
} loader;

cache_result load_number(void *user, cache_request *request, void *value);

/* The calls, on JSON integers. Those that read return the number, MISS or FAILED. */
int number_of(cache_result result, json_t *json);
int get(fixture *f, const char *name);
cache_result set(fixture *f, const char *name, int64_t ttl_ms, int number);
int remember(fixture *f, const char *name, loader *load);
int near_get(cache_near *near, const char *name, loader *load, cache_source *source);
cache_result near_put(cache_near *near, const char *name, int64_t ttl_ms, int number,
                      const char *version);

#define assert_stats(f, ...)                                \
    do {                                                    \
        cache_near_stats got = cache_near_count((f)->near); \
        cache_near_stats expected = {__VA_ARGS__};          \
        assert_memory_equal(&got, &expected, sizeof got);   \
    } while (0)

/* Reads through a near cache whose loader gives 99. */
void assert_read(cache_near *near, const char *name, int number, cache_source source);

/* Remembers a name for a minute on a thread of its own, through the near cache if one is open. */
typedef struct caller {
    fixture *f;
    const char *name;
    loader *load;
    cache_request request;
    cache_source source;
    int got;
    pthread_t thread;
} caller;

void start(caller *c);
int finish(caller *c);

#define AWAIT(condition) \
    while (!(condition)) \
    sched_yield()

/* How many threads are waiting for a flight, and how many calls are using the last key. */
int waiters(fixture *f);
int users_of_last_key(fixture *f);

#endif
