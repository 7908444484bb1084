/*
 * A store in an SQLite file: one table a space, and one statement a method.
 *
 * A statement is a transaction, which makes each call atomic across processes. Within a process,
 * a handle is one connection behind a mutex.
 */
#include <cachetest/stores.h>

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_VALUE_SIZE = 16 << 20,
    MAX_PAUSE_US = 2000,
};

typedef enum statement_id {
    GET,
    SET,
    ADD,
    DELETE,
    DELETE_IF,
    PRUNE,
    PRUNE_A_FEW,
    DROP,
    STATEMENTS
} statement_id;

/* A statement and its arguments. In the SQL, %w is the table. */
typedef struct query {
    statement_id id;
    const char *sql;
    const cache_key *key;      /* ?1 */
    const cache_value *value;  /* ?2 */
    const cache_time *expires; /* ?3 */
    const cache_time *now;     /* ?4 */
    const cache_sink *sink;
    bool *disk_full; /* set if that is why it failed */
} query;

typedef struct database {
    pthread_mutex_t lock;
    char *path;
    char *table;
    bool scratch;                         /* the file is ours alone, not one that the user named */
    sqlite3 *connection;                  /* NULL after a failure, until the next call */
    sqlite3_stmt *statements[STATEMENTS]; /* each prepared when it is first run */
} database;

/* The connection */

static void disconnect(database *db)
{
    for (int i = 0; i < STATEMENTS; i++) {
        sqlite3_finalize(db->statements[i]);
        db->statements[i] = NULL;
    }
    sqlite3_close(db->connection);
    db->connection = NULL;
}

/* Safe to repeat, as it is when another process is setting up the same file. */
static int connect_to_file(database *db)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int status = sqlite3_open_v2(db->path, &db->connection, flags, NULL);
    if (status != SQLITE_OK)
        return status;

    /*
     * NORMAL keeps the user's file sound through a power cut; a scratch file need not be. Unless
     * secure_delete is FAST, some builds need as much free disk to delete a value as to write it.
     */
    char sql[512];
    sqlite3_snprintf(sizeof sql, sql,
                     "PRAGMA synchronous = %s;"
                     "PRAGMA journal_mode = WAL;"
                     "PRAGMA secure_delete = FAST;"
                     "PRAGMA journal_size_limit = 33554432;"
                     "CREATE TABLE IF NOT EXISTS \"%w\" (key_hash BLOB NOT NULL PRIMARY KEY,"
                     " value BLOB NOT NULL, expires_at INTEGER NOT NULL);"
                     "SELECT key_hash, value, expires_at FROM \"%w\" LIMIT 0",
                     db->scratch ? "OFF" : "NORMAL", db->table, db->table);
    return sqlite3_exec(db->connection, sql, NULL, NULL, NULL);
}

static int prepare(database *db, const query *q)
{
    char sql[512];
    sqlite3_snprintf(sizeof sql, sql, q->sql, db->table, db->table);
    return sqlite3_prepare_v3(db->connection, sql, -1, SQLITE_PREPARE_PERSISTENT,
                              &db->statements[q->id], NULL);
}

/* Returns SQLITE_ROW if it found or changed a row, SQLITE_DONE if it did not, or an error. */
static int execute(database *db, const query *q)
{
    sqlite3_stmt *statement = db->statements[q->id];
    if (q->key)
        sqlite3_bind_blob(statement, 1, q->key, sizeof *q->key, SQLITE_STATIC);
    if (q->value)
        sqlite3_bind_blob64(statement, 2, q->value->data, q->value->size, SQLITE_STATIC);
    if (q->expires)
        sqlite3_bind_int64(statement, 3, *q->expires);
    if (q->now)
        sqlite3_bind_int64(statement, 4, *q->now);

    int status = sqlite3_step(statement);
    if (status == SQLITE_ROW && q->sink) {
        /* NULL is an empty value, unless it is a failure to read one. */
        const void *data = sqlite3_column_blob(statement, 0);
        if (!data && sqlite3_errcode(db->connection) == SQLITE_NOMEM)
            status = SQLITE_NOMEM;
        else
            q->sink->take(q->sink->user, data, (size_t)sqlite3_column_bytes(statement, 0));
    } else if (status == SQLITE_DONE && !q->sink && sqlite3_changes(db->connection) > 0) {
        status = SQLITE_ROW;
    }
    sqlite3_reset(statement);
    return status;
}

static int64_t monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

typedef struct backoff {
    int64_t started_ms;
    long pause_us;
    bool made_room;
} backoff;

/*
 * Pauses and returns true if the status is contention and the call has time left. SQLite's own
 * busy timeout would not do: it is skipped when a new file switches to WAL.
 */
static bool wait_out(int status, const cache_call *call, backoff *wait)
{
    if (status != SQLITE_BUSY && status != SQLITE_PROTOCOL && status != SQLITE_SCHEMA)
        return false;
    if (!wait->pause_us) {
        wait->started_ms = monotonic_ms();
        wait->pause_us = 50;
    }
    if (call->timeout_ms && monotonic_ms() - wait->started_ms > call->timeout_ms)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = wait->pause_us * 1000}, NULL);
    if (wait->pause_us < MAX_PAUSE_US)
        wait->pause_us *= 2;
    return true;
}

/* On a full disk, a checkpoint lets the log start over in the room that it has. Once a call. */
static bool make_room(database *db, int status, backoff *wait)
{
    if (status != SQLITE_FULL || wait->made_room)
        return false;
    sqlite3_wal_checkpoint(db->connection, NULL);
    wait->made_room = true;
    return true;
}

static cache_result report(const database *db, cache_call *call, int status)
{
    int cause = status == SQLITE_IOERR || status == SQLITE_CANTOPEN
                    ? sqlite3_system_errno(db->connection)
                    : 0;
    snprintf(call->error, sizeof call->error, "%s%s%s (%s)", sqlite3_errmsg(db->connection),
             cause ? ": " : "", cause ? strerror(cause) : "", db->path);
    return CACHE_ERROR;
}

static cache_result ensure_connected(database *db, cache_call *call, backoff *wait)
{
    while (!db->connection) {
        int status = connect_to_file(db);
        if (status == SQLITE_OK)
            break;
        report(db, call, status);
        disconnect(db);
        if (!wait_out(status, call, wait))
            return CACHE_ERROR;
    }
    return CACHE_OK;
}

static cache_result run_locked(database *db, cache_call *call, const query *q)
{
    backoff wait = {0};
    if (ensure_connected(db, call, &wait) != CACHE_OK)
        return CACHE_ERROR;
    int status;
    do {
        status = db->statements[q->id] ? SQLITE_OK : prepare(db, q);
        if (status == SQLITE_OK)
            status = execute(db, q);
    } while (wait_out(status, call, &wait) || make_room(db, status, &wait));
    if (status == SQLITE_ROW || status == SQLITE_DONE)
        return status == SQLITE_ROW ? CACHE_OK : CACHE_NO;

    report(db, call, status);
    if (status == SQLITE_FULL && q->disk_full)
        *q->disk_full = true;
    /* A failed system call can leave a connection read-only for good. */
    if (status != SQLITE_FULL && status != SQLITE_BUSY)
        disconnect(db);
    return CACHE_ERROR;
}

/* CACHE_OK if the query found or changed a row, and CACHE_NO if it did not. */
static cache_result run(database *db, cache_call *call, const query *q)
{
    pthread_mutex_lock(&db->lock);
    cache_result result = run_locked(db, call, q);
    pthread_mutex_unlock(&db->lock);
    return result;
}

static cache_result fail(cache_call *call, const char *why)
{
    snprintf(call->error, sizeof call->error, "%s", why);
    return CACHE_ERROR;
}

static cache_result ok_unless_error(cache_result result)
{
    return result == CACHE_ERROR ? CACHE_ERROR : CACHE_OK;
}

/* The driver */

static bool names_a_file(const cache_config *config)
{
    return config->target && *config->target;
}

static void sqlite_close(void *store)
{
    database *db = store;
    disconnect(db);
    pthread_mutex_destroy(&db->lock);
    sqlite3_free(db->path);
    sqlite3_free(db->table);
    free(db);
}

/* Keeps the full path, so that reconnecting finds the same file after a chdir. */
static cache_result pin_path(database *db, cache_call *call)
{
    const char *path = sqlite3_db_filename(db->connection, "main");
    if (!path || !*path)
        return fail(call, "the target must be a file: other handles cannot share this database");
    sqlite3_free(db->path);
    db->path = sqlite3_mprintf("%s", path);
    return db->path ? CACHE_OK : fail(call, "out of memory");
}

static cache_result sqlite_open(cache_call *call, const cache_config *config, void **store)
{
    if (!names_a_file(config) && !config->dir)
        return fail(call, "the target must name a database file");
    database *db = calloc(1, sizeof *db);
    if (!db)
        return fail(call, "out of memory");
    pthread_mutex_init(&db->lock, NULL);
    db->scratch = !names_a_file(config);
    db->path = db->scratch ? sqlite3_mprintf("%s/%s.db", config->dir, config->space)
                           : sqlite3_mprintf("%s", config->target);
    db->table = sqlite3_mprintf("%s", config->space);

    cache_result result = db->path && db->table ? ensure_connected(db, call, &(backoff){0})
                                                : fail(call, "out of memory");
    if (result == CACHE_OK)
        result = pin_path(db, call);
    if (result == CACHE_OK)
        *store = db;
    else
        sqlite_close(db);
    return result;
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
    (void)store;
    traits->flags = CACHE_SHARED | CACHE_DURABLE;
    traits->max_value_size = MAX_VALUE_SIZE;
}

static cache_result sqlite_prune(void *store, cache_call *call, cache_time now)
{
    const char *sql = "DELETE FROM \"%w\" WHERE expires_at <= ?4";
    bool disk_full = false;
    cache_result result =
        run(store, call, &(query){PRUNE, sql, .now = &now, .disk_full = &disk_full});

    /* Deleting takes room in the log, so a disk full of expired rows is cleared in small steps. */
    sql = "DELETE FROM \"%w\" WHERE key_hash IN"
          " (SELECT key_hash FROM \"%w\" WHERE expires_at <= ?4 LIMIT 32)";
    if (disk_full) {
        do
            result = run(store, call, &(query){PRUNE_A_FEW, sql, .now = &now});
        while (result == CACHE_OK);
    }
    return ok_unless_error(result);
}

static cache_result remove_scratch_files(cache_call *call, const cache_config *config)
{
    static const char *const suffixes[] = {"-journal", "-wal", "-shm", ""};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s.db%s", config->dir, config->space, suffixes[i]);
        if (unlink(path) != 0 && errno != ENOENT)
            return fail(call, strerror(errno));
    }
    return CACHE_OK;
}

static cache_result sqlite_drop(cache_call *call, const cache_config *config)
{
    if (!names_a_file(config) && config->dir)
        return remove_scratch_files(call, config);
    void *store;
    if (sqlite_open(call, config, &store) != CACHE_OK)
        return CACHE_ERROR;
    cache_result result = run(store, call, &(query){DROP, .sql = "DROP TABLE IF EXISTS \"%w\""});
    sqlite_close(store);
    return ok_unless_error(result);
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
};

#ifndef CACHE_STORE_LINKED
CACHE_STORE_EXPORT(cache_sqlite_driver)
#endif
