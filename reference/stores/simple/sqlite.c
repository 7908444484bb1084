/*
 * A whole store in SQLite: one statement a method. Each promise is named in [brackets].
 *   cc -O2 -shared -fPIC -I ~/.local/include sqlite.c -o sqlite.so -lsqlite3
 */
#include <cachetest/store.h>

#include <limits.h>
#include <sqlite3.h>
#include <stdbool.h>

/* A statement's parameters, :key, :value, :expires, :now and :by, and where its result goes. */
typedef struct arguments {
    const cache_key *key;
    cache_value value;
    cache_time expires, now;
    int64_t by, *total;
    cache_sink sink;
} arguments;

static cache_result fail(cache_call *call, const char *why)
{
    sqlite3_snprintf(sizeof call->error, call->error, "%s", why);
    return CACHE_ERROR;
}

static int execute(sqlite3_stmt *s, arguments a)
{
    int key = sqlite3_bind_parameter_index(s, ":key");
    int value = sqlite3_bind_parameter_index(s, ":value");
    sqlite3_bind_blob(s, key, a.key, CACHE_KEY_SIZE, SQLITE_STATIC); /* [key] a blob, not text */
    sqlite3_bind_blob64(s, value, a.value.data, a.value.size, SQLITE_STATIC); /* [value] likewise */
    sqlite3_bind_int64(s, sqlite3_bind_parameter_index(s, ":expires"), a.expires);
    sqlite3_bind_int64(s, sqlite3_bind_parameter_index(s, ":now"), a.now);
    sqlite3_bind_int64(s, sqlite3_bind_parameter_index(s, ":by"), a.by);
    int status = sqlite3_step(s);
    if (status == SQLITE_ROW && a.total)
        *a.total = sqlite3_column_int64(s, 0);
    if (status == SQLITE_ROW && a.sink.take) {
        const void *data = sqlite3_column_blob(s, 0); /* NULL if it is empty, or memory ran out */
        if (sqlite3_errcode(sqlite3_db_handle(s)) != SQLITE_NOMEM)
            a.sink.take(a.sink.user, data, (size_t)sqlite3_column_bytes(s, 0));
    }
    return status;
}

/* CACHE_OK if it found or changed a row. [atomic] [shared] A statement is a transaction. */
static cache_result run(sqlite3 *db, cache_call *call, const char *sql, arguments a)
{
    sqlite3_mutex_enter(sqlite3_db_mutex(db)); /* [atomic] keeps other threads out of changes() */
    int64_t wait_ms = call->timeout_ms;        /* [shared] it waits for other processes' locks */
    sqlite3_busy_timeout(db, wait_ms && wait_ms < INT_MAX ? (int)wait_ms : INT_MAX);
    sqlite3_stmt *s;
    cache_result result = CACHE_ERROR;
    if (sqlite3_prepare_v2(db, sql, -1, &s, NULL) == SQLITE_OK) {
        bool found = execute(s, a) == SQLITE_ROW, writes = !sqlite3_stmt_readonly(s);
        if (sqlite3_finalize(s) == SQLITE_OK) /* [tidy] [durable] it has committed by now */
            result = found || (writes && sqlite3_changes(db)) ? CACHE_OK : CACHE_NO;
    }
    if (result == CACHE_ERROR) /* [honest] a failure is never passed off as a miss or a no */
        fail(call, sqlite3_errmsg(db));
    sqlite3_mutex_leave(sqlite3_db_mutex(db));
    return result;
}

static cache_result no_is_ok(cache_result result)
{
    return result == CACHE_NO ? CACHE_OK : result;
}

static cache_result store_open(cache_call *call, const cache_config *config, void **store)
{
    char path[PATH_MAX]; /* [space] each has a file of its own */
    sqlite3_snprintf(sizeof path, path, "%s/%s.db", config->dir, config->space);
    const char *setup =
        "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL;"
        "CREATE TABLE IF NOT EXISTS cache (key_hash BLOB NOT NULL PRIMARY KEY,"
        " value BLOB NOT NULL, expires_at INTEGER NOT NULL);"
        "DELETE FROM cache WHERE 0"; /* [honest] a fault may have left it read-only */
    /* [shared] Many may open it at once, and the switch to WAL heeds no busy timeout. */
    for (int64_t waited_ms = 0;; waited_ms += sqlite3_sleep(10)) {
        sqlite3 *db;
        int status = sqlite3_open(path, &db);
        if (status == SQLITE_OK &&
            (status = sqlite3_exec(db, setup, NULL, NULL, NULL)) == SQLITE_OK) {
            *store = db;
            return CACHE_OK;
        }
        sqlite3_close(db);
        bool is_busy = status == SQLITE_BUSY || status == SQLITE_PROTOCOL;
        if (!is_busy || (call->timeout_ms && waited_ms >= call->timeout_ms))
            return fail(call, sqlite3_errstr(status));
    }
}

static void store_close(void *store)
{
    sqlite3_close(store);
}

/* [expiry] [clock] By the caller's now. [lapsed] An expired row may stay, for an earlier now. */
static cache_result store_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                              cache_sink sink)
{
    const char *sql = "SELECT value FROM cache WHERE key_hash = :key AND expires_at > :now";
    return run(store, call, sql, (arguments){key, .now = now, .sink = sink});
}

static cache_result store_set(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    const char *sql = "REPLACE INTO cache VALUES (:key, :value, :expires)"; /* [set] both at once */
    return run(store, call, sql, (arguments){key, value, .expires = expires});
}

static cache_result store_add(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires, cache_time now)
{
    const char *sql = "INSERT INTO cache VALUES (:key, :value, :expires)"
                      " ON CONFLICT DO UPDATE SET value = :value, expires_at = :expires"
                      " WHERE expires_at <= :now"; /* [add] it takes over only an expired row */
    return run(store, call, sql, (arguments){key, value, expires, .now = now});
}

static cache_result store_delete(void *store, cache_call *call, const cache_key *key)
{
    const char *sql = "DELETE FROM cache WHERE key_hash = :key";
    return no_is_ok(run(store, call, sql, (arguments){.key = key})); /* [delete] */
}

/* [lapsed] An expired row goes too, so that it cannot return. */
static cache_result store_delete_if(void *store, cache_call *call, const cache_key *key,
                                    cache_value value)
{
    const char *sql = "DELETE FROM cache WHERE key_hash = :key AND value = :value"; /* [owner] */
    return run(store, call, sql, (arguments){key, .value = value});
}

static void store_describe(void *store, cache_traits *traits)
{
    (void)store; /* [forever] is free where an expiry has 64 bits and is only ever compared */
    traits->flags = CACHE_SHARED | CACHE_DURABLE | CACHE_FOREVER;
}

static cache_result store_prune(void *store, cache_call *call, cache_time now)
{
    const char *sql = "DELETE FROM cache WHERE expires_at <= :now"; /* [prune] [retain] no other */
    return no_is_ok(run(store, call, sql, (arguments){.now = now}));
}

static cache_result store_extend(void *store, cache_call *call, const cache_key *key,
                                 cache_value value, cache_time expires, cache_time now)
{
    const char *sql = "UPDATE cache SET expires_at = :expires WHERE key_hash = :key"
                      " AND value = :value AND expires_at > :now"; /* [extend] still the holder */
    return run(store, call, sql, (arguments){key, value, expires, .now = now});
}

static cache_result store_touch(void *store, cache_call *call, const cache_key *key,
                                cache_time expires, cache_time now)
{
    const char *sql = "UPDATE cache SET expires_at = :expires WHERE key_hash = :key"
                      " AND expires_at > :now"; /* [touch] an expired row is not revived */
    return run(store, call, sql, (arguments){key, .expires = expires, .now = now});
}

/* [counter] A live counter keeps its expiry, and an expired one starts again. */
static cache_result store_increment(void *store, cache_call *call, const cache_key *key, int64_t by,
                                    cache_time expires, cache_time now, int64_t *total)
{
    const char *sql = "INSERT INTO cache VALUES (:key, :by, :expires)"
                      " ON CONFLICT DO UPDATE SET value = iif(expires_at > :now, value, 0) + :by,"
                      " expires_at = iif(expires_at > :now, expires_at, :expires) RETURNING value";
    return run(store, call, sql, (arguments){key, {0}, expires, now, by, .total = total});
}

static cache_result store_clear(void *store, cache_call *call)
{
    return no_is_ok(run(store, call, "DELETE FROM cache", (arguments){0})); /* [clear] */
}

static const cache_driver driver = {
    .abi = CACHE_STORE_ABI,
    .name = "simple-sqlite",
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
