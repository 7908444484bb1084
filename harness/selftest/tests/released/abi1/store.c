/* A plug-in as a user of ABI 1 built it, with every method. Its rows are one list behind a mutex.
 */
#include <cachetest/store.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct row {
    struct row *next;
    cache_key key;
    cache_time expires;
    size_t size;
    uint8_t data[];
} row;

typedef struct list {
    pthread_mutex_t lock;
    row *first;
} list;

static cache_result out_of_memory(cache_call *call)
{
    snprintf(call->error, sizeof call->error, "out of memory");
    return CACHE_ERROR;
}

/* Returns the link to the key's row, or to NULL. */
static row **lock_and_find(list *rows, const cache_key *key)
{
    pthread_mutex_lock(&rows->lock);
    row **link = &rows->first;
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0)
        link = &(*link)->next;
    return link;
}

static cache_result unlock_with(list *rows, cache_result result)
{
    pthread_mutex_unlock(&rows->lock);
    return result;
}

static void discard(row **link)
{
    row *old = *link;
    if (old)
        *link = old->next;
    free(old);
}

static cache_result put(row **link, cache_call *call, const cache_key *key, cache_value value,
                        cache_time expires)
{
    row *fresh = malloc(sizeof *fresh + value.size);
    if (!fresh)
        return out_of_memory(call);
    discard(link);
    *fresh = (row){.next = *link, .key = *key, .expires = expires, .size = value.size};
    memcpy(fresh->data, value.data, value.size);
    *link = fresh;
    return CACHE_OK;
}

static cache_result store_open(cache_call *call, const cache_config *config, void **store)
{
    if (config->target && strcmp(config->target, "here") != 0) {
        snprintf(call->error, sizeof call->error, "nothing is at %s", config->target);
        return CACHE_ERROR;
    }
    list *rows = malloc(sizeof *rows);
    if (!rows)
        return out_of_memory(call);
    *rows = (list){.lock = PTHREAD_MUTEX_INITIALIZER};
    *store = rows;
    return CACHE_OK;
}

static void store_close(void *store)
{
    list *rows = store;
    while (rows->first)
        discard(&rows->first);
    free(rows);
}

static cache_result store_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                              cache_sink sink)
{
    (void)call;
    const row *found = *lock_and_find(store, key);
    bool live = found && now < found->expires;
    if (live)
        sink.take(sink.user, found->data, found->size);
    return unlock_with(store, live ? CACHE_OK : CACHE_NO);
}

static cache_result store_set(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    return unlock_with(store, put(lock_and_find(store, key), call, key, value, expires));
}

static cache_result store_add(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires, cache_time now)
{
    row **link = lock_and_find(store, key);
    bool live = *link && now < (*link)->expires;
    return unlock_with(store, live ? CACHE_NO : put(link, call, key, value, expires));
}

static cache_result store_delete(void *store, cache_call *call, const cache_key *key)
{
    (void)call;
    discard(lock_and_find(store, key));
    return unlock_with(store, CACHE_OK);
}

static bool holds(const row *found, cache_value value)
{
    return found->size == value.size && memcmp(found->data, value.data, value.size) == 0;
}

static cache_result store_delete_if(void *store, cache_call *call, const cache_key *key,
                                    cache_value value)
{
    (void)call;
    row **link = lock_and_find(store, key);
    bool matches = *link && (IGNORES_THE_OWNER || holds(*link, value));
    if (matches)
        discard(link);
    return unlock_with(store, matches ? CACHE_OK : CACHE_NO);
}

static void store_describe(void *store, cache_traits *traits)
{
    (void)store;
    *traits = (cache_traits){.flags = CACHE_EVICTS, .max_value_size = 70000, .capacity = 300};
}

static cache_result store_prune(void *store, cache_call *call, cache_time now)
{
    (void)call;
    list *rows = store;
    pthread_mutex_lock(&rows->lock);
    for (row **link = &rows->first; *link;) {
        if ((*link)->expires <= now)
            discard(link);
        else
            link = &(*link)->next;
    }
    return unlock_with(rows, CACHE_OK);
}

/* The rows went with their handle. */
static cache_result store_drop(cache_call *call, const cache_config *config)
{
    (void)call;
    (void)config;
    return CACHE_OK;
}

/* A kit that looked past an ABI 1 driver for newer methods would call these, and crash. */
static const struct {
    cache_driver driver;
    uintptr_t beyond[8];
} exported = {
    {CACHE_STORE_ABI, "abi1", store_open, store_close, store_get, store_set, store_add,
     store_delete, store_delete_if, store_describe, store_prune, store_drop},
    {1, 1, 1, 1, 1, 1, 1, 1},
};

CACHE_STORE_EXPORT(exported.driver)
