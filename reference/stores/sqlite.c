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
    FIRST_PAUSE_US = 50,
    LONGEST_PAUSE_US = 3200,
};

typedef enum statement_id {
    CHECK_TABLE,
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
} query;

typedef struct database {
    pthread_mutex_t lock;
    sqlite3 *connection;                  /* NULL after a failure, until the next call */
    sqlite3_stmt *statements[STATEMENTS]; /* each prepared when it is first run */
    bool scratch;                         /* the file is ours alone, not one that the user named */
    char path[PATH_MAX];
    char table[];
} database;

static cache_result fail(cache_call *call, const char *why)
{
    snprintf(call->error, sizeof call->error, "%s", why);
    return CACHE_ERROR;
}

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
                     " value BLOB NOT NULL, expires_at INTEGER NOT NULL)",
                     db->scratch ? "OFF" : "NORMAL", db->table);
    return sqlite3_exec(db->connection, sql, NULL, NULL, NULL);
}

/* Running a query */

/* Returns SQLITE_ROW if it found or changed a row, SQLITE_DONE if it did not, or an error. */
static int execute(database *db, const query *q)
{
    if (!db->statements[q->id]) {
        char sql[512];
        sqlite3_snprintf(sizeof sql, sql, q->sql, db->table, db->table);
        int status = sqlite3_prepare_v3(db->connection, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                        &db->statements[q->id], NULL);
        if (status != SQLITE_OK)
            return status;
    }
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

static void report(const database *db, cache_call *call, int status)
{
    int cause = status == SQLITE_IOERR || status == SQLITE_CANTOPEN
                    ? sqlite3_system_errno(db->connection)
                    : 0;
    sqlite3_snprintf(sizeof call->error, call->error, "%s%s%s (%s)", sqlite3_errmsg(db->connection),
                     cause ? ": " : "", cause ? strerror(cause) : "", db->path);
}

static int try_once(database *db, cache_call *call, const query *q)
{
    int status = db->connection ? SQLITE_OK : connect_to_file(db);
    bool connected = status == SQLITE_OK;
    if (connected && (status = execute(db, q)) == SQLITE_FULL) {
        /* A checkpoint lets the log start over in the room that it has. */
        sqlite3_wal_checkpoint(db->connection, NULL);
        status = execute(db, q);
    }
    if (status == SQLITE_ROW || status == SQLITE_DONE)
        return status;

    report(db, call, status);
    /* A failed system call can leave a connection read-only for good. */
    if (!connected || (status != SQLITE_FULL && status != SQLITE_BUSY))
        disconnect(db);
    return status;
}

static bool is_contention(int status)
{
    return status == SQLITE_BUSY || status == SQLITE_PROTOCOL || status == SQLITE_SCHEMA;
}

static int64_t monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* SQLite's own busy timeout would not do: it is skipped when a new file switches to WAL. */
static int try_until_timeout(database *db, cache_call *call, const query *q)
{
    pthread_mutex_lock(&db->lock);
    int status = try_once(db, call, q);
    int64_t started_ms = is_contention(status) ? monotonic_ms() : 0;
    for (useconds_t pause_us = FIRST_PAUSE_US; is_contention(status);) {
        if (call->timeout_ms && monotonic_ms() - started_ms > call->timeout_ms)
            break;
        usleep(pause_us);
        if (pause_us < LONGEST_PAUSE_US)
            pause_us *= 2;
        call->error[0] = '\0';
        status = try_once(db, call, q);
    }
    pthread_mutex_unlock(&db->lock);
    return status;
}

static cache_result answer(int status)
{
    return status == SQLITE_ROW ? CACHE_OK : status == SQLITE_DONE ? CACHE_NO : CACHE_ERROR;
}

/* CACHE_OK if the query found or changed a row, and CACHE_NO if it did not. */
static cache_result run(database *db, cache_call *call, const query *q)
{
    return answer(try_until_timeout(db, call, q));
}

static cache_result ok_unless_error(cache_result result)
{
    return result == CACHE_ERROR ? CACHE_ERROR : CACHE_OK;
}

/* The driver */

#define SCRATCH_FILE "%s/%s.db"

static bool names_a_file(const cache_config *config)
{
    return config->target && *config->target;
}

static void sqlite_close(void *store)
{
    database *db = store;
    disconnect(db);
    pthread_mutex_destroy(&db->lock);
    free(db);
}

/* Keeps the full path, so that reconnecting finds the same file after a chdir. */
static cache_result pin_path(database *db, cache_call *call)
{
    const char *path = sqlite3_db_filename(db->connection, "main");
    if (!path || !*path)
        return fail(call, "the target must be a file: other handles cannot share this database");
    snprintf(db->path, sizeof db->path, "%s", path);
    return CACHE_OK;
}

static cache_result sqlite_open(cache_call *call, const cache_config *config, void **store)
{
    if (!names_a_file(config) && !config->dir)
        return fail(call, "the target must name a database file");
    database *db = calloc(1, sizeof *db + strlen(config->space) + 1);
    if (!db)
        return fail(call, "out of memory");
    pthread_mutex_init(&db->lock, NULL);
    memcpy(db->table, config->space, strlen(config->space));
    db->scratch = !names_a_file(config);
    if (db->scratch)
        snprintf(db->path, sizeof db->path, SCRATCH_FILE, config->dir, config->space);
    else
        snprintf(db->path, sizeof db->path, "%s", config->target);

    const char *sql = "SELECT key_hash, value, expires_at FROM \"%w\" LIMIT 0";
    if (run(db, call, &(query){CHECK_TABLE, .sql = sql}) == CACHE_ERROR ||
        pin_path(db, call) != CACHE_OK) {
        sqlite_close(db);
        return CACHE_ERROR;
    }
    *store = db;
    return CACHE_OK;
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
    int status = try_until_timeout(store, call, &(query){PRUNE, sql, .now = &now});
    if (status != SQLITE_FULL)
        return ok_unless_error(answer(status));

    /* Deleting takes room in the log, so a disk full of expired rows is cleared in small steps. */
    sql = "DELETE FROM \"%w\" WHERE key_hash IN"
          " (SELECT key_hash FROM \"%w\" WHERE expires_at <= ?4 LIMIT 32)";
    cache_result result;
    do
        result = run(store, call, &(query){PRUNE_A_FEW, sql, .now = &now});
    while (result == CACHE_OK);
    return ok_unless_error(result);
}

static cache_result remove_scratch_files(cache_call *call, const cache_config *config)
{
    static const char *const suffixes[] = {"-journal", "-wal", "-shm", ""};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, SCRATCH_FILE "%s", config->dir, config->space, suffixes[i]);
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
