/* A new folder for each test of the SQLite store, with a handle and a bare connection. */
#ifndef CACHE_SQLITE_FIXTURE_H
#define CACHE_SQLITE_FIXTURE_H

#include "handle.h"

#include <dirent.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define WITH_STORE(name) cmocka_unit_test_setup_teardown(name, enter_new_folder, remove_folder)

static char dir[32];
static handle h;
static sqlite3 *other; /* another program's connection to app.db */

static inline cache_result open_with(const char *target, const char *space)
{
    if (h.store)
        h.driver->close(h.store);
    h = (handle){.driver = &cache_sqlite_driver};
    return h.driver->open(&h.call, &(cache_config){target, space, dir, NULL}, &h.store);
}

static inline int enter_new_folder(void **state)
{
    (void)state;
    strcpy(dir, "/tmp/cache-sqlite-XXXXXX");
    return !mkdtemp(dir) || chdir(dir) != 0;
}

static inline int remove_files(void)
{
    int count = 0;
    DIR *folder = opendir(dir);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += unlinkat(dirfd(folder), entry->d_name, 0) == 0;
    closedir(folder);
    return count;
}

static inline void close_all(void)
{
    sqlite3_close(other);
    other = NULL;
    if (h.store)
        h.driver->close(h.store);
    h.store = NULL;
}

/* SQLite lets a program replace its system calls. NULL puts this one back. */
static inline void replace_pwrite(sqlite3_syscall_ptr replacement)
{
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    vfs->xSetSystemCall(vfs, "pwrite", replacement);
    vfs->xSetSystemCall(vfs, "pwrite64", replacement);
}

static inline int remove_folder(void **state)
{
    (void)state;
    replace_pwrite(NULL);
    close_all();
    remove_files();
    return rmdir(dir);
}

/* Returns the first column of the first row, or -1 if there is none. */
static inline int64_t other_runs(const char *sql)
{
    sqlite3_stmt *statement;
    if (!other)
        assert_int_equal(sqlite3_open("app.db", &other), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(other, sql, -1, &statement, NULL), SQLITE_OK);
    int64_t first = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : -1;
    assert_int_equal(sqlite3_finalize(statement), SQLITE_OK);
    return first;
}

static inline void assert_error_says(cache_result result, const char *words)
{
    assert_int_equal(result, CACHE_ERROR);
    if (!strstr(h.call.error, words))
        fail_msg("\"%s\" does not say \"%s\"", h.call.error, words);
}

#endif
