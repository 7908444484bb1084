/*
 * The library's locks, as a store of locks alone. The kit's model demands one holder at a time.
 * Each grant also draws its token, and one that is out of order is an error without a cause.
 */
#include "adapter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct handle {
    backing backing;
    cache_client *cache;
} handle;

/* A contender draws its owner from the random hook, which here gives the hash of the kit's. */
static _Thread_local XXH128_hash_t next_owner;

static bool give_owner(void *user, void *bytes, size_t size)
{
    (void)user;
    if (size == sizeof next_owner)
        memcpy(bytes, &next_owner, size);
    return size == sizeof next_owner;
}

static cache_lock *contender(handle *h, cache_request *request, const cache_key *key,
                             cache_value owner, int64_t ttl_ms)
{
    char name[NAME_SIZE];
    name_of(key, name);
    next_owner = XXH3_128bits(owner.data, owner.size);
    return cache_lock_new(h->cache, request, name, ttl_ms);
}

static void locks_close(void *store)
{
    handle *h = store;
    cache_close(h->cache);
    backing_close(&h->backing);
    free(h);
}

static cache_result locks_open(cache_call *call, const cache_config *config, void **store)
{
    backing b;
    if (backing_open(&b, call, config) != CACHE_OK)
        return CACHE_ERROR;
    handle *h = *store = malloc(sizeof *h);
    if (!h) {
        backing_close(&b);
        return fail(call, "out of memory");
    }
    h->backing = b;
    h->cache = backing_client(&h->backing, call, (cache_hooks){.random = give_owner});
    if (h->cache)
        return CACHE_OK;
    locks_close(h);
    return CACHE_ERROR;
}

/* The kit may give two calls one owner, as no two contenders have. Such tokens are not compared. */
static cache_result take(board *b, cache_call *call, cache_request *request, cache_lock *lock,
                         uint64_t lock_id, watch same_owner)
{
    grant mine = {.lock = lock_id, .asked = board_moment(b)}, other;
    cache_result taken = cache_lock_try(lock, request);
    mine.granted = board_moment(b);
    if (taken != CACHE_OK)
        return pass_on(call, request, taken);
    cache_result drawn = cache_lock_token(lock, request, &mine.token);
    if (drawn == CACHE_OK && stayed_quiet(same_owner) && !board_post(b, mine, &other))
        return fail(call, "tokens out of order: %" PRId64 ", and %" PRId64 " for %s grant",
                    mine.token, other.token, other.asked < mine.asked ? "an earlier" : "a later");
    return drawn == CACHE_ERROR ? pass_on(call, request, drawn) : CACHE_OK;
}

static cache_result locks_add(void *store, cache_call *call, const cache_key *key,
                              cache_value owner, cache_time expires, cache_time now)
{
    handle *h = store;
    cache_request request = request_at(now, call);
    cache_lock *lock = contender(h, &request, key, owner, expires - now);
    if (!lock)
        return pass_on(call, &request, CACHE_ERROR);
    uint64_t lock_id = XXH3_64bits(key, sizeof *key);
    tally *asks = board_tally(h->backing.board, lock_id ^ next_owner.low64);
    cache_result result =
        take(h->backing.board, call, &request, lock, lock_id, watch_as_caller(asks));
    asks->ended++;
    cache_lock_free(lock);
    return result;
}

static cache_result act(cache_result (*action)(cache_lock *, cache_request *), handle *h,
                        cache_call *call, const cache_key *key, cache_value owner,
                        cache_time expires, cache_time now)
{
    cache_request request = request_at(now, call);
    cache_lock *lock = contender(h, &request, key, owner, expires - now);
    cache_result result = lock ? action(lock, &request) : CACHE_ERROR;
    cache_lock_free(lock);
    return pass_on(call, &request, result);
}

static cache_result locks_delete_if(void *store, cache_call *call, const cache_key *key,
                                    cache_value owner)
{
    return act(cache_lock_release, store, call, key, owner, 2, 1); /* which needs no time */
}

static cache_result locks_extend(void *store, cache_call *call, const cache_key *key,
                                 cache_value owner, cache_time expires, cache_time now)
{
    return act(cache_lock_extend, store, call, key, owner, expires, now);
}

static cache_result locks_prune(void *store, cache_call *call, cache_time now)
{
    const backing *b = &((handle *)store)->backing;
    return b->real.driver->prune(b->real.store, call, now);
}

static void locks_describe(void *store, cache_traits *traits)
{
    traits->flags = backing_flags(&((handle *)store)->backing);
}

static const cache_driver driver = {
    .abi = CACHE_STORE_ABI,
    .name = "the library's locks",
    .open = locks_open,
    .close = locks_close,
    .add = locks_add,
    .delete_if = locks_delete_if,
    .describe = locks_describe,
    .prune = locks_prune,
    .extend = locks_extend,
};

CACHE_STORE_EXPORT(driver)
