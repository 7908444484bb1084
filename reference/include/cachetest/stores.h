/*
 * The bundled stores, for a program that links them. Each is a library of its own:
 * cachetest::NAME in CMake, cachetest-NAME in pkg-config.
 */
#ifndef CACHETEST_STORES_H
#define CACHETEST_STORES_H

#include <cachetest/store.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rows in this process. The target is NULL, or "max_size=N" to hold at most N rows. */
extern const cache_driver cache_memory_driver;

/*
 * A table in an SQLite file. The target is the file, or NULL for one in the config's folder. Every
 * write is synced, unless the target is "file:PATH?sync=off", or "file:?sync=off" in place of NULL.
 */
extern const cache_driver cache_sqlite_driver;

/* Rows on a server, which the target names. */
extern const cache_driver cache_postgres_driver;
extern const cache_driver cache_mysql_driver;
extern const cache_driver cache_redis_driver;

typedef struct cache_memory_usage {
    uint64_t rows;      /* held now, counting expired ones not yet reclaimed */
    uint64_t reclaimed; /* expired rows freed so far */
} cache_memory_usage;

/* Counts the rows of a handle opened by cache_memory_driver. Any thread may call it. */
cache_memory_usage cache_memory_count(void *store);

#ifdef __cplusplus
}
#endif

#endif
