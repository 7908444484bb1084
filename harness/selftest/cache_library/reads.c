/*
 * An application that caches a source of truth, as a store of get, set and delete. A write changes
 * the source and then tells the cache. A get answers from the cache, so a value that outlives its
 * invalidation is a wrong answer.
 *
 * The library promises nothing to a read that overlaps a write, or follows one that failed or was
 * killed. Such a get still goes through the cache, but answers from the source.
 */
#include "layers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define EPOCH INT64_C(4000000000000) /* far ahead, so that the real clock lapses no row */

enum {
    INSTANCES = 2,
    MAX_VALUE_SIZE = 1 << 16,
    MOST_SKEW_MS = 30000,  /* a guard relies on clocks that agree to within its minute */
    NAPS_OF_PATIENCE = 30, /* a little fewer than a call takes before it takes down a guard */
    REAL_US_PER_MS = 100,
};

typedef struct handle {
    backing backing;
    const layer *layer;
    instance instances[INSTANCES];
} handle;

/* A row of the source is its expiry and then its value. No row is cached too, as no bytes. */
typedef cache_bytes record;

/* One of the kit's calls. */
typedef struct visit {
    handle *h;
    cache_call *call;
    const cache_key *key;
    char name[NAME_SIZE];
    unsigned dice; /* the sum of the key's bytes: which instance a write goes through, and how */
    tally *writes;
    cache_request request;
    int naps;
} visit;

static _Thread_local visit *current;

static void begin(visit *v, handle *h, cache_call *call, const cache_key *key, cache_time time)
{
    *v = (visit){h, call, key};
    v->writes = board_tally(h->backing.board, XXH3_64bits(key, sizeof *key));
    for (size_t i = 0; i < CACHE_KEY_SIZE; i++)
        v->dice += key->bytes[i];
    name_of(key, v->name);
    v->request = request_at(h->layer->uses_leases ? EPOCH + time % MOST_SKEW_MS : time, call);
    current = v;
}

/* Where leases promise nothing. The key looks as if a write were under way for good. */

static void nap(void *user, int64_t ms)
{
    (void)user;
    if (++current->naps == NAPS_OF_PATIENCE && current->h->layer->uses_leases)
        current->writes->begun++;
    usleep((useconds_t)ms * REAL_US_PER_MS);
}

static void note_failure(void *user, const char *message)
{
    (void)user;
    if (current->h->layer->uses_leases && strncmp(message, "get:", 4) != 0)
        current->writes->begun++;
}

/* The source, which shares the cache's store: its keys are no hashes of the library's. */

static void copy_record(void *user, const void *data, size_t size)
{
    record *r = user;
    *r = (record){malloc(size), size};
    if (r->data)
        memcpy(r->data, data, size);
}

static cache_result read_source(const visit *v, record *r)
{
    beneath *b = &v->h->backing.real;
    *r = (record){0};
    cache_result result = gaps_driver.get(b, v->call, v->key, 1, (cache_sink){copy_record, r});
    if (result == CACHE_ERROR)
        free(r->data);
    else if (r->size && !r->data)
        return fail(v->call, "out of memory");
    return result == CACHE_ERROR ? CACHE_ERROR : CACHE_OK;
}

static cache_result load(void *user, cache_request *request, void *value)
{
    const visit *v = user;
    cache_result result = read_source(v, value);
    if (result != CACHE_OK)
        snprintf(request->error, sizeof request->error, "%s", v->call->error);
    return result;
}

static cache_result write_source(const visit *v, const record *r)
{
    beneath *b = &v->h->backing.real;
    if (!r->size)
        return gaps_driver.delete_key(b, v->call, v->key);
    return gaps_driver.set(b, v->call, v->key, (cache_value){r->data, r->size}, CACHE_NEVER);
}

/* Reading */

static cache_result answer(const record *r, cache_time now, cache_sink sink)
{
    cache_time expires = 0;
    if (r->size)
        memcpy(&expires, r->data, sizeof expires);
    if (now >= expires)
        return CACHE_NO;
    sink.take(sink.user, (const char *)r->data + sizeof expires, r->size - sizeof expires);
    return CACHE_OK;
}

static bool are_equal(const record *a, const record *b)
{
    return a->size == b->size && (!a->size || memcmp(a->data, b->data, a->size) == 0);
}

/* Fills in what each instance reads, and then the source's record. Returns how many it did. */
static int read_everywhere(visit *v, record seen[static INSTANCES + 1])
{
    for (int i = 0; i < INSTANCES; i++) {
        cache_result result =
            v->h->layer->read(&v->h->instances[i], &v->request, v->name, &seen[i], load, v);
        if (pass_on(v->call, &v->request, result) != CACHE_OK)
            return i;
    }
    return INSTANCES + (read_source(v, &seen[INSTANCES]) == CACHE_OK);
}

static cache_result reads_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                              cache_sink sink)
{
    visit v;
    begin(&v, store, call, key, now);
    watch writes = watch_from_now(v.writes);
    record seen[INSTANCES + 1];
    int count = read_everywhere(&v, seen);

    cache_result result = CACHE_ERROR;
    if (count > INSTANCES) {
        const record *truth = &seen[INSTANCES], *chosen = truth;
        for (int i = 0; i < INSTANCES; i++)
            if (stayed_quiet(writes) && !are_equal(&seen[i], truth))
                chosen = &seen[i];
        result = answer(chosen, now, sink);
    }
    while (count > 0)
        free(seen[--count].data);
    return result;
}

/* Writing */

/* Writers that overlap may reach the source and the cache in other orders, so they invalidate. */
static cache_result tell_cache(visit *v, const record *r, watch others)
{
    const layer *l = v->h->layer;
    instance *in = &v->h->instances[v->dice % INSTANCES];
    if (l->put && v->dice / INSTANCES % 2) {
        cache_result result = l->put(in, &v->request, v->name, r);
        if (result != CACHE_OK || stayed_quiet(others))
            return result;
    }
    return l->invalidate(in, &v->request, v->name);
}

static cache_result write_through(handle *h, cache_call *call, const cache_key *key,
                                  const record *r, cache_time time)
{
    visit v;
    begin(&v, h, call, key, time);
    watch others = watch_as_caller(v.writes);
    if (write_source(&v, r) != CACHE_OK)
        return CACHE_ERROR;
    cache_result result = tell_cache(&v, r, others);
    v.writes->ended += result == CACHE_OK;
    return pass_on(call, &v.request, result);
}

/* A write is told no time, so its clock is what it has: the expiry, or else the earliest. */
static cache_result reads_set(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    if (value.size > MAX_VALUE_SIZE)
        return fail(call, "the value is larger than 64 KiB");
    record r = {malloc(sizeof expires + value.size), sizeof expires + value.size};
    if (!r.data)
        return fail(call, "out of memory");
    memcpy(r.data, &expires, sizeof expires);
    memcpy((char *)r.data + sizeof expires, value.data, value.size);
    cache_result result = write_through(store, call, key, &r, expires);
    free(r.data);
    return result;
}

static cache_result reads_delete(void *store, cache_call *call, const cache_key *key)
{
    return write_through(store, call, key, &(record){0}, 1);
}

/* Opening */

static cache_result publish(void *user, cache_request *request, const char *name,
                            const char *version)
{
    (void)request;
    handle *h = user;
    for (int i = 0; i < INSTANCES; i++)
        cache_near_receive(h->instances[i].near, name, version);
    return CACHE_OK;
}

static cache_result open_instance(handle *h, cache_call *call, int i)
{
    instance *in = &h->instances[i];
    in->cache = backing_client(&h->backing, call, (cache_hooks){.log = note_failure, .sleep = nap});
    if (!in->cache || !h->layer->is_near)
        return in->cache ? CACHE_OK : CACHE_ERROR;
    cache_request request = {0};
    in->near = cache_near_open(
        in->cache, &request,
        &(cache_near_options){
            .jitter = CACHE_NO_JITTER, .node = (unsigned)i + 1, .publish = publish, .user = h});
    return pass_on(call, &request, in->near ? CACHE_OK : CACHE_ERROR);
}

static void reads_close(void *store)
{
    handle *h = store;
    for (int i = 0; i < INSTANCES; i++) {
        cache_near_close(h->instances[i].near);
        cache_close(h->instances[i].cache);
    }
    backing_close(&h->backing);
    free(h);
}

static cache_result reads_open(cache_call *call, const cache_config *config, void **store)
{
    handle made = {.layer = layer_named_in(config)};
    if (!made.layer)
        return fail(call, "the target must name a layer: remember, entries, tags or near");
    if (backing_open(&made.backing, call, config) != CACHE_OK)
        return CACHE_ERROR;
    handle *h = *store = malloc(sizeof *h);
    if (!h) {
        backing_close(&made.backing);
        return fail(call, "out of memory");
    }
    *h = made;
    for (int i = 0; i < INSTANCES; i++)
        if (open_instance(h, call, i) != CACHE_OK) {
            reads_close(h);
            return CACHE_ERROR;
        }
    return CACHE_OK;
}

/* A near cache's messages reach only the instances of its own handle. */
static void reads_describe(void *store, cache_traits *traits)
{
    const handle *h = store;
    traits->flags = backing_flags(&h->backing) & (h->layer->is_near ? CACHE_DURABLE : UINT32_MAX);
    traits->max_value_size = MAX_VALUE_SIZE;
}

static const cache_driver driver = {
    .abi = CACHE_STORE_ABI,
    .name = "the library's reads",
    .open = reads_open,
    .close = reads_close,
    .get = reads_get,
    .set = reads_set,
    .delete_key = reads_delete,
    .describe = reads_describe,
};

CACHE_STORE_EXPORT(driver)
