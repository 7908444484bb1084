/* Faults that only a deep run looks for. */
#include "bases/files.h"
#include "bases/memory.h"
#include "bases/sql.h"

static void fingerprint_of_38_bits(cache_key *key)
{
    uint64_t fingerprint = hash_bytes(key, sizeof *key) >> 26;
    *key = (cache_key){0};
    memcpy(key, &fingerprint, sizeof fingerprint);
}
BROKEN("deep/fingerprint-is-the-key", "key", "depth", .key = fingerprint_of_38_bits);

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
