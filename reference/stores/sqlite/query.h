/* Runs one statement on a handle, and waits out other connections until the call's timeout. */
#ifndef CACHE_SQLITE_QUERY_H
#define CACHE_SQLITE_QUERY_H

#include "connection.h"
#include "forks.h"

#include <time.h>

enum {
    FIRST_PAUSE_US = 50,
    LONGEST_PAUSE_US = 3200,
    STARVING_MS = 100,
    STARVING_PAUSE_US = 200,
};

/* A statement and its arguments. In the SQL, %w is the table. */
typedef struct query {
    statement_id id;
    const char *sql;
    const cache_key *key;        /* ?1 */
    const cache_value *value;    /* ?2 */
    const cache_time *expires;   /* ?3 */
    const cache_time *now;       /* ?4 */
    const int64_t *first, *last; /* ?5 and ?6: rowids */
    const int64_t *by;           /* ?7 */
    const cache_sink *sink;      /* takes the value that it finds */
    int64_t *number;             /* or this takes a rowid or a total */
} query;

static bool writes(const query *q)
{
    return q->id != CHECK_TABLE && q->id != GET && q->id != FIND_START && q->id != FIND_END;
}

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
    if (q->first)
        sqlite3_bind_int64(statement, 5, *q->first);
    if (q->last)
        sqlite3_bind_int64(statement, 6, *q->last);
    if (q->by)
        sqlite3_bind_int64(statement, 7, *q->by);

    int status = sqlite3_step(statement);
    if (status == SQLITE_ROW && q->sink) {
        /* NULL is an empty value, unless it is a failure to read one. */
        const void *data = sqlite3_column_blob(statement, 0);
        if (!data && sqlite3_errcode(db->connection) == SQLITE_NOMEM)
            status = SQLITE_NOMEM;
        else
            q->sink->take(q->sink->user, data, (size_t)sqlite3_column_bytes(statement, 0));
    } else if (status == SQLITE_ROW && q->number) {
        *q->number = sqlite3_column_int64(statement, 0);
        /* RETURNING gives its row before the commit, which may yet fail. */
        int end = sqlite3_step(statement);
        status = end == SQLITE_DONE ? SQLITE_ROW : end;
    } else if (status == SQLITE_DONE && writes(q) && sqlite3_changes(db->connection) > 0) {
        status = SQLITE_ROW;
    }
    sqlite3_reset(statement);
    return status;
}

/* A write waits for a reader to leave the log, but keeps half its time for the write itself. */
static int wait_for_log(database *db, const cache_call *call, const query *q, int64_t waited_ms)
{
    bool patient =
        waited_ms < LOG_PATIENCE_MS && (!call->timeout_ms || waited_ms < call->timeout_ms / 2);
    return make_room_in_log(&db->log, db->connection, q->value ? q->value->size : 0, patient);
}

static int try_once(database *db, cache_call *call, const query *q, int64_t waited_ms)
{
    int status = db->connection ? SQLITE_OK : connect_to_file(db);
    bool connected = status == SQLITE_OK;
    if (connected && writes(q) && (status = wait_for_log(db, call, q, waited_ms)) == SQLITE_BUSY) {
        report(db, call, "the log is full, and a transaction that stays open pins it", 0);
        return status;
    }
    if (status == SQLITE_OK && (status = execute(db, q)) == SQLITE_FULL) {
        /* A checkpoint lets the log start over in the room that it has. */
        sqlite3_wal_checkpoint(db->connection, NULL);
        status = execute(db, q);
    }
    if (status == SQLITE_ROW && (q->id == PRUNE_RANGE || q->id == PRUNE_ALL))
        trim_log(db->connection);
    if (status == SQLITE_ROW || status == SQLITE_DONE)
        return status;

    bool in_system_call = status == SQLITE_IOERR || status == SQLITE_CANTOPEN;
    report(db, call, sqlite3_errmsg(db->connection),
           in_system_call ? sqlite3_system_errno(db->connection) : 0);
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

/* A busy writer that syncs leaves only brief gaps, so whoever has waited long looks more often. */
static useconds_t next_pause_us(useconds_t pause_us, int64_t waited_ms)
{
    if (waited_ms >= STARVING_MS)
        return STARVING_PAUSE_US;
    return pause_us < LONGEST_PAUSE_US ? 2 * pause_us : pause_us;
}

/*
 * SQLite's own busy timeout would not do: it is skipped when a new file switches to WAL. And the
 * handle is free during each pause, so that neither a get nor a fork waits for another program.
 */
static int try_until_timeout(database *db, cache_call *call, const query *q)
{
    int64_t started_ms = 0, waited_ms = 0;
    for (useconds_t pause_us = FIRST_PAUSE_US;;) {
        lock_handle(db);
        int status = try_once(db, call, q, waited_ms);
        unlock_handle(db);
        if (!is_contention(status) || (call->timeout_ms && waited_ms > call->timeout_ms))
            return status;
        if (!started_ms)
            started_ms = monotonic_ms();
        usleep(pause_us);
        waited_ms = monotonic_ms() - started_ms;
        pause_us = next_pause_us(pause_us, waited_ms);
        call->error[0] = '\0';
    }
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

#endif
