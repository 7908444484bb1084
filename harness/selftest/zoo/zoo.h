/*
 * The zoo: broken and lawful stores that test the kit, all in one plug-in.
 *
 * A specimen names a lawful base and replaces as little of it as makes its point. A call passes
 * through three layers, and a specimen may step in at any of them:
 *
 *   filters and `around`   see every call on its way in
 *   methods                are composed of steps (bases/plain.c)
 *   steps                  lock, load, save and erase rows in some medium
 */
#ifndef ZOO_H
#define ZOO_H

#include <cachetest/store.h>

#include <stdbool.h>

#define UNUSED __attribute__((unused))

#define SECOND INT64_C(1000)
#define HOUR (3600 * SECOND)
#define DAY (24 * HOUR)
#define MIB ((size_t)1 << 20)

typedef enum method {
    DO_GET,
    DO_SET,
    DO_ADD,
    DO_DELETE,
    DO_DELETE_IF,
    DO_PRUNE,
    DO_EXTEND,
    DO_TOUCH,
    DO_INCREMENT,
    DO_CLEAR
} method;

#define LACKS(method) (1U << (method))

/* A specimen has the methods past prune, and claims CACHE_FOREVER, only if it offers them. */
#define OFFERS(method) (1U << (method))
#define OFFERS_FOREVER OFFERS(DO_CLEAR + 1)
#define EXTRAS .offers = ~0U

/* Any one call. Arguments that its method does not have are 0. */
typedef struct request {
    method method;
    void *store;
    cache_call *call;
    cache_key key;
    cache_value value;
    cache_time expires;
    cache_time now;
    cache_sink sink;
    int64_t by;
    int64_t *total;
} request;

/* A row as loaded. Its value lasts while the lock is held. */
typedef struct record {
    cache_value value;
    cache_time expires;
    void *buffer; /* the medium's copy, if it had to make one */
} record;

typedef enum access_mode {
    READING,
    WRITING
} access_mode;

typedef struct lock_kind {
    bool (*enter)(void *store, cache_call *call, access_mode intent);
    void (*leave)(void *store);
} lock_kind;

/* The signatures, so that a fault is not buried under its parameter list. */
#define ON_STORE void *store UNUSED, cache_call *call UNUSED
#define ON_KEY ON_STORE, const cache_key *key UNUSED
#define ON_VALUE ON_KEY, cache_value value UNUSED

#define OPEN(name) cache_result name(cache_call *call, const cache_config *config, void **store)
#define GET(name) cache_result name(ON_KEY, cache_time now UNUSED, cache_sink sink UNUSED)
#define SET(name) cache_result name(ON_VALUE, cache_time expires UNUSED)
#define ADD(name) cache_result name(ON_VALUE, cache_time expires UNUSED, cache_time now UNUSED)
#define DELETE(name) cache_result name(ON_KEY)
#define DELETE_IF(name) cache_result name(ON_VALUE)
#define PRUNE(name) cache_result name(ON_STORE, cache_time now UNUSED)
#define EXTEND(name) ADD(name)
#define TOUCH(name) cache_result name(ON_KEY, cache_time expires, cache_time now)
#define INCREMENT(name) \
    cache_result name(ON_KEY, int64_t by, cache_time expires, cache_time now, int64_t *total)
#define CLEAR(name) cache_result name(ON_STORE)
#define AROUND(name) cache_result name(request *r)
#define START(name) cache_result name(ON_STORE)
#define LOAD(name) cache_result name(ON_KEY, record *found)
#define ENTER(name) bool name(ON_STORE, access_mode intent UNUSED)

/* Whatever is left zero comes from the base. */
typedef struct specimen {
    const char *name;
    const char *breaks; /* promises, comma-separated, or "-" */
    const char *needs;  /* what it takes to show the fault, or "-" */
    const struct specimen *base;

    cache_traits traits;
    unsigned lacks;     /* methods, each as LACKS(DO_...) */
    unsigned offers;    /* extras, each as OFFERS(DO_...) */
    const void *detail; /* for hooks that serve several specimens */
    size_t state_size;  /* zeroed bytes in each handle, for the specimen's own use */

    void (*key)(cache_key *key);
    cache_value (*value)(cache_value value);
    cache_time (*expiry)(cache_time expires);
    cache_time (*now)(cache_time now);
    AROUND((*around)); /* calls proceed() for the method itself */

    OPEN((*open));
    void (*close)(void *store);
    START((*start));           /* the last thing that open does */
    void (*stop)(void *store); /* the first thing that close does */
    GET((*get));
    SET((*set));
    ADD((*add));
    DELETE((*delete_key));
    DELETE_IF((*delete_if));
    PRUNE((*prune));
    EXTEND((*extend));
    TOUCH((*touch));
    INCREMENT((*increment));
    CLEAR((*clear));

    START((*attach)); /* detach follows, even if it fails */
    void (*detach)(void *store);
    const lock_kind *lock;
    void (*observe)(void *store, cache_time now);
    LOAD((*load));
    SET((*save));
    DELETE((*erase));
    PRUNE((*sweep));
    void (*compact)(void *store); /* after a write that leaves a log mostly dead */
} specimen;

/* The specimen that this process runs, with its bases filled in. */
extern specimen self;

/* The linker gathers every specimen between these two. */
extern const specimen *const __start_specimens[], *const __stop_specimens[];

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define SPECIMEN(...)                                                   \
    static const specimen *const JOIN(specimen_, __COUNTER__)           \
        __attribute__((used, section("specimens"))) = &(const specimen) \
    {                                                                   \
        __VA_ARGS__                                                     \
    }

/* The base is the memory store unless one is named. */
#define BROKEN(id, promises, shown_by, ...) \
    SPECIMEN(.name = (id), .breaks = (promises), .needs = (shown_by), __VA_ARGS__)
#define LAWFUL(id, ...) BROKEN("lawful/" id, "-", "-", __VA_ARGS__)

/* Runs the request's method. */
cache_result proceed(const request *r);

/* Routes the driver's methods through the specimen's filters and `around`. */
void intercept(cache_driver *driver);

#endif
