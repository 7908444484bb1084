/*
 * The SQLite store beside bare prepared statements, on twin files of 10,000 rows of 64 bytes with
 * the same table and pragmas. The bare connection has no mutex. Short rounds alternate between
 * the two, and the share is the median over the pairs. Both sync, and then neither does.
 */
#include <cachetest/stores.h>

#include <glib.h>
#include <glib/gstdio.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    ROWS = 10000,
    ROUNDS = 41
};

typedef struct syncing {
    const char *name, *target, *pragma;
    uint64_t calls; /* in a round */
} syncing;

static const syncing synced = {"synced", "store.db", "PRAGMA synchronous = FULL", 100};
static const syncing unsynced = {"sync=off", "file:store.db?sync=off",
                                 "PRAGMA synchronous = NORMAL", 1000};

static const cache_time now = 4000000000000, expires = 4000003600000;
static uint8_t value[64];

static const cache_driver *const driver = &cache_sqlite_driver;
static void *store;
static cache_call call;

static sqlite3 *db;
static sqlite3_stmt *get_sql, *set_sql, *add_sql, *delete_if_sql;

static cache_key key_of(uint64_t number)
{
    uint64_t words[4] = {number * 0x9e3779b97f4a7c15, number};
    cache_key key;
    memcpy(&key, words, sizeof key);
    return key;
}

static void copy(void *to, const void *data, size_t size)
{
    memcpy(to, data, size);
}

static bool store_get(const cache_key *key)
{
    uint8_t out[sizeof value];
    return driver->get(store, &call, key, now, (cache_sink){copy, out}) == CACHE_OK;
}

static bool store_set(const cache_key *key)
{
    return driver->set(store, &call, key, (cache_value){value, sizeof value}, expires) == CACHE_OK;
}

static bool store_lock(const cache_key *key)
{
    cache_value owner = {value, sizeof value};
    return driver->add(store, &call, key, owner, expires, now) == CACHE_OK &&
           driver->delete_if(store, &call, key, owner) == CACHE_OK;
}

static bool bare_get(const cache_key *key)
{
    static uint8_t out[sizeof value];
    sqlite3_bind_blob(get_sql, 1, key, sizeof *key, SQLITE_STATIC);
    sqlite3_bind_int64(get_sql, 2, now);
    bool found = sqlite3_step(get_sql) == SQLITE_ROW;
    if (found)
        copy(out, sqlite3_column_blob(get_sql, 0), (size_t)sqlite3_column_bytes(get_sql, 0));
    sqlite3_reset(get_sql);
    return found;
}

static bool bare_write(sqlite3_stmt *sql, const cache_key *key)
{
    sqlite3_bind_blob(sql, 1, key, sizeof *key, SQLITE_STATIC);
    sqlite3_bind_blob(sql, 2, value, sizeof value, SQLITE_STATIC);
    bool changed = sqlite3_step(sql) == SQLITE_DONE && sqlite3_changes(db) == 1;
    sqlite3_reset(sql);
    return changed;
}

static bool bare_set(const cache_key *key)
{
    sqlite3_bind_int64(set_sql, 3, expires);
    return bare_write(set_sql, key);
}

static bool bare_lock(const cache_key *key)
{
    sqlite3_bind_int64(add_sql, 3, expires);
    sqlite3_bind_int64(add_sql, 4, now);
    return bare_write(add_sql, key) && bare_write(delete_if_sql, key);
}

static sqlite3_stmt *prepare(const char *sql)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v3(db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) != SQLITE_OK)
        g_error("%s", sqlite3_errmsg(db));
    return statement;
}

#define UPSERT \
    "INSERT INTO cache VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET value = ?2, expires_at = ?3"

static void open_both(const syncing *mode)
{
    if (driver->open(&call, &(cache_config){mode->target, "cache", ".", NULL}, &store) != CACHE_OK)
        g_error("%s", call.error);
    sqlite3_open_v2("bare.db", &db,
                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_exec(db, mode->pragma, NULL, NULL, NULL);
    sqlite3_exec(
        db,
        "PRAGMA journal_mode = WAL; PRAGMA secure_delete = FAST; CREATE TABLE IF NOT EXISTS cache"
        " (key_hash BLOB NOT NULL PRIMARY KEY, value BLOB NOT NULL, expires_at INTEGER NOT NULL)",
        NULL, NULL, NULL);
    get_sql = prepare("SELECT value FROM cache WHERE key_hash = ?1 AND expires_at > ?2");
    set_sql = prepare(UPSERT);
    add_sql = prepare(UPSERT " WHERE expires_at <= ?4");
    delete_if_sql = prepare("DELETE FROM cache WHERE key_hash = ?1 AND value = ?2");
}

static void close_both(void)
{
    driver->close(store);
    for (sqlite3_stmt *statement; (statement = sqlite3_next_stmt(db, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(db);
}

typedef struct job {
    const char *name;
    const syncing *mode;
    bool (*store)(const cache_key *), (*bare)(const cache_key *);
    bool on_absent_keys, succeeds;
} job;

static double calls_a_second(const job *j, bool (*run)(const cache_key *), uint64_t round)
{
    uint64_t calls = j->mode->calls;
    gint64 start = g_get_monotonic_time();
    for (uint64_t i = 0; i < calls; i++) {
        cache_key key = key_of((round * calls + i) * 7919 % ROWS + (j->on_absent_keys ? ROWS : 0));
        if (run(&key) != j->succeeds)
            g_error("%s gave the wrong answer", j->name);
    }
    return (double)calls * 1e6 / (double)(g_get_monotonic_time() - start);
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double figures[ROUNDS])
{
    qsort(figures, ROUNDS, sizeof *figures, by_size);
    return figures[ROUNDS / 2];
}

static void compare(const job *j)
{
    double ours[ROUNDS], bare[ROUNDS], shares[ROUNDS];
    open_both(j->mode);
    for (int round = 0; round < ROUNDS; round++) {
        value[0]++; /* SQLite skips a write that changes nothing */
        ours[round] = calls_a_second(j, j->store, round);
        bare[round] = calls_a_second(j, j->bare, round);
        shares[round] = 100 * ours[round] / bare[round];
    }
    close_both();
    printf("| %s, %s | %.0f | %.0f | %.0f%% | at least 90%% |\n", j->name, j->mode->name,
           median(ours), median(bare), median(shares));
}

int main(void)
{
    static const job jobs[] = {
        {"hit", &unsynced, store_get, bare_get, false, true},
        {"miss", &unsynced, store_get, bare_get, true, false},
        {"set", &unsynced, store_set, bare_set, false, true},
        {"lock and release", &unsynced, store_lock, bare_lock, true, true},
        {"set", &synced, store_set, bare_set, false, true},
        {"lock and release", &synced, store_lock, bare_lock, true, true},
    };
    g_autofree char *dir = g_dir_make_tmp("cachetest-bench-XXXXXX", NULL);
    if (!dir || g_chdir(dir) != 0)
        g_error("cannot make a temporary folder");
    open_both(&unsynced);
    for (uint64_t i = 0; i < ROWS; i++) {
        cache_key key = key_of(i);
        if (!store_set(&key) || !bare_set(&key))
            g_error("cannot fill the tables");
    }
    close_both();
    puts("| SQLite store | calls/s | bare statements | share | target |\n|---|--:|--:|--:|---|");
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        compare(&jobs[i]);
    g_remove("store.db");
    g_remove("bare.db");
    return g_rmdir(dir) != 0;
}
