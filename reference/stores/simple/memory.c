/*
 * A whole store in memory: a hash table behind one mutex. Each promise is named in [brackets].
 *   cc -O2 -shared -fPIC -I ~/.local/include memory.c -o memory.so && cachetest run ./memory.so
 */
#include <cachetest/store.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define BUCKETS 4096

typedef struct row {
    struct row *next;
    cache_key key;
    cache_time expires;
    size_t size;
    uint8_t value[];
} row;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Takes the lock, and returns the link that points to the key's row, or to NULL. */
static row **lock_row(row **buckets, const cache_key *key)
{
    size_t hash = 0;
    for (size_t i = 0; i < CACHE_KEY_SIZE; i++)
        hash = hash * 31 + key->bytes[i];
    pthread_mutex_lock(&lock); /* [atomic] a method looks and writes in one hold of the lock */
    row **link = &buckets[hash % BUCKETS];
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0) /* [key] all 32 bytes count */
        link = &(*link)->next;
    return link;
}

static cache_result unlock(cache_call *call, cache_result result)
{
    pthread_mutex_unlock(&lock);
    if (result == CACHE_ERROR) /* [honest] a failure is never passed off as a miss or a no */
        strcpy(call->error, "out of memory");
    return result;
}

static bool is_live(const row *r, cache_time now)
{
    return r && now < r->expires; /* [expiry] [clock] by the caller's now, not this machine's */
}

static bool holds(const row *r, cache_value value)
{
    return r && r->size == value.size && memcmp(r->value, value.data, value.size) == 0;
}

static cache_result discard(row **link)
{
    row *old = *link;
    *link = old ? old->next : NULL; /* [retain] the rows behind it stay */
    free(old);                      /* [tidy] */
    return CACHE_OK;                /* [delete] also if there was no row */
}

static cache_result put(row **link, const cache_key *key, cache_value value, cache_time expires)
{
    row *fresh = malloc(sizeof *fresh + value.size); /* [honest] if this fails, the old row stays */
    if (!fresh)
        return CACHE_ERROR;
    discard(link); /* [set] the old row leaves no trace, even if the new one has expired */
    *fresh = (row){*link, *key, expires, value.size};
    memcpy(fresh->value, value.data, value.size); /* [value] it is only lent, so it is copied */
    *link = fresh;
    return CACHE_OK;
}

static cache_result store_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                              cache_sink sink)
{
    const row *r = *lock_row(store, key);
    if (!is_live(r, now))
        return unlock(call, CACHE_NO); /* [lapsed] it may stay, for an earlier now to find */
    sink.take(sink.user, r->value, r->size);
    return unlock(call, CACHE_OK);
}

static cache_result store_set(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    return unlock(call, put(lock_row(store, key), key, value, expires));
}

static cache_result store_add(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires, cache_time now)
{
    row **link = lock_row(store, key); /* [add] a live row wins, and an expired one is taken over */
    return unlock(call, is_live(*link, now) ? CACHE_NO : put(link, key, value, expires));
}

static cache_result store_delete(void *store, cache_call *call, const cache_key *key)
{
    return unlock(call, discard(lock_row(store, key)));
}

static cache_result store_delete_if(void *store, cache_call *call, const cache_key *key,
                                    cache_value value)
{
    row **link = lock_row(store, key); /* [lapsed] an expired row goes too, so it cannot return */
    return unlock(call, holds(*link, value) ? discard(link) : CACHE_NO); /* [owner] */
}

static cache_result store_extend(void *store, cache_call *call, const cache_key *key,
                                 cache_value value, cache_time expires, cache_time now)
{
    row *r = *lock_row(store, key);
    if (!is_live(r, now) || !holds(r, value)) /* [extend] a lock that ran out is not revived */
        return unlock(call, CACHE_NO);
    r->expires = expires;
    return unlock(call, CACHE_OK);
}

static cache_result store_touch(void *store, cache_call *call, const cache_key *key,
                                cache_time expires, cache_time now)
{
    row *r = *lock_row(store, key);
    if (!is_live(r, now)) /* [touch] nor is any other row */
        return unlock(call, CACHE_NO);
    r->expires = expires;
    return unlock(call, CACHE_OK);
}

static cache_result store_increment(void *store, cache_call *call, const cache_key *key, int64_t by,
                                    cache_time expires, cache_time now, int64_t *total)
{
    row **link = lock_row(store, key);
    *total = 0;
    if (is_live(*link, now) && (*link)->size == sizeof *total) {
        memcpy(total, (*link)->value, sizeof *total);
        expires = (*link)->expires; /* [counter] only the first increment sets the expiry */
    }
    *total += by;
    return unlock(call, put(link, key, (cache_value){(uint8_t *)total, sizeof *total}, expires));
}

static cache_result store_prune(void *store, cache_call *call, cache_time now)
{
    pthread_mutex_lock(&lock);
    for (row **bucket = store; bucket < (row **)store + BUCKETS; bucket++)
        for (row **link = bucket; *link;)
            if (is_live(*link, now)) /* [prune] */
                link = &(*link)->next;
            else
                discard(link);
    return unlock(call, CACHE_OK);
}

static cache_result store_clear(void *store, cache_call *call)
{
    return store_prune(store, call, CACHE_NEVER); /* [clear] no row is live then */
}

static cache_result store_open(cache_call *call, const cache_config *config, void **store)
{
    (void)config;
    *store = calloc(BUCKETS, sizeof(row *)); /* [space] each starts empty, and is on its own */
    if (!*store)
        strcpy(call->error, "out of memory");
    return *store ? CACHE_OK : CACHE_ERROR;
}

static void store_close(void *store)
{
    store_clear(store, &(cache_call){0});
    free(store);
}

static void store_describe(void *store, cache_traits *traits)
{
    (void)store;
    traits->flags = CACHE_FOREVER; /* [forever] is free where an expiry is only ever compared */
}

static const cache_driver driver = {
    .abi = CACHE_STORE_ABI,
    .name = "simple-memory",
    .open = store_open,
    .close = store_close,
    .get = store_get,
    .set = store_set,
    .add = store_add,
    .delete_key = store_delete,
    .delete_if = store_delete_if,
    .describe = store_describe,
    .prune = store_prune,
    .extend = store_extend,
    .touch = store_touch,
    .increment = store_increment,
    .clear = store_clear,
};

CACHE_STORE_EXPORT(driver)
