/*
 * A store that keeps every promise: a hash table behind one mutex. Replace its insides with
 * yours, a method at a time. <cachetest/store.h> says what each method must do.
 */
#include <cachetest/store.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUCKETS 4096

typedef struct row {
    struct row *next;
    cache_key key;
    cache_time expires;
    size_t size;
    uint8_t data[];
} row;

typedef struct table {
    pthread_mutex_t lock;
    row *buckets[BUCKETS];
} table;

static cache_result fail(cache_call *call, const char *why)
{
    snprintf(call->error, sizeof call->error, "%s", why);
    return CACHE_ERROR;
}

/* The link that points to the key's row, or to NULL if there is none. */
static row **find(table *rows, const cache_key *key)
{
    size_t hash = 0;
    for (size_t i = 0; i < CACHE_KEY_SIZE; i++)
        hash = hash * 31 + key->bytes[i];
    row **link = &rows->buckets[hash % BUCKETS];
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0)
        link = &(*link)->next;
    return link;
}

static bool is_live(const row *found, cache_time now)
{
    return found && now < found->expires;
}

static void discard(row **link)
{
    row *old = *link;
    if (old)
        *link = old->next;
    free(old);
}

/* The value is only lent, so it is copied. A failure leaves the old row as it was. */
static cache_result put(row **link, cache_call *call, const cache_key *key, cache_value value,
                        cache_time expires)
{
    row *fresh = malloc(sizeof *fresh + value.size);
    if (!fresh)
        return fail(call, "out of memory");
    discard(link);
    *fresh = (row){.next = *link, .key = *key, .expires = expires, .size = value.size};
    memcpy(fresh->data, value.data, value.size);
    *link = fresh;
    return CACHE_OK;
}

static cache_result store_open(cache_call *call, const cache_config *config, void **store)
{
    (void)config; /* a store on a disk or a server finds its space here */
    table *rows = calloc(1, sizeof *rows);
    if (!rows)
        return fail(call, "out of memory");
    pthread_mutex_init(&rows->lock, NULL);
    *store = rows;
    return CACHE_OK;
}

static void store_close(void *store)
{
    table *rows = store;
    for (size_t i = 0; i < BUCKETS; i++) {
        while (rows->buckets[i])
            discard(&rows->buckets[i]);
    }
    pthread_mutex_destroy(&rows->lock);
    free(rows);
}

static cache_result store_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                              cache_sink sink)
{
    (void)call;
    table *rows = store;
    pthread_mutex_lock(&rows->lock);
    const row *found = *find(rows, key);
    bool hit = is_live(found, now);
    if (hit)
        sink.take(sink.user, found->data, found->size);
    pthread_mutex_unlock(&rows->lock);
    return hit ? CACHE_OK : CACHE_NO;
}

static cache_result store_set(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    table *rows = store;
    pthread_mutex_lock(&rows->lock);
    cache_result result = put(find(rows, key), call, key, value, expires);
    pthread_mutex_unlock(&rows->lock);
    return result;
}

/* The check and the write are one step, or two callers could both take the lock. */
static cache_result store_add(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires, cache_time now)
{
    table *rows = store;
    pthread_mutex_lock(&rows->lock);
    row **link = find(rows, key);
    cache_result result = is_live(*link, now) ? CACHE_NO : put(link, call, key, value, expires);
    pthread_mutex_unlock(&rows->lock);
    return result;
}

static cache_result store_delete(void *store, cache_call *call, const cache_key *key)
{
    (void)call;
    table *rows = store;
    pthread_mutex_lock(&rows->lock);
    discard(find(rows, key));
    pthread_mutex_unlock(&rows->lock);
    return CACHE_OK;
}

static cache_result store_delete_if(void *store, cache_call *call, const cache_key *key,
                                    cache_value value)
{
    (void)call;
    table *rows = store;
    pthread_mutex_lock(&rows->lock);
    row **link = find(rows, key);
    bool holds =
        *link && (*link)->size == value.size && memcmp((*link)->data, value.data, value.size) == 0;
    if (holds)
        discard(link);
    pthread_mutex_unlock(&rows->lock);
    return holds ? CACHE_OK : CACHE_NO;
}

/* Add .describe when there is more to claim, such as CACHE_SHARED or CACHE_DURABLE. */
static const cache_driver driver = {
    .abi = CACHE_STORE_ABI,
    .name = "@NAME@",
    .open = store_open,
    .close = store_close,
    .get = store_get,
    .set = store_set,
    .add = store_add,
    .delete_key = store_delete,
    .delete_if = store_delete_if,
};

CACHE_STORE_EXPORT(driver)
