/* Makes and frees a handle. */
#ifndef CACHE_SQLITE_HANDLE_H
#define CACHE_SQLITE_HANDLE_H

#include "query.h"

#include <stdlib.h>

static void close_database(database *db)
{
    lock_handle(db);
    disconnect(db);
    unlock_handle(db);
    withdraw(db);
    pthread_mutex_destroy(&db->lock);
    free(db);
}

/* It connects at once, so that a bad file or table is an error of open. */
static cache_result open_database(cache_call *call, const cache_config *config, const char *schema,
                                  void **store)
{
    database_file file;
    if (parse_target(call, config, &file) != CACHE_OK)
        return CACHE_ERROR;
    database *db = calloc(1, sizeof *db + strlen(config->space) + 1);
    if (!db)
        return fail(call, "out of memory");
    *db = (database){.lock = PTHREAD_MUTEX_INITIALIZER, .schema = schema, .file = file};
    memcpy(db->table, config->space, strlen(config->space));
    if (!enrol(db)) {
        free(db);
        return fail(call, "this process inherited an open handle but not its file locks: "
                          "make children with fork, not with _Fork or clone");
    }

    const char *sql = "SELECT key_hash, value, expires_at FROM \"%w\" LIMIT 0";
    cache_result result = run(db, call, &(query){CHECK_TABLE, .sql = sql});
    if (result != CACHE_ERROR && !db->is_on_disk)
        result = fail(call, "the target must be a file: other handles cannot share this database");
    if (result == CACHE_ERROR) {
        close_database(db);
        return CACHE_ERROR;
    }
    *store = db;
    return CACHE_OK;
}

#endif
