#include "line.h"

#include "request.h"
#include "store_calls.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    PLACE_MS = 2000,
    RENEW_MS = 400,
    HINT = 0,      /* the number of the row that holds the last number */
    LOOK_AHEAD = 8 /* so many vacant places in a row are taken for the front of the line */
};

static cache_key key_of(const cache_place *place, uint64_t number)
{
    char kind[32];
    snprintf(kind, sizeof kind, "line %" PRIu64, number);
    return cache_key_beside(kind, &place->lock);
}

static cache_time expiry(const cache_place *place)
{
    return cache_from_now(&place->cache->hooks, PLACE_MS);
}

/* Gives 0 if there is no hint. */
static cache_result read_hint(const cache_place *place, cache_request *request, uint64_t *last)
{
    cache_key key = key_of(place, HINT);
    uint64_t stored = 0;
    cache_result result =
        cache_store_get_fixed(place->cache, request, &key, &stored, sizeof stored);
    *last = be64toh(stored);
    return result;
}

static cache_result write_hint(const cache_place *place, cache_request *request)
{
    cache_key key = key_of(place, HINT);
    uint64_t stored = htobe64(place->number);
    return cache_store_set(place->cache, request, &key,
                           (cache_value){(const uint8_t *)&stored, sizeof stored}, expiry(place));
}

/* Moves the number to the nearest place that is taken, at or before it, or to 0 with CACHE_NO. */
static cache_result find_taken(const cache_place *place, cache_request *request, uint64_t *number)
{
    for (int vacant = 0; *number > 0 && vacant < LOOK_AHEAD; vacant++, --*number) {
        cache_key key = key_of(place, *number);
        cache_buffer owner;
        cache_buffer_init(&owner);
        cache_result result = cache_store_get(place->cache, request, &key, &owner);
        cache_buffer_clear(&owner);
        if (result != CACHE_NO)
            return result;
    }
    *number = 0;
    return CACHE_NO;
}

cache_result cache_line_has_waiters(const cache_place *place, cache_request *request)
{
    uint64_t last;
    cache_result result = read_hint(place, request, &last);
    return result == CACHE_OK ? find_taken(place, request, &last) : result;
}

static cache_result join(cache_place *place, cache_request *request)
{
    uint64_t number;
    if (read_hint(place, request, &number) == CACHE_ERROR)
        return CACHE_ERROR;
    cache_result result = CACHE_NO;
    while (result == CACHE_NO) {
        cache_key key = key_of(place, ++number);
        result = cache_store_add(place->cache, request, &key, place->owner, expiry(place));
    }
    if (result != CACHE_OK)
        return result;
    place->number = number;
    place->ahead = number - 1;
    return write_hint(place, request);
}

/* The last in line keeps the hint alive, and mends one that a race left too low. */
static cache_result renew(const cache_place *place, cache_request *request)
{
    cache_key key = key_of(place, place->number);
    uint64_t last;
    if (cache_store_set(place->cache, request, &key, place->owner, expiry(place)) != CACHE_OK ||
        read_hint(place, request, &last) == CACHE_ERROR)
        return CACHE_ERROR;
    if (last > place->number && find_taken(place, request, &last) == CACHE_ERROR)
        return CACHE_ERROR;
    return last <= place->number ? write_hint(place, request) : CACHE_OK;
}

cache_result cache_line_advance(cache_place *place, cache_request *request)
{
    int64_t now = cache_steady_now(&place->cache->hooks);
    if (now >= place->renew_at) {
        place->renew_at = now + RENEW_MS;
        cache_result result = place->number ? renew(place, request) : join(place, request);
        if (result == CACHE_ERROR && request->cause != CACHE_CAUSE_FULL)
            return CACHE_ERROR;
    }
    cache_result behind = find_taken(place, request, &place->ahead);
    return behind == CACHE_ERROR ? CACHE_ERROR : behind == CACHE_NO ? CACHE_OK : CACHE_NO;
}

void cache_line_leave(cache_place *place, const cache_request *request)
{
    if (!place->number)
        return;
    cache_key key = key_of(place, place->number);
    cache_request own = cache_with_grace(&place->cache->hooks, request);
    cache_tolerate(place->cache, &own, "line",
                   cache_store_delete_if(place->cache, &own, &key, place->owner));
    place->number = place->ahead = 0;
}
