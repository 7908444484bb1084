/* Remembering and refreshing an entry: which callers load, which wait, and which get it stale. */
#include "codec.h"
#include "permit.h"
#include "store_calls.h"

enum {
    LONGEST_NAP_MS = 50
};

typedef enum age {
    ABSENT, /* or invalidated, of another type, or too old for any use */
    FRESH,
    STALE,      /* within stale_ms */
    LAST_RESORT /* within stale_on_error_ms */
} age;

typedef struct reader {
    cache_read read;
    cache_entry entry;
    cache_buffer found; /* the codec's bytes, from the last look */
    cache_time fresh_until;
    bool served_stale;
} reader;

static age age_of(const reader *r)
{
    int64_t overdue_ms = cache_now(&r->entry.cache->hooks) - r->fresh_until;
    if (overdue_ms < 0)
        return FRESH;
    if (overdue_ms < r->entry.policy.stale_ms)
        return STALE;
    return overdue_ms < r->entry.policy.stale_on_error_ms ? LAST_RESORT : ABSENT;
}

/* Fills in the caller's value, unless it is ABSENT. A store that fails is logged, and is that. */
static age look_within(reader *r, cache_request own)
{
    cache_result result = cache_entry_read(&r->entry, &own, &r->found, &r->fresh_until);
    age seen = result == CACHE_OK ? age_of(r) : ABSENT;
    if (seen != ABSENT)
        result = cache_decode(&own, r->read.codec, &r->found, 0, r->read.value);
    return cache_tolerate(r->entry.cache, &own, "get", result) == CACHE_OK ? seen : ABSENT;
}

static age look(reader *r)
{
    return look_within(r, (cache_request){.deadline = r->read.request->deadline});
}

static void put_back(reader *r, age seen)
{
    if (seen != ABSENT)
        cache_discard(r->read.codec, r->read.value);
}

static cache_result serve(reader *r, age seen)
{
    r->served_stale = seen != FRESH;
    return CACHE_OK;
}

/* Loading */

/* The flight is NULL for a refresh that nobody waits for. */
static cache_result load_and_keep(reader *r, cache_flight *flight)
{
    cache_entry *entry = &r->entry;
    cache_client *cache = entry->cache;
    cache_request own = cache_half_of(&cache->hooks, r->read.request);
    cache_result valid = cache_tolerate(
        cache, &own, "stamp", cache_stamps_take(cache, &own, &entry->stamps, entry->life_ms));

    cache_buffer *bytes = flight ? &flight->bytes : &r->found;
    cache_buffer_clear(bytes);
    cache_result result = cache_read_load(&r->read, bytes);
    if (result != CACHE_OK)
        return result;

    /* The check vouches for the value only to those who had arrived before it. */
    if (flight)
        cache_flights_close(&cache->flights, flight);
    own = cache_with_grace(&cache->hooks, r->read.request);
    if (valid == CACHE_OK)
        valid =
            cache_tolerate(cache, &own, "stamp", cache_stamps_check(cache, &own, &entry->stamps));
    if (valid == CACHE_OK)
        cache_tolerate(cache, &own, "set", cache_entry_write(entry, &own, bytes));
    if (flight)
        flight->unproven = valid != CACHE_OK;
    return CACHE_OK;
}

static bool was_cancelled(const reader *r)
{
    return __atomic_load_n(&r->read.request->cancelled, __ATOMIC_ACQUIRE);
}

/* A load that answers CACHE_NO has found the thing gone, so its stale value goes too. */
static cache_result refresh(reader *r, const cache_permit *permit, cache_flight *flight)
{
    cache_client *cache = r->entry.cache;
    cache_result result = load_and_keep(r, flight);
    if (result == CACHE_NO) {
        cache_request own = cache_with_grace(&cache->hooks, r->read.request);
        cache_tolerate(cache, &own, "delete", cache_store_delete(cache, &own, &r->entry.key));
    }
    cache_permit_end(permit, r->read.request, result == CACHE_ERROR && !was_cancelled(r));
    return result;
}

/* A permit is also free once its refresh has ended, so a winner checks that the value is the same.
 */
static cache_permission ask_to_refresh(reader *r, cache_permit *permit)
{
    cache_permission permission =
        cache_permit_take(permit, &r->entry, r->read.request, r->fresh_until);
    if (permission != CACHE_PERMIT_WON)
        return permission;
    cache_request own = {.deadline = r->read.request->deadline};
    cache_time fresh_until = 0;
    cache_result result = cache_entry_read(&r->entry, &own, &r->found, &fresh_until);
    if (cache_tolerate(r->entry.cache, &own, "get", result) == CACHE_OK &&
        fresh_until == r->fresh_until)
        return CACHE_PERMIT_WON;
    cache_permit_end(permit, r->read.request, false);
    return result == CACHE_ERROR ? CACHE_PERMIT_UNKNOWN : CACHE_PERMIT_BUSY;
}

/* Waiting */

/* The callers of one process wait as one. A stale value is not shared: their policies may differ.
 */
static cache_result lead(cache_read *read, cache_activity *activity)
{
    reader *r = read->owner;
    cache_client *cache = r->entry.cache;
    for (int64_t nap_ms = 1; cache_check(cache, read->request) == CACHE_OK;) {
        age seen = look(r);
        if (seen == ABSENT)
            return load_and_keep(r, activity->flight);
        if (seen == FRESH) {
            cache_buffer_move(&r->found, &activity->flight->bytes);
            activity->flight->unproven = true;
            return CACHE_OK;
        }
        cache_permit permit;
        cache_permission permission = ask_to_refresh(r, &permit);
        if (permission == CACHE_PERMIT_JUST_FAILED) {
            serve(r, seen);
            return CACHE_NO;
        }
        put_back(r, seen);
        if (permission == CACHE_PERMIT_WON)
            return refresh(r, &permit, activity->flight);
        if (permission == CACHE_PERMIT_UNKNOWN)
            return load_and_keep(r, activity->flight);
        cache_flights_sleep(&cache->flights, read->request, nap_ms);
        nap_ms = 2 * nap_ms < LONGEST_NAP_MS ? 2 * nap_ms : LONGEST_NAP_MS;
    }
    return CACHE_ERROR;
}

/* Callers share a flight only if they name the same tags, since only those are checked. */
static cache_result share_flight(reader *r)
{
    r->read.lead = lead;
    r->read.owner = r;
    r->read.key = r->entry.key;
    for (const char *const *tag = r->entry.policy.tags; tag && *tag; tag++)
        r->read.key = cache_key_beside(*tag, &r->read.key);
    cache_result result = cache_flights_share(&r->entry.cache->flights, &r->read);
    return r->served_stale ? CACHE_OK : result;
}

/* It looks again, since the entry may have been invalidated while the load was failing. */
static cache_result fall_back(reader *r)
{
    cache_client *cache = r->entry.cache;
    if (!r->entry.policy.stale_on_error_ms || was_cancelled(r))
        return CACHE_ERROR;
    age seen = look_within(r, cache_with_grace(&cache->hooks, r->read.request));
    if (seen == ABSENT)
        return CACHE_ERROR;
    cache_tolerate(cache, r->read.request, "refresh", CACHE_ERROR);
    return serve(r, seen);
}

static cache_result remember(reader *r)
{
    age seen = look(r);
    cache_permit permit;
    if (seen == FRESH || (seen == STALE && (r->entry.policy.refresh_later ||
                                            ask_to_refresh(r, &permit) != CACHE_PERMIT_WON)))
        return serve(r, seen);
    put_back(r, seen);
    cache_result result = seen == STALE ? refresh(r, &permit, NULL) : share_flight(r);
    return result == CACHE_ERROR ? fall_back(r) : result;
}

static cache_result refresh_if_stale(reader *r)
{
    age seen = look(r);
    put_back(r, seen);
    cache_permit permit;
    if (seen == ABSENT || seen == FRESH || ask_to_refresh(r, &permit) != CACHE_PERMIT_WON)
        return CACHE_NO;
    return refresh(r, &permit, NULL);
}

static cache_result run(cache_result (*job)(reader *), cache_client *cache, const cache_read *read,
                        const cache_policy *policy, bool *stale)
{
    reader r;
    if (cache_entry_init(&r.entry, cache, read->request, read->name, policy) != CACHE_OK)
        return CACHE_ERROR;
    r.read = *read;
    r.served_stale = false;
    cache_buffer_init(&r.found);
    cache_result result = job(&r);
    cache_buffer_clear(&r.found);
    if (stale)
        *stale = r.served_stale;
    return result;
}

cache_result cache_entry_remember(cache_client *cache, cache_request *request, const char *name,
                                  const cache_policy *policy, const cache_codec *codec, void *value,
                                  cache_load *load, void *user, bool *stale)
{
    cache_read read = {request, name, .codec = codec, .value = value, .load = load, .user = user};
    return run(remember, cache, &read, policy, stale);
}

cache_result cache_entry_refresh(cache_client *cache, cache_request *request, const char *name,
                                 const cache_policy *policy, const cache_codec *codec, void *value,
                                 cache_load *load, void *user)
{
    cache_read read = {request, name, .codec = codec, .value = value, .load = load, .user = user};
    return run(refresh_if_stale, cache, &read, policy, NULL);
}
