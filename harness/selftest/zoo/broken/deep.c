/* Faults that only a deep run looks for. */
#include "bases/files.h"
#include "bases/memory.h"
#include "bases/sql.h"

static void fingerprint_of_38_bits(cache_key *key)
{
    reduce_to_fingerprint(key, 38);
}
BROKEN("deep/fingerprint-is-the-key", "key", "depth", .key = fingerprint_of_38_bits);

/* As memcmp does when it is given the size of a pointer. */
static void fingerprint_and_first_word(cache_key *key)
{
    const cache_key whole = *key;
    reduce_to_fingerprint(key, 32);
    memcpy(key->bytes + CACHE_KEY_SIZE / 2, whole.bytes, sizeof(void *));
}
BROKEN("deep/start-compared-behind-a-hash", "key", "depth", .key = fingerprint_and_first_word);

static PRUNE(sweep_while_there_is_time)
{
    uint64_t left = call->timeout_ms ? 1000 * (uint64_t)call->timeout_ms : UINT64_MAX;
    REMOVE_WHERE(rows_of(store), each->expires <= now && left && left--);
    return CACHE_OK;
}
BROKEN("deep/prune-stops-short-and-says-ok", "prune", "depth", .sweep = sweep_while_there_is_time);

/* A copy of one row that is read often, for readers that take no lock. */
typedef struct hot_copy {
    atomic_bool is_whole;
    atomic_uint changes; /* counted as each ends, so a reader misses one that is under way */
    cache_key key;
    cache_time expires;
    _Atomic size_t size;
    uint8_t bytes[256];
} hot_copy;

static void refresh_hot_copy(void *store, const cache_key *key)
{
    hot_copy *hot = state_of(store);
    const row *stored = find(store, key);
    bool fits = stored && stored->value.size <= sizeof hot->bytes;
    hot->is_whole = false;
    if (fits) {
        hot->key = *key;
        hot->expires = stored->expires;
        hot->size = stored->value.size;
        memcpy(hot->bytes, stored->value.data, stored->value.size);
    }
    hot->changes++;
    hot->is_whole = fits;
}

static GET(get_from_the_hot_copy)
{
    hot_copy *hot = state_of(store);
    unsigned changes = hot->changes;
    if (hot->is_whole && same_key(&hot->key, key) && now < hot->expires) {
        uint8_t bytes[sizeof hot->bytes];
        size_t size = hot->size;
        memcpy(bytes, hot->bytes, size);
        if (hot->changes == changes)
            return deliver(sink, (cache_value){bytes, size});
    }
    LOCKED(WRITING);
    row *live = find_live(store, key, now);
    if (live && ++live->mark >= 1000)
        refresh_hot_copy(store, key);
    return live ? deliver(sink, live->value) : CACHE_NO;
}

static cache_result follow_with_the_hot_copy(void *store, cache_result result)
{
    const hot_copy *hot = state_of(store);
    if (hot->is_whole)
        refresh_hot_copy(store, &hot->key);
    return result;
}

static SET(save_to_both)
{
    return follow_with_the_hot_copy(store, memory_save(store, call, key, value, expires));
}

static DELETE(erase_from_both)
{
    return follow_with_the_hot_copy(store, memory_erase(store, call, key));
}

static PRUNE(sweep_both)
{
    return follow_with_the_hot_copy(store, memory_sweep(store, call, now));
}
BROKEN("deep/hot-copy-read-during-a-change", "atomic", "depth", .get = get_from_the_hot_copy,
       .save = save_to_both, .erase = erase_from_both, .sweep = sweep_both,
       .state_size = sizeof(hot_copy));

static START(connect_and_unlock)
{
    cache_result result = sql_connect(store, call);
    close_lock_file(store);
    return result;
}

/* Its other calls wait for as long as it takes. */
static START(attach_if_free_within_ten_seconds)
{
    if (!open_lock_file(store, call))
        return CACHE_ERROR;
    for (int tries = 0; flock(lock_fd, LOCK_EX | LOCK_NB) != 0; tries++, usleep(10000)) {
        if (tries == 1000) {
            abandon_lock_file(store, call);
            return CACHE_ERROR;
        }
    }
    return connect_and_unlock(store, call);
}
BROKEN("deep/open-gives-up", "shared", "depth", .base = &sql_store,
       .attach = attach_if_free_within_ten_seconds);

/* If SQLite cannot open a file for writing, it opens it for reading and says nothing. */
static START(attach_however_it_opens)
{
    return flock_enter(store, call, WRITING) ? connect_and_unlock(store, call) : CACHE_ERROR;
}
BROKEN("deep/read-only-for-good", "honest", "depth", .base = &sql_store,
       .attach = attach_however_it_opens);
