/*
 * A store on SQLite, with the fault that $FAULT names. Each line that a report should point to has
 * a comment with the fault's name.
 */
#include <cachetest/stores.h>

#include <pthread.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sqlite3 *journal;

static bool has_fault(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

static cache_result store_open(cache_call *call, const cache_config *config, void **store)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/journal.db", config->dir);
    if (has_fault("drops-on-error")) {
        sqlite3_close(journal);
        sqlite3_open(path, &journal);
        sqlite3_exec(journal, "PRAGMA synchronous=0; CREATE TABLE log(at)", NULL, NULL, NULL);
    }
    return cache_memory_driver.open(call, config, store);
}

static cache_result store_set(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    const char *sql = "INSERT INTO log VALUES(1)";
    if (journal && sqlite3_exec(journal, sql, NULL, NULL, NULL)) /* drops-on-error */
        return CACHE_OK;
    return cache_memory_driver.set(store, call, key, value, expires);
}

static void ignore(void *user, const void *bytes, size_t size)
{
    (void)user, (void)bytes, (void)size;
}

static cache_result store_add(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires, cache_time now)
{
    pthread_mutex_lock(&lock);
    cache_result found = cache_memory_driver.get(store, call, key, now, (cache_sink){ignore});
    pthread_mutex_unlock(&lock);
    if (found == CACHE_OK)
        return CACHE_NO;
    pthread_mutex_lock(&lock); /* races */
    cache_result result = cache_memory_driver.set(store, call, key, value, expires);
    pthread_mutex_unlock(&lock);
    return result;
}

static cache_result store_delete(void *store, cache_call *call, const cache_key *key)
{
    static char *volatile text;
    if (has_fault("crashes"))
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker) */
        call->timeout_ms = (int)strlen(text); /* crashes */
    if (has_fault("leaks"))
        text = strdup("a name"); /* leaks */
    while (has_fault("hangs"))
        pthread_mutex_lock(&lock); /* hangs */
    return cache_memory_driver.delete_key(store, call, key);
}

const cache_driver *cache_store_driver(void)
{
    static cache_driver driver;
    driver = cache_memory_driver;
    driver.open = store_open;
    driver.set = store_set;
    driver.add = store_add;
    driver.delete_key = store_delete;
    return &driver;
}
