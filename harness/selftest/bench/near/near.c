/*
 * The near cache, on the real clock with 64-byte raw values. A hit, on one of 1,000 names, includes
 * allocating and freeing its value; the bare get hashes the same name and copies to the stack. A
 * skip is a read from L2 into a full L1. Rounds are interleaved, and a ratio is the median of the
 * rounds' own. Two threads with a cache each show what the machine gives to a second thread.
 */
#include "../processors.h"
#include "cache/near_state.h"

#include <cachetest/stores.h>

#include <glib.h>
#include <stdio.h>

enum {
    NAMES = 1000,
    ROUNDS = 61,
    CALLS = 50000,
    HOUR = 3600000
};

static char names[NAMES][16];
static uint8_t payload[64];

static void require(bool ok, const char *what)
{
    if (!ok)
        g_error("%s", what);
}

static void copy(void *to, const void *data, size_t size)
{
    memcpy(to, data, size);
}

static const char *next_name(uint32_t *random)
{
    *random = *random * 1664525 + 1013904223;
    return names[(uint64_t)*random * NAMES >> 32];
}

static void *get_bare(void *store)
{
    cache_call call = {0};
    uint32_t random = g_random_int();
    for (int i = 0; i < CALLS; i++) {
        uint8_t out[sizeof payload];
        cache_key key = cache_near_key(next_name(&random));
        require(cache_memory_driver.get(store, &call, &key, 1, (cache_sink){copy, out}) == CACHE_OK,
                "a bare get missed");
    }
    return NULL;
}

static cache_result no_load(void *user, cache_request *request, void *value)
{
    (void)user, (void)request, (void)value;
    return CACHE_NO;
}

static void get_from(cache_near *near, cache_source expected)
{
    cache_request request = {0};
    uint32_t random = g_random_int();
    for (int i = 0; i < CALLS; i++) {
        cache_bytes value = {0};
        cache_source source = 0;
        cache_near_get(near, &request, next_name(&random), HOUR, &cache_raw, &value, no_load, NULL,
                       &source);
        require(source == expected, "a read came from the wrong layer");
        free(value.data);
    }
}

static void *get_hits(void *near)
{
    get_from(near, CACHE_FROM_L1);
    return NULL;
}

static void *get_skips(void *near)
{
    get_from(near, CACHE_FROM_L2);
    return NULL;
}

static void put(cache_near *near, const char *name)
{
    cache_request request = {0};
    cache_bytes value = {payload, sizeof payload};
    require(cache_near_put(near, &request, name, HOUR, &cache_raw, &value, NULL) == CACHE_OK,
            request.error);
}

/* Puts the fillers and then the names, so the names are in L1 only if there are no fillers. */
static cache_near *open_full(cache_client *cache, size_t fillers)
{
    cache_request request = {0};
    cache_near *near =
        cache_near_open(cache, &request, &(cache_near_options){.max_size = MAX(fillers, NAMES)});
    require(near, request.error);
    for (size_t i = 0; i < fillers; i++) {
        char name[32];
        snprintf(name, sizeof name, "filler/%zu", i);
        put(near, name);
    }
    for (int i = 0; i < NAMES; i++)
        put(near, names[i]);
    return near;
}

static void *open_bare(void)
{
    void *store;
    cache_call call = {0};
    require(cache_memory_driver.open(&call, &(cache_config){0}, &store) == CACHE_OK, call.error);
    for (int i = 0; i < NAMES; i++) {
        cache_key key = cache_near_key(names[i]);
        cache_memory_driver.set(store, &call, &key, (cache_value){payload, sizeof payload}, HOUR);
    }
    return store;
}

typedef struct job {
    GThreadFunc run;
    void *on[2]; /* for each thread */
    double ns[ROUNDS];
} job;

typedef struct part {
    const job *of;
    int nth;
} part;

static void *run_part(void *argument)
{
    const part *p = argument;
    run_on_processor(p->nth);
    return p->of->run(p->of->on[p->nth]);
}

static double ns_a_call(const job *j)
{
    GThread *threads[2];
    part parts[] = {{j, 0}, {j, 1}};
    int count = j->on[1] ? 2 : 1;
    gint64 start = g_get_monotonic_time();
    for (int t = 0; t < count; t++)
        threads[t] = g_thread_new(NULL, run_part, &parts[t]);
    for (int t = 0; t < count; t++)
        g_thread_join(threads[t]);
    return (double)(g_get_monotonic_time() - start) * 1000 / (count * CALLS);
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double figures[static ROUNDS])
{
    qsort(figures, ROUNDS, sizeof *figures, by_size);
    return figures[ROUNDS / 2];
}

static void compare(const char *what, job first, job second, const char *target)
{
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        first.ns[round] = ns_a_call(&first);
        second.ns[round] = ns_a_call(&second);
        ratios[round] = first.ns[round] / second.ns[round];
    }
    printf("| %s | %.0f | %.0f | %.2fx | %s |\n", what, median(first.ns), median(second.ns),
           median(ratios), target);
}

int main(void)
{
    for (int i = 0; i < NAMES; i++)
        snprintf(names[i], sizeof names[i], "product/%d", i);
    cache_request request = {0};
    cache_client *cache = cache_open(&request, NULL);
    require(cache, request.error);
    void *bare = open_bare();
    cache_near *hot = open_full(cache, 0), *twin = open_full(cache, 0);
    cache_near *small = open_full(cache, 1000), *large = open_full(cache, 1000000);

    puts("| near cache | ns a call | against | ratio | target |\n|---|--:|--:|--:|---|");
    compare("L1 hit, against a bare get and the hash", (job){get_hits, {hot}},
            (job){get_bare, {bare}}, "at most 1.5x");
    compare("L1 hit on one thread, against two", (job){get_hits, {hot}},
            (job){get_hits, {hot, hot}}, "at least 1.7x");
    compare("the same, against two with a cache each", (job){get_hits, {hot}},
            (job){get_hits, {hot, twin}}, "");
    compare("skip at 1,000,000 rows, against 1,000", (job){get_skips, {large}},
            (job){get_skips, {small}}, "about 1x");

    cache_near_close(hot);
    cache_near_close(twin);
    cache_near_close(small);
    cache_near_close(large);
    cache_close(cache);
    cache_memory_driver.close(bare);
    return 0;
}
