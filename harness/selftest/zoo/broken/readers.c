/* Stores whose readers take no part in the lock. */
#include "bases/mapped.h"
#include "bases/memory.h"

/* It keeps the last few versions, which is enough unless a reader is slow. */
enum {
    VERSIONS = 4,
    VERSION_BYTES = 64
};

typedef struct ring {
    size_t writes;
    uint8_t versions[VERSIONS][VERSION_BYTES];
} ring;

static SET(save_a_version)
{
    ring *recent = state_of(store);
    cache_result result = memory_save(store, call, key, value, expires);
    find(store, key)->mark = (int64_t)++recent->writes;
    memcpy(recent->versions[recent->writes % VERSIONS], value.data,
           value.size < VERSION_BYTES ? value.size : 0);
    return result;
}

static GET(get_from_a_version)
{
    ring *recent = state_of(store);
    cache_value seen;
    {
        LOCKED(READING);
        const row *live = find_live(store, key, now);
        if (!live || live->value.size >= VERSION_BYTES || (size_t)live->mark != recent->writes)
            return live ? deliver(sink, live->value) : CACHE_NO;
        seen = (cache_value){recent->versions[recent->writes % VERSIONS], live->value.size};
    }
    return deliver(sink, seen);
}
BROKEN("race/old-version-reused-under-a-reader", "atomic", "race", .save = save_a_version,
       .get = get_from_a_version, .state_size = sizeof(ring));

/* Each reader takes one of a few places, and a dead one never gives its place back. */
static AROUND(take_a_readers_place)
{
    atomic_int *readers = &region_of(r->store)->busy;
    if (r->method != DO_GET)
        return proceed(r);
    cache_result result = ++*readers > 10 ? fail(r->call, "too many readers") : proceed(r);
    --*readers;
    return result;
}
BROKEN("kill/readers-places-run-out", "shared", "kill", .base = &mapped_store,
       .around = take_a_readers_place);

/* A row that is read often is taken to be one that is seldom written. */
static GET(get_hot_rows_unlocked)
{
    cache_value seen;
    {
        LOCKED(WRITING);
        row *live = find_live(store, key, now);
        if (!live || ++live->mark < 100)
            return live ? deliver(sink, live->value) : CACHE_NO;
        seen = live->value;
    }
    return deliver(sink, seen);
}
BROKEN("race/hot-row-read-unlocked", "atomic", "race", .get = get_hot_rows_unlocked);
