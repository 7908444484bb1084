/* The calls on entries, with JSON integers as in fixture.h. */
#ifndef CACHE_TESTS_ENTRIES_H
#define CACHE_TESTS_ENTRIES_H

#include "fixture.h"

#include <cachetest/entry.h>

typedef struct reading {
    cache_client *cache;
    const char *name;
    const cache_policy *policy;
    loader *load;
    cache_request request;
    int got;
    bool stale;
    pthread_t thread;
} reading;

static inline void *read_entry(void *argument)
{
    reading *r = argument;
    json_t *json = NULL;
    cache_result result =
        cache_entry_remember(r->cache, &r->request, r->name, r->policy, &cache_json_integer, &json,
                             load_number, r->load, &r->stale);
    r->got = number_of(result, json);
    return NULL;
}

static inline void start_reading(reading *r)
{
    assert_int_equal(pthread_create(&r->thread, NULL, read_entry, r), 0);
}

static inline int finish_reading(reading *r)
{
    pthread_join(r->thread, NULL);
    return r->got;
}

/* With a load that gives the number. */
static inline int entry(fixture *f, const char *name, const cache_policy *policy, int number)
{
    reading r = {f->cache, name, policy, &(loader){.number = number}};
    read_entry(&r);
    f->request = r.request;
    return r.got;
}

static inline int entry_get(fixture *f, const char *name)
{
    json_t *json = NULL;
    cache_result result = cache_entry_get(f->cache, &f->request, name, &cache_json_integer, &json);
    return number_of(result, json);
}

static inline cache_result entry_set(fixture *f, const char *name, const cache_policy *policy,
                                     int number)
{
    json_t *json = json_integer(number);
    cache_result result =
        cache_entry_set(f->cache, &f->request, name, policy, &cache_json_integer, &json);
    json_decref(json);
    return result;
}

/* Another client of the same store, which shares nothing else with the fixture's. */
static inline cache_client *another_instance(fixture *f)
{
    cache_client *cache = cache_open(&f->request, &f->options);
    assert_non_null(cache);
    return cache;
}

#endif
