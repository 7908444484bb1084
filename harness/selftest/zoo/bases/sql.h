/* A shared, durable base on SQLite: one connection under a mutex, one statement for each call. */
#ifndef ZOO_SQL_H
#define ZOO_SQL_H

#include "bases/plain.h"

#include <sqlite3.h>

extern const specimen sql_store;

static inline sqlite3 *database_of(void *store)
{
    return handle_of(store)->medium;
}

/* Opens the database and makes its table. A lawful store does so under the lock file. */
START(sql_connect);
cache_result sql_execute(ON_STORE, const char *sql);

/* The statement of add. Whether it changed a row is left to sql_changed. */
ADD(sql_upsert);
cache_result sql_changed(void *store, cache_result ran);

#endif
