/*
 * Bounds the write-ahead log. SQLite starts it over only at a moment when nobody is using it, and
 * under load no such moment comes. So writers that find it long stop writing until it is emptied.
 */
#ifndef CACHE_SQLITE_LOG_H
#define CACHE_SQLITE_LOG_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

enum {
    LOG_LIMIT = 24 << 20,       /* the largest value fits, on top of SQLite's usual 4 MB */
    LOG_HARD_LIMIT = 256 << 20, /* as far as it may grow behind a reader that stays */
    LOG_STEP = 8 << 20,         /* how far it grows before writers wait for that reader again */
    LOG_PATIENCE_MS = 250,      /* how long they wait each time */
    CHECKPOINT_WAIT_MS = 3,
    WRITE_OVERHEAD = 16 << 10, /* about what a write logs besides its value */
    LOOK_EVERY = 512 << 10,
};

/* What one connection knows of the log. */
typedef struct log_watch {
    int64_t credit;    /* bytes that it may write before it looks at the log again */
    int64_t tolerated; /* how long a reader that would not leave has let the log be */
} log_watch;

static int64_t log_size(sqlite3 *connection)
{
    struct stat log;
    const char *path = sqlite3_filename_wal(sqlite3_db_filename(connection, "main"));
    return stat(path, &log) == 0 ? log.st_size : 0;
}

/* While it waits for readers it holds the write lock, which stops other programs' writers too. */
static int empty_log(sqlite3 *connection)
{
    sqlite3_busy_timeout(connection, CHECKPOINT_WAIT_MS);
    int status =
        sqlite3_wal_checkpoint_v2(connection, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(connection, 0);
    return status;
}

/*
 * SQLITE_OK if a write of so many bytes may go ahead, and SQLITE_BUSY if it should ask again.
 * Below the hard limit, only a patient write is held back.
 */
static int make_room_in_log(log_watch *watch, sqlite3 *connection, size_t bytes, bool patient)
{
    watch->credit -= (int64_t)bytes + WRITE_OVERHEAD;
    if (watch->credit >= 0)
        return SQLITE_OK;

    int64_t size = log_size(connection);
    if (size < watch->tolerated - LOG_STEP)
        watch->tolerated = 0; /* it has been emptied since */
    bool too_long = size > LOG_HARD_LIMIT;
    bool due = too_long || (size > LOG_LIMIT && size > watch->tolerated);
    int status = due ? empty_log(connection) : SQLITE_OK;
    if (status != SQLITE_OK) {
        if (too_long || (patient && status == SQLITE_BUSY))
            return status;
        watch->tolerated = size + LOG_STEP;
    }
    watch->credit = LOOK_EVERY;
    return SQLITE_OK;
}

/* After a write of no known size. If the log is in use, a later write will empty it. */
static void trim_log(sqlite3 *connection)
{
    if (log_size(connection) > LOG_LIMIT)
        empty_log(connection);
}

#endif
