#include "lease.h"

#include "request.h"
#include "store_calls.h"

#include <string.h>

enum {
    LEASE_MS = 24 * 3600000, /* longer than any load; a dead loader's is shared by the next */
    GUARD_MS = 60000,        /* longer than clocks differ; a dead loader's is outwaited */
    PATIENCE_MS = 1000,
    LONGEST_NAP_MS = 32,
    TAKE_TRIES = 8,
};

typedef struct guard {
    cache_key key;
    cache_time expires;
} guard;

static cache_key lease_of(const cache_key *row)
{
    return cache_key_beside("lease", row);
}

static cache_key guard_of(const cache_key *row)
{
    return cache_key_beside("guard", row);
}

/* Returns once the guard that is up now, if any, is down. Any later one will see what we did. */
static cache_result await_guard(cache_client *cache, cache_request *request, const cache_key *key)
{
    cache_nonce keeper;
    cache_result up = cache_store_get_fixed(cache, request, key, &keeper, sizeof keeper);
    /* Naps are added up, so that this ends even on a clock that stands still. */
    cache_request half = cache_half_of(&cache->hooks, request);
    int64_t waited_ms = 0, nap_ms = 1;
    while (up == CACHE_OK && waited_ms < PATIENCE_MS && cache_check(cache, &half) == CACHE_OK) {
        cache_flights_sleep(&cache->flights, &half, nap_ms);
        waited_ms += nap_ms;
        nap_ms = nap_ms < LONGEST_NAP_MS ? 2 * nap_ms : nap_ms;
        up = cache_check(cache, request);
        if (up == CACHE_OK)
            up = cache_store_holds(cache, request, key, cache_nonce_value(&keeper));
    }
    if (up == CACHE_OK)
        up = cache_store_delete_if(cache, request, key, cache_nonce_value(&keeper));
    return up == CACHE_ERROR ? CACHE_ERROR : CACHE_OK;
}

/* A loader */

static cache_result take_or_share(cache_lease *lease, cache_request *request)
{
    cache_client *cache = lease->cache->lessor;
    if (cache_nonce_draw(request, &lease->self) != CACHE_OK)
        return CACHE_ERROR;
    lease->token = lease->self;
    cache_result result = CACHE_NO;
    for (int tries = 0; result == CACHE_NO && tries < TAKE_TRIES; tries++) {
        result = cache_store_add(cache, request, &lease->key, cache_nonce_value(&lease->self),
                                 cache_from_now(&cache->hooks, LEASE_MS));
        if (result == CACHE_NO)
            result = cache_store_get_fixed(cache, request, &lease->key, &lease->token,
                                           sizeof lease->token);
    }
    return result;
}

cache_lease cache_lease_take(cache_client *cache, const cache_request *request,
                             const cache_key *row)
{
    cache_lease lease = {.cache = cache, .row = *row};
    cache_request own = cache_half_of(&cache->hooks, request);
    if (cache->store_is_private || cache_check(cache, &own) != CACHE_OK)
        return lease;
    lease.key = lease_of(row);
    lease.held = cache_tolerate(cache, &own, "lease", take_or_share(&lease, &own)) == CACHE_OK;
    return lease;
}

static cache_result check(const cache_lease *lease, cache_request *request)
{
    return cache_store_holds(lease->cache->lessor, request, &lease->key,
                             cache_nonce_value(&lease->token));
}

/* CACHE_NO if the lease ended while another loader had the guard. */
static cache_result put_up_guard(const cache_lease *lease, cache_request *request, guard *mine)
{
    cache_client *cache = lease->cache->lessor;
    for (;;) {
        mine->expires = cache_from_now(&cache->hooks, GUARD_MS);
        cache_result result = cache_store_add(cache, request, &mine->key,
                                              cache_nonce_value(&lease->self), mine->expires);
        if (result != CACHE_NO || (result = await_guard(cache, request, &mine->key)) != CACHE_OK ||
            (result = check(lease, request)) != CACHE_OK)
            return result;
    }
}

/* Deletes a row if it holds the value, even after the deadline. */
static cache_result clean_up(cache_client *cache, const cache_request *request,
                             const cache_key *key, cache_value value)
{
    cache_request own = cache_with_grace(&cache->hooks, request);
    return cache_tolerate(cache, &own, "delete", cache_store_delete_if(cache, &own, key, value));
}

/* Says whether it had stayed up, and so has held back every writer. */
static bool take_down_guard(const cache_lease *lease, const cache_request *request,
                            const guard *mine)
{
    return clean_up(lease->cache->lessor, request, &mine->key, cache_nonce_value(&lease->self)) ==
               CACHE_OK &&
           cache_now(&lease->cache->hooks) < mine->expires;
}

void cache_lease_give_up(const cache_lease *lease, const cache_request *request)
{
    if (lease->held && memcmp(&lease->token, &lease->self, sizeof lease->self) == 0)
        clean_up(lease->cache->lessor, request, &lease->key, cache_nonce_value(&lease->self));
}

static cache_keeping keeping_of(cache_result result)
{
    if (result == CACHE_ERROR)
        return CACHE_NOT_STORED;
    return result == CACHE_OK ? CACHE_KEPT : CACHE_REFUSED_AS_OLD;
}

static cache_result write_value(const cache_lease *lease, cache_request *request,
                                const cache_buffer *found, cache_value value, cache_time expires)
{
    return cache_tolerate(
        lease->cache, request, "set",
        cache_store_replace(lease->cache, request, &lease->row, found, value, expires));
}

cache_keeping cache_lease_keep(const cache_lease *lease, const cache_request *request,
                               const cache_buffer *found, cache_value value, cache_time expires)
{
    cache_client *cache = lease->cache;
    cache_request own = cache_with_grace(&cache->hooks, request);
    if (cache->store_is_private)
        return keeping_of(write_value(lease, &own, found, value, expires));
    if (!lease->held)
        return CACHE_NOT_STORED;

    guard mine = {.key = guard_of(&lease->row)};
    cache_result result = cache_tolerate(cache, &own, "guard", put_up_guard(lease, &own, &mine));
    if (result == CACHE_ERROR)
        cache_lease_give_up(lease, request);
    if (result != CACHE_OK)
        return keeping_of(result);

    bool took_back = false;
    result = cache_tolerate(cache, &own, "lease", check(lease, &own));
    if (result == CACHE_OK) {
        result = write_value(lease, &own, found, value, expires);
        cache_result lasted =
            clean_up(cache->lessor, request, &lease->key, cache_nonce_value(&lease->token));
        took_back = lasted != CACHE_OK && result != CACHE_NO; /* even a failed write may stand */
        if (took_back) {
            clean_up(cache, request, &lease->row, value);
            result = lasted;
        }
    }
    bool guarded = take_down_guard(lease, request, &mine);
    return took_back && !guarded ? CACHE_TAKEN_BACK_LATE : keeping_of(result);
}

/* A writer */

static cache_result revoke_in(cache_client *cache, cache_request *request, const cache_key *row)
{
    cache_key lease_key = lease_of(row), guard_key = guard_of(row);
    if (cache_store_delete(cache, request, &lease_key) == CACHE_ERROR)
        return CACHE_ERROR;
    return await_guard(cache, request, &guard_key);
}

/* It looks in both places: another client may have been told another capacity. */
cache_result cache_lease_revoke(cache_client *cache, cache_request *request, const cache_key *row)
{
    if (cache->annex && revoke_in(cache->annex, request, row) != CACHE_OK)
        return CACHE_ERROR;
    return cache->store_is_private ? CACHE_OK : revoke_in(cache, request, row);
}

cache_result cache_lease_revoke_and_delete(cache_client *cache, cache_request *request,
                                           const cache_key *row)
{
    if (cache_lease_revoke(cache, request, row) == CACHE_OK)
        return cache_store_delete(cache, request, row);
    cache_request spare = {.deadline = request->deadline};
    if (cache_check(cache, &spare) == CACHE_OK)
        cache_store_delete(cache, &spare, row);
    return CACHE_ERROR;
}
