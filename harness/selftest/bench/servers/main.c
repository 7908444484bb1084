/*
 * A server store beside its bare client library, and beside the last release's plug-in, whose
 * folder is the argument: one thread, a Unix socket, 100-byte values, one table or prefix.
 * The three take turns at short batches, and the figures are medians over the turns. Round trips
 * are counted apart, through a relay.
 */
#include "bare.h"
#include "relay.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BATCH = 100,
    MAX_TURNS = 1000,
    RUN_US = 5 * 1000 * 1000
};

static const char *const names[METHODS] = {"get", "set", "add", "delete_if"};
static const method cycle[METHODS] = {ADD, GET, SET, DELETE_IF}; /* each finds what it needs */

typedef struct subject {
    const cache_driver *driver;
    void *store;
} subject;

static subject current, released;
static cache_call timed = {.timeout_ms = 10000};

static void ignore(void *user G_GNUC_UNUSED, const void *data G_GNUC_UNUSED,
                   size_t size G_GNUC_UNUSED)
{
}

static bool call_store(const subject *self, method called, const cache_key *key, cache_value value)
{
    const cache_driver *driver = self->driver;
    void *store = self->store;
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

static bool call_current(method called, const cache_key *key, cache_value value)
{
    return call_store(&current, called, key, value);
}

static bool call_released(method called, const cache_key *key, cache_value value)
{
    return call_store(&released, called, key, value);
}

static subject open_store(const cache_driver *driver, const char *target)
{
    subject opened = {driver};
    if (driver->open(&timed, &(cache_config){target, SPACE}, &opened.store) != CACHE_OK)
        g_error("%s", timed.error);
    return opened;
}

static const cache_driver *load_driver(const char *folder, const char *kind)
{
    g_autofree char *path = g_strdup_printf("%s/%s.so", folder, kind);
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin)
        g_error("%s", dlerror());
    const cache_driver *(*entry)(void);
    *(void **)&entry = dlsym(plugin, "cache_store_driver");
    return entry();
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
    current = open_store(server->driver, url);
    /* The first cycle prepares the statements, and the second's counts replace its own. */
    for (int i = 0; i < 2 * METHODS; i++) {
        wire->round_trips = 0;
        run_batch(call_current, cycle[i % METHODS]);
        trips[cycle[i % METHODS]] = (double)wire->round_trips / BATCH;
    }
    current.driver->close(current.store);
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

int main(int argc, char **argv)
{
    if (argc != 2)
        g_error("usage: against_bare_client RELEASED-PLUG-INS");
    const test_server *server = the_server();
    const bare_client *bare = server->driver == &cache_postgres_driver ? &bare_postgres
                              : server->driver == &cache_mysql_driver  ? &bare_mysql
                                                                       : &bare_redis;
    double trips[METHODS];
    count_round_trips(server, trips);
    current = open_store(server->driver, server->target);
    released = open_store(load_driver(argv[1], server->kind), server->target);
    bare->connect(server);

    bool (*callers[])(method, const cache_key *, cache_value) = {call_current, bare->call,
                                                                 call_released};
    static double rates[G_N_ELEMENTS(callers)][METHODS][MAX_TURNS];
    size_t turns = 0;
    for (int64_t end = g_get_monotonic_time() + RUN_US;
         turns < MAX_TURNS && g_get_monotonic_time() < end; turns++)
        for (size_t who = 0; who < G_N_ELEMENTS(callers); who++)
            for (int i = 0; i < METHODS; i++)
                rates[who][cycle[i]][turns] = run_batch(callers[who], cycle[i]);
    for (method each = 0; each < METHODS; each++) {
        double rate = median(rates[0][each], turns), bare_rate = median(rates[1][each], turns);
        printf("| %s | %s | %.2f | %.0f | %.0f | %.2f | %.2f |\n", server->kind, names[each],
               trips[each], rate, bare_rate, rate / bare_rate,
               rate / median(rates[2][each], turns));
    }
    current.driver->close(current.store);
    released.driver->close(released.store);
    return 0;
}
