#include "subject.h"

#include <cachetest/near.h>
#include <cachetest/stores.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NAMES = 1000,
    VALUE_SIZE = 64,
    HOUR = 3600000
};

static const workload *work;
static cache_request request;
static cache_client *cache;
static cache_near *near;
static char names[NAMES][16];
static int loads;

static cache_result load(void *user, cache_request *own, void *value)
{
    (void)user, (void)own;
    loads++;
    *(cache_bytes *)value = (cache_bytes){calloc(1, VALUE_SIZE), VALUE_SIZE};
    return CACHE_OK;
}

static void read_name(const char *name)
{
    cache_bytes value;
    if ((near ? cache_near_get(near, &request, name, HOUR, &cache_raw, &value, load, NULL, NULL)
              : cache_remember(cache, &request, name, HOUR, &cache_raw, &value, load, NULL)) !=
        CACHE_OK)
        errx(1, "%s", request.error);
    free(value.data);
}

static void open_and_fill(const workload *given, const char *file)
{
    work = given;
    cache_options on_sqlite = {.driver = &cache_sqlite_driver, .config.target = file};
    cache = cache_open(&request, work->sqlite ? &on_sqlite : NULL);
    cache_near_options near_options = {.max_size = work->from_l2 ? 1 : 0};
    near = cache && work->near ? cache_near_open(cache, &request, &near_options) : NULL;
    if (!cache || (work->near && !near))
        errx(1, "%s", request.error);
    for (int i = 0; i < NAMES; i++) {
        snprintf(names[i], sizeof names[i], "product/%d", i);
        read_name(names[i]);
    }
}

static void read_a_round(void)
{
    static uint32_t random;
    loads = 0;
    for (int i = 0; i < work->calls; i++) {
        random = random * 1664525 + 1013904223;
        read_name(names[(uint64_t)random * NAMES >> 32]);
    }
    if (loads)
        errx(1, "%d reads missed", loads);
}

static void close_all(void)
{
    cache_near_close(near);
    cache_close(cache);
}

const subject the_subject = {open_and_fill, read_a_round, close_all};
