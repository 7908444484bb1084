#include "annex.h"

#include <cachetest/stores.h>

#include <stdlib.h>
#include <unistd.h>

static const cache_driver *const memory = &cache_memory_driver;

static struct {
    pthread_mutex_t lock;
    void *store;
    int clients;
    pid_t pid; /* a forked child starts anew, as its copy may be locked for good */
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *hold_table(void)
{
    pthread_mutex_lock(&table.lock);
    if (!table.store || table.pid != getpid()) {
        table.clients = 0;
        table.pid = getpid();
        if (memory->open(&(cache_call){0}, &(cache_config){.space = "annex"}, &table.store) !=
            CACHE_OK)
            table.store = NULL;
    }
    void *store = table.store;
    table.clients++;
    pthread_mutex_unlock(&table.lock);
    return store;
}

static void let_go_of_table(void *store)
{
    pthread_mutex_lock(&table.lock);
    if (store == table.store && --table.clients == 0) {
        memory->close(store);
        table.store = NULL;
    }
    pthread_mutex_unlock(&table.lock);
}

cache_client *cache_annex_open(const cache_hooks *hooks)
{
    cache_client *annex = malloc(sizeof *annex);
    void *store = annex ? hold_table() : NULL;
    if (!store) {
        free(annex);
        return NULL;
    }
    *annex = (cache_client){.driver = memory, .store = store, .hooks = *hooks};
    cache_flights_init(&annex->flights, &annex->hooks);
    return annex;
}

void cache_annex_close(cache_client *annex)
{
    if (!annex)
        return;
    cache_flights_destroy(&annex->flights);
    let_go_of_table(annex->store);
    free(annex);
}
