#include "bases/sql.h"

#include "bases/files.h"

static cache_result report(ON_STORE, int status)
{
    bool fine = status == SQLITE_OK || status == SQLITE_DONE;
    return fine ? CACHE_OK : fail(call, sqlite3_errstr(status));
}

cache_result sql_execute(ON_STORE, const char *sql)
{
    return report(store, call, sqlite3_exec(database_of(store), sql, NULL, NULL, NULL));
}

static void set_patience(ON_STORE)
{
    bool limited = call->timeout_ms > 0 && call->timeout_ms < HOUR;
    sqlite3_busy_timeout(database_of(store), (int)(limited ? call->timeout_ms : HOUR));
}

START(sql_connect)
{
    sqlite3 *database;
    int status = sqlite3_open(path_in(store, "rows.db").text, &database);
    handle_of(store)->medium = database;
    if (status != SQLITE_OK)
        return report(store, call, status);
    set_patience(store, call);
    return sql_execute(store, call,
                       "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;"
                       "CREATE TABLE IF NOT EXISTS t (key BLOB PRIMARY KEY, value, expires)");
}

static START(sql_attach)
{
    if (!flock_enter(store, call, WRITING))
        return CACHE_ERROR;
    cache_result result = sql_connect(store, call);
    if (result == CACHE_OK) /* a fault may have left it read-only */
        result = sql_execute(store, call, "DELETE FROM t WHERE 0");
    close_lock_file(store);
    return result;
}

static void sql_detach(void *store)
{
    sqlite3_close(database_of(store));
    handle_of(store)->medium = NULL;
}

static ENTER(sql_enter)
{
    mutex_enter(store, call, intent);
    set_patience(store, call);
    return true;
}

/* ?1 is the key, ?2 the value, ?3 the expiry, ?4 now and ?5 by. A row of its goes to found. */
static cache_result run(const char *sql, const request *r, record *found)
{
    sqlite3_stmt *statement;
    int status = sqlite3_prepare_v2(database_of(r->store), sql, -1, &statement, NULL);
    if (status != SQLITE_OK)
        return report(r->store, r->call, status);
    sqlite3_bind_blob(statement, 1, &r->key, sizeof r->key, SQLITE_STATIC);
    sqlite3_bind_blob64(statement, 2, r->value.data, r->value.size, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 3, r->expires);
    sqlite3_bind_int64(statement, 4, r->now);
    sqlite3_bind_int64(statement, 5, r->by);
    status = sqlite3_step(statement);
    if (found && status == SQLITE_ROW) {
        const uint8_t *bytes = sqlite3_column_blob(statement, 0);
        found->value.size = (size_t)sqlite3_column_bytes(statement, 0);
        found->value.data = found->buffer =
            duplicate((cache_value){bytes ? bytes : r->key.bytes, found->value.size});
        found->expires = sqlite3_column_int64(statement, 1);
        status = sqlite3_stmt_readonly(statement) ? SQLITE_DONE : sqlite3_step(statement);
    }
    sqlite3_finalize(statement);
    return report(r->store, r->call, status);
}

#define WITH(...) (&(const request){.store = store, .call = call, __VA_ARGS__})

static LOAD(sql_load)
{
    cache_result ran = run("SELECT value, expires FROM t WHERE key = ?1", WITH(.key = *key), found);
    return ran == CACHE_OK && !found->buffer ? CACHE_NO : ran;
}

static SET(sql_save)
{
    return run("REPLACE INTO t VALUES (?1, ?2, ?3)",
               WITH(.key = *key, .value = value, .expires = expires), NULL);
}

static DELETE(sql_erase)
{
    return run("DELETE FROM t WHERE key = ?1", WITH(.key = *key), NULL);
}

static PRUNE(sql_sweep)
{
    return run("DELETE FROM t WHERE expires <= ?4", WITH(.now = now), NULL);
}

ADD(sql_upsert)
{
    return run("INSERT INTO t VALUES (?1, ?2, ?3) ON CONFLICT (key) "
               "DO UPDATE SET value = ?2, expires = ?3 WHERE expires <= ?4",
               WITH(.key = *key, .value = value, .expires = expires, .now = now), NULL);
}

cache_result sql_changed(void *store, cache_result ran)
{
    return ran == CACHE_OK && !sqlite3_changes(database_of(store)) ? CACHE_NO : ran;
}

static ADD(sql_add)
{
    LOCKED(WRITING);
    return sql_changed(store, sql_upsert(store, call, key, value, expires, now));
}

static DELETE_IF(sql_delete_if)
{
    LOCKED(WRITING);
    const char *sql = "DELETE FROM t WHERE key = ?1 AND value = ?2";
    return sql_changed(store, run(sql, WITH(.key = *key, .value = value), NULL));
}

static EXTEND(sql_extend)
{
    LOCKED(WRITING);
    const char *sql = "UPDATE t SET expires = ?3 WHERE key = ?1 AND value = ?2 AND expires > ?4";
    return sql_changed(
        store, run(sql, WITH(.key = *key, .value = value, .expires = expires, .now = now), NULL));
}

static TOUCH(sql_touch)
{
    LOCKED(WRITING);
    const char *sql = "UPDATE t SET expires = ?3 WHERE key = ?1 AND expires > ?4";
    return sql_changed(store, run(sql, WITH(.key = *key, .expires = expires, .now = now), NULL));
}

static INCREMENT(sql_increment)
{
    LOCKED(WRITING);
    RECORD(left);
    cache_result ran = run("INSERT INTO t VALUES (?1, ?5, ?3) ON CONFLICT (key) DO UPDATE "
                           "SET value = iif(expires > ?4, value, 0) + ?5, "
                           "expires = iif(expires > ?4, expires, ?3) RETURNING value, expires",
                           WITH(.key = *key, .expires = expires, .now = now, .by = by), &left);
    *total = left.buffer ? strtoll(left.buffer, NULL, 10) : 0;
    return ran;
}

const specimen sql_store = {
    .traits.flags = CACHE_SHARED | CACHE_DURABLE,
    .add = sql_add,
    .delete_if = sql_delete_if,
    .extend = sql_extend,
    .touch = sql_touch,
    .increment = sql_increment,
    .attach = sql_attach,
    .detach = sql_detach,
    .lock = &(const lock_kind){sql_enter, mutex_leave},
    .load = sql_load,
    .save = sql_save,
    .erase = sql_erase,
    .sweep = sql_sweep,
};
