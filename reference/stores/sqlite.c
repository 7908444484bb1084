/*
 * A store in an SQLite file: one table a space, and one statement a method. prune and clear
 * go in steps.
 *
 * A statement is a transaction, which makes each call atomic across processes. run answers
 * CACHE_OK if the statement found or changed a row, and CACHE_NO if it did not. In the SQL, %w is
 * the table. Connecting, waiting, forks, the log and prune's steps are in sqlite/.
 * simple/sqlite.c keeps the same promises in one file, without the tuning.
 */
#include "sqlite/handle.h"
#include "sqlite/prune.h"

#include <cachetest/stores.h>

enum {
    MAX_VALUE_SIZE = 16 << 20
};

static cache_result sqlite_open(cache_call *call, const cache_config *config, void **store)
{
    const char *schema = "CREATE TABLE IF NOT EXISTS \"%w\" (key_hash BLOB NOT NULL PRIMARY KEY,"
                         " value BLOB NOT NULL, expires_at INTEGER NOT NULL)";
    return open_database(call, config, schema, store);
}

static void sqlite_close(void *store)
{
    close_database(store);
}

static cache_result sqlite_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                               cache_sink sink)
{
    const char *sql = "SELECT value FROM \"%w\" WHERE key_hash = ?1 AND expires_at > ?4";
    return run(store, call, &(query){GET, sql, .key = key, .now = &now, .sink = &sink});
}

static cache_result sqlite_set(void *store, cache_call *call, const cache_key *key,
                               cache_value value, cache_time expires)
{
    const char *sql = "INSERT INTO \"%w\" (key_hash, value, expires_at) VALUES (?1, ?2, ?3)"
                      " ON CONFLICT (key_hash) DO UPDATE SET value = ?2, expires_at = ?3";
    if (value.size > MAX_VALUE_SIZE)
        return fail(call, "the value is larger than 16 MiB");
    return run(store, call, &(query){SET, sql, .key = key, .value = &value, .expires = &expires});
}

static cache_result sqlite_add(void *store, cache_call *call, const cache_key *key,
                               cache_value value, cache_time expires, cache_time now)
{
    const char *sql = "INSERT INTO \"%w\" (key_hash, value, expires_at) VALUES (?1, ?2, ?3)"
                      " ON CONFLICT (key_hash) DO UPDATE SET value = ?2, expires_at = ?3"
                      " WHERE expires_at <= ?4";
    if (value.size > MAX_VALUE_SIZE)
        return fail(call, "the value is larger than 16 MiB");
    return run(store, call,
               &(query){ADD, sql, .key = key, .value = &value, .expires = &expires, .now = &now});
}

static cache_result sqlite_delete(void *store, cache_call *call, const cache_key *key)
{
    const char *sql = "DELETE FROM \"%w\" WHERE key_hash = ?1";
    return ok_unless_error(run(store, call, &(query){DELETE, sql, .key = key}));
}

static cache_result sqlite_delete_if(void *store, cache_call *call, const cache_key *key,
                                     cache_value value)
{
    const char *sql = "DELETE FROM \"%w\" WHERE key_hash = ?1 AND value = ?2";
    return run(store, call, &(query){DELETE_IF, sql, .key = key, .value = &value});
}

static void sqlite_describe(void *store, cache_traits *traits)
{
    const database *db = store;
    traits->flags =
        CACHE_SHARED | CACHE_DURABLE | CACHE_FOREVER | (db->file.syncs ? CACHE_SYNCED : 0);
    traits->max_value_size = MAX_VALUE_SIZE;
}

static cache_result sqlite_prune(void *store, cache_call *call, cache_time now)
{
    return prune_in_steps(store, call, now);
}

static cache_result sqlite_drop(cache_call *call, const cache_config *config)
{
    database_file file;
    if (parse_target(call, config, &file) != CACHE_OK)
        return CACHE_ERROR;
    if (file.is_default)
        return remove_file(call, &file);
    void *store;
    if (sqlite_open(call, config, &store) != CACHE_OK)
        return CACHE_ERROR;
    cache_result result = run(store, call, &(query){DROP, .sql = "DROP TABLE IF EXISTS \"%w\""});
    sqlite_close(store);
    return ok_unless_error(result);
}

static cache_result sqlite_extend(void *store, cache_call *call, const cache_key *key,
                                  cache_value value, cache_time expires, cache_time now)
{
    const char *sql = "UPDATE \"%w\" SET expires_at = ?3"
                      " WHERE key_hash = ?1 AND value = ?2 AND expires_at > ?4";
    return run(
        store, call,
        &(query){EXTEND, sql, .key = key, .value = &value, .expires = &expires, .now = &now});
}

static cache_result sqlite_touch(void *store, cache_call *call, const cache_key *key,
                                 cache_time expires, cache_time now)
{
    const char *sql = "UPDATE \"%w\" SET expires_at = ?3 WHERE key_hash = ?1 AND expires_at > ?4";
    return run(store, call, &(query){TOUCH, sql, .key = key, .expires = &expires, .now = &now});
}

/* A counter's value is an INTEGER. SQLite would add to a blob too, and overflow into a REAL. */
static cache_result sqlite_increment(void *store, cache_call *call, const cache_key *key,
                                     int64_t by, cache_time expires, cache_time now, int64_t *total)
{
    const char *sql =
        "INSERT INTO \"%w\" (key_hash, value, expires_at) VALUES (?1, ?7, ?3)"
        " ON CONFLICT (key_hash) DO UPDATE SET value = iif(expires_at > ?4, value + ?7, ?7),"
        " expires_at = iif(expires_at > ?4, expires_at, ?3)"
        " WHERE expires_at <= ?4 OR typeof(value) = 'integer' AND typeof(value + ?7) = 'integer'"
        " RETURNING value";
    cache_result result = run(store, call,
                              &(query){INCREMENT, sql, .key = key, .expires = &expires, .now = &now,
                                       .by = &by, .number = total});
    if (result == CACHE_NO)
        return fail(call, "the row is not a counter, or its total would overflow");
    return result;
}

/* No row expires after CACHE_NEVER. */
static cache_result sqlite_clear(void *store, cache_call *call)
{
    return prune_in_steps(store, call, CACHE_NEVER);
}

const cache_driver cache_sqlite_driver = {
    .abi = CACHE_STORE_ABI,
    .name = "sqlite",
    .open = sqlite_open,
    .close = sqlite_close,
    .get = sqlite_get,
    .set = sqlite_set,
    .add = sqlite_add,
    .delete_key = sqlite_delete,
    .delete_if = sqlite_delete_if,
    .describe = sqlite_describe,
    .prune = sqlite_prune,
    .drop = sqlite_drop,
    .extend = sqlite_extend,
    .touch = sqlite_touch,
    .increment = sqlite_increment,
    .clear = sqlite_clear,
};

#ifndef CACHE_STORE_LINKED
CACHE_STORE_EXPORT(cache_sqlite_driver)
#endif
