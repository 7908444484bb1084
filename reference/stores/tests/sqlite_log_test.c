/* The SQLite store's write-ahead log stays short, whoever else has the file open. */
#include "sqlite_fixture.h"

#define UNSYNCED "file:app.db?sync=off"

enum {
    MIB = 1 << 20,
    PROCESSES = 4
};

static int64_t log_mib(void)
{
    struct stat log;
    return stat("app.db-wal", &log) == 0 ? log.st_size / MIB : 0;
}

/* Each has another size than the last, since SQLite skips the pages that do not change. */
static cache_result set_large(int key, size_t size)
{
    static size_t turn;
    return set(&h, key, size - ++turn, T + 1);
}

static void start_reading(void)
{
    other_runs("BEGIN");
    other_runs("SELECT count(*) FROM cache");
}

/* Writes 40 MiB. Returns the most MiB that it saw in the log, or 255 for that many or an error. */
static int write_and_watch(void)
{
    int64_t longest = 0;
    if (open_with(UNSYNCED, "cache") != CACHE_OK)
        return 255;
    for (int i = 0; i < 640; i++) {
        if (set_large(i % 100, 64 << 10) != CACHE_OK)
            return 255;
        if (log_mib() > longest)
            longest = log_mib();
    }
    return longest < 255 ? (int)longest : 255;
}

/* Two readers take turns, so that at every moment one of them is in a transaction. */
static void read_in_relays_until_children_exit(void)
{
    sqlite3 *readers[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(sqlite3_open("app.db", &readers[i]), SQLITE_OK);
    siginfo_t exited = {0};
    for (int i = 0; waitid(P_ALL, 0, &exited, WEXITED | WNOHANG | WNOWAIT) == 0 && !exited.si_pid;
         i = !i) {
        sqlite3_exec(readers[i], "BEGIN; SELECT 1 FROM cache LIMIT 1", NULL, NULL, NULL);
        sqlite3_exec(readers[!i], "COMMIT", NULL, NULL, NULL);
        usleep(1000);
    }
    for (int i = 0; i < 2; i++)
        sqlite3_close(readers[i]);
}

TEST(the_log_stays_short_under_many_writers_and_readers)
{
    for (int i = 0; i < PROCESSES; i++) {
        pid_t pid = fork();
        assert_int_not_equal(pid, -1);
        if (pid == 0)
            _exit(write_and_watch());
    }
    read_in_relays_until_children_exit();
    int statuses[PROCESSES];
    for (int i = 0; i < PROCESSES; i++)
        assert_int_not_equal(wait(&statuses[i]), -1);
    for (int i = 0; i < PROCESSES; i++) {
        assert_true(WIFEXITED(statuses[i]));
        /* Of the 160 MiB written. A stall of the machine may add some steps to the 24. */
        assert_in_range(WEXITSTATUS(statuses[i]), 1, 96);
    }
}

TEST(writes_go_on_behind_a_long_reader_and_the_log_shrinks_when_it_leaves)
{
    open_with(UNSYNCED, "cache");
    start_reading();
    h.call.timeout_ms = 20;
    while (log_mib() < 40)
        assert_int_equal(set_large(0, MIB), CACHE_OK);
    other_runs("COMMIT");
    for (int i = 0; i < 2; i++)
        assert_int_equal(set_large(0, MIB), CACHE_OK);
    assert_in_range(log_mib(), 0, 24);
}

TEST(a_reader_that_never_leaves_stops_writes_before_the_disk_fills)
{
    open_with(UNSYNCED, "cache");
    start_reading();
    cache_result result = CACHE_OK;
    for (int i = 0; i < 20 && result == CACHE_OK; i++) {
        open_with(UNSYNCED, "cache"); /* a short program must look before its only write */
        h.call.timeout_ms = 20;
        result = set_large(0, 16 * MIB);
    }
    assert_error_says(result, "the log is full");
    assert_in_range(log_mib(), 256, 256 + 33);
    assert_int_equal(get(&h, 0, T), CACHE_OK);

    other_runs("COMMIT");
    assert_int_equal(add(&h, 1, T + 1, T), CACHE_OK);
    assert_int_equal(log_mib(), 0);
}

static void prune_a_quarter_of_32_mb(void)
{
    open_with(UNSYNCED, "cache");
    other_runs("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 32000)"
               " INSERT INTO cache SELECT randomblob(32), zeroblob(950), 1 + (i % 4 > 0) FROM n");
    close_all();
    open_with(UNSYNCED, "cache");
    assert_int_equal(h.driver->prune(h.store, &h.call, 1), CACHE_OK);
    assert_int_equal(other_runs("SELECT count(*) FROM cache"), 24000);
}

TEST(a_large_prune_leaves_no_long_log_behind)
{
    prune_a_quarter_of_32_mb();
    assert_in_range(log_mib(), 0, 24);
}

TEST(one_that_cannot_go_in_steps_empties_it)
{
    other_runs("CREATE TABLE cache (key_hash PRIMARY KEY, value, expires_at) WITHOUT ROWID");
    prune_a_quarter_of_32_mb();
    assert_int_equal(log_mib(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(the_log_stays_short_under_many_writers_and_readers),
        WITH_STORE(writes_go_on_behind_a_long_reader_and_the_log_shrinks_when_it_leaves),
        WITH_STORE(a_reader_that_never_leaves_stops_writes_before_the_disk_fills),
        WITH_STORE(a_large_prune_leaves_no_long_log_behind),
        WITH_STORE(one_that_cannot_go_in_steps_empties_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
