/*
 * A server store beside its bare client library: one thread, a Unix socket, 100-byte values.
 * The two take turns at short batches, and the figures are medians over the turns. Round trips
 * are counted apart, through a relay.
 */
#include "bare.h"
#include "relay.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    BATCH = 100,
    MAX_TURNS = 1000,
    RUN_US = 5 * 1000 * 1000
};

static const char *const names[METHODS] = {"get", "set", "add", "delete_if"};
static const method cycle[METHODS] = {ADD, GET, SET, DELETE_IF}; /* each finds what it needs */

static const cache_driver *driver;
static void *store;
static cache_call timed = {.timeout_ms = 10000};

static void ignore(void *user G_GNUC_UNUSED, const void *data G_GNUC_UNUSED,
                   size_t size G_GNUC_UNUSED)
{
}

static bool call_store(method called, const cache_key *key, cache_value value)
{
    switch (called) {
    case GET:
        return driver->get(store, &timed, key, NOW, (cache_sink){ignore, NULL}) == CACHE_OK;
    case SET:
        return driver->set(store, &timed, key, value, LATER) == CACHE_OK;
    case ADD:
        return driver->add(store, &timed, key, value, LATER, NOW) == CACHE_OK;
    default:
        return driver->delete_if(store, &timed, key, value) == CACHE_OK;
    }
}

static void open_store(const char *target)
{
    if (driver->open(&timed, &(cache_config){.target = target, .space = SPACE}, &store) != CACHE_OK)
        g_error("%s", timed.error);
}

/* Returns calls a second. */
static double run_batch(bool (*call)(method, const cache_key *, cache_value), method called)
{
    uint8_t bytes[100] = {called != ADD};
    int64_t start = g_get_monotonic_time();
    for (int i = 0; i < BATCH; i++)
        if (!call(called, &(cache_key){{(uint8_t)i}}, (cache_value){bytes, sizeof bytes}))
            g_error("%s failed: %s", names[called], timed.error);
    return BATCH * 1e6 / (double)(g_get_monotonic_time() - start);
}

static void count_round_trips(const test_server *server, double trips[METHODS])
{
    relay *wire = relay_start(server->socket);
    g_autofree char *url = g_strdup_printf(server->loopback_url, wire->port);
    open_store(url);
    /* The first cycle prepares the statements, and the second's counts replace its own. */
    for (int i = 0; i < 2 * METHODS; i++) {
        wire->round_trips = 0;
        run_batch(call_store, cycle[i % METHODS]);
        trips[cycle[i % METHODS]] = (double)wire->round_trips / BATCH;
    }
    driver->close(store);
    relay_stop(wire);
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, by_size);
    return samples[count / 2];
}

int main(void)
{
    const test_server *server = the_server();
    driver = server->driver;
    const bare_client *bare = driver == &cache_postgres_driver ? &bare_postgres
                              : driver == &cache_mysql_driver  ? &bare_mysql
                                                               : &bare_redis;
    double trips[METHODS];
    count_round_trips(server, trips);
    open_store(server->target);
    bare->connect(server);

    static double ours[METHODS][MAX_TURNS], theirs[METHODS][MAX_TURNS];
    size_t turns = 0;
    for (int64_t end = g_get_monotonic_time() + RUN_US;
         turns < MAX_TURNS && g_get_monotonic_time() < end; turns++) {
        for (int i = 0; i < METHODS; i++)
            ours[cycle[i]][turns] = run_batch(call_store, cycle[i]);
        for (int i = 0; i < METHODS; i++)
            theirs[cycle[i]][turns] = run_batch(bare->call, cycle[i]);
    }
    for (method each = 0; each < METHODS; each++) {
        double rate = median(ours[each], turns), bare_rate = median(theirs[each], turns);
        printf("| %s | %s | %.2f | %.0f | %.0f | %.2f |\n", server->kind, names[each], trips[each],
               rate, bare_rate, rate / bare_rate);
    }
    driver->close(store);
    return 0;
}
