/* A handle's one connection, which is made when a call needs it. */
#ifndef CACHE_SQLITE_CONNECTION_H
#define CACHE_SQLITE_CONNECTION_H

#include "log.h"
#include "target.h"

#include <pthread.h>
#include <sqlite3.h>
#include <sys/queue.h>

typedef enum statement_id {
    CHECK_TABLE,
    GET,
    SET,
    ADD,
    DELETE,
    DELETE_IF,
    EXTEND,
    TOUCH,
    INCREMENT,
    FIND_START,
    FIND_END,
    PRUNE_RANGE,
    PRUNE_ALL,
    PRUNE_A_FEW,
    DROP,
    STATEMENTS
} statement_id;

typedef struct database {
    pthread_mutex_t lock;
    sqlite3 *connection;                  /* NULL after a failure or a fork, until the next call */
    sqlite3_stmt *statements[STATEMENTS]; /* each prepared when it is first run */
    log_watch log;
    LIST_ENTRY(database) in_process;
    const char *schema; /* SQL that makes the table, which is %w */
    database_file file;
    bool is_on_disk; /* it has connected, and not to a temporary database */
    char table[];
} database;

static void disconnect(database *db)
{
    for (int i = 0; i < STATEMENTS; i++) {
        sqlite3_finalize(db->statements[i]);
        db->statements[i] = NULL;
    }
    sqlite3_close(db->connection);
    db->connection = NULL;
    db->log = (log_watch){0};
}

/*
 * FULL syncs the log at each commit, and its folder at a connection's first. NORMAL may lose the
 * last commits in a power cut, but keeps the rest of a user's file sound.
 */
static const char *sync_level(const database_file *file)
{
    return file->syncs ? "FULL" : file->is_default ? "OFF" : "NORMAL";
}

/* Keeps the full path, so that reconnecting finds the same file after a chdir. */
static void pin_path(database *db)
{
    const char *path = sqlite3_db_filename(db->connection, "main");
    db->is_on_disk = path && *path;
    if (db->is_on_disk)
        snprintf(db->file.path, sizeof db->file.path, "%s", path);
}

/* Safe to repeat, as it is when another process is setting up the same file. */
static int connect_to_file(database *db)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX |
                (db->file.is_uri ? SQLITE_OPEN_URI : 0);
    int status = sqlite3_open_v2(db->file.path, &db->connection, flags, NULL);
    if (status != SQLITE_OK)
        return status;

    /* Unless secure_delete is FAST, some builds need as much disk to delete as to write. */
    char sql[512];
    sqlite3_snprintf(sizeof sql, sql,
                     "PRAGMA synchronous = %s;"
                     "PRAGMA journal_mode = WAL;"
                     "PRAGMA secure_delete = FAST;"
                     "PRAGMA journal_size_limit = %d;",
                     sync_level(&db->file), LOG_LIMIT);
    size_t used = strlen(sql);
    sqlite3_snprintf((int)(sizeof sql - used), sql + used, db->schema, db->table);
    status = sqlite3_exec(db->connection, sql, NULL, NULL, NULL);
    if (status == SQLITE_OK && !db->is_on_disk)
        pin_path(db);
    return status;
}

static void report(const database *db, cache_call *call, const char *why, int system_error)
{
    sqlite3_snprintf(sizeof call->error, call->error, "%s%s%s (%s)", why, system_error ? ": " : "",
                     system_error ? strerror(system_error) : "", db->file.path);
}

#endif
