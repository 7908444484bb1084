/* What the SQLite store does beyond the contract, which the kit checks. */
#include "sqlite_fixture.h"

#include <errno.h>
#include <pthread.h>

TEST(it_shares_a_table_that_another_program_made)
{
    other_runs("CREATE TABLE cache (key_hash BLOB PRIMARY KEY, value BLOB, expires_at INTEGER)");
    other_runs("INSERT INTO cache VALUES (zeroblob(32), x'010203', 4000000000001)");
    assert_int_equal(open_with("app.db", "cache"), CACHE_OK);
    assert_int_equal(get(&h, 0, T), CACHE_OK);
    assert_int_equal(h.size_read, 3);
    assert_int_equal(add(&h, 0, T + 5, T), CACHE_NO);
    assert_int_equal(add(&h, 0, T + 5, T + 1), CACHE_OK);
    assert_int_equal(other_runs("SELECT expires_at FROM cache WHERE value = x'00'"), T + 5);
}

TEST(another_program_can_use_the_table_that_it_makes)
{
    open_with("app.db", "cache");
    set(&h, 0, 0, T);
    assert_int_equal(other_runs("SELECT expires_at FROM cache WHERE key_hash = zeroblob(32)"
                                " AND typeof(value) = 'blob'"),
                     T);
    assert_int_equal(other_runs("SELECT journal_mode = 'wal' FROM pragma_journal_mode"), 1);
}

TEST(a_table_of_version_0_1_0_takes_the_later_methods_as_it_is)
{
    other_runs("CREATE TABLE cache (key_hash BLOB NOT NULL PRIMARY KEY, value BLOB NOT NULL,"
               " expires_at INTEGER NOT NULL)");
    other_runs("INSERT INTO cache VALUES (zeroblob(32), x'00', 4000000000001)");
    int64_t schema = other_runs("PRAGMA schema_version");
    assert_int_equal(open_with("app.db", "cache"), CACHE_OK);
    cache_key key = key_of(0);
    assert_int_equal(h.driver->extend(h.store, &h.call, &key, zeros(1), CACHE_NEVER, T), CACHE_OK);
    assert_int_equal(increment(&h, 1, -7), CACHE_OK);

    assert_int_equal(other_runs("SELECT expires_at FROM cache WHERE value = x'00'"), INT64_MAX);
    assert_int_equal(other_runs("SELECT expires_at FROM cache WHERE value = -7"), T + 1);
    assert_int_equal(other_runs("PRAGMA schema_version"), schema);
}

TEST(a_misused_counter_is_left_alone)
{
    open_with("file:?sync=off", "cache");
    assert_a_misused_counter_is_left_alone(&h);
}

TEST(a_space_may_be_named_like_a_keyword)
{
    assert_int_equal(open_with(NULL, "order"), CACHE_OK);
    assert_int_equal(set(&h, 1, 1, T), CACHE_OK);
}

TEST(a_bad_target_is_refused_with_the_cause)
{
    assert_error_says(open_with("no/such.db", "cache"), "No such file or directory (no/such.db)");
    assert_error_says(open_with(dir, "cache"), "Is a directory");
    assert_error_says(open_with(":memory:", "cache"), "must be a file");
    assert_error_says(h.driver->open(&h.call, &(cache_config){.space = "cache"}, &h.store),
                      "must name a database file");

    FILE *notes = fopen("notes.txt", "w");
    fprintf(notes, "%1000s", "not a database");
    fclose(notes);
    assert_error_says(open_with("notes.txt", "cache"), "not a database (notes.txt)");

    other_runs("CREATE TABLE cache (name, data)");
    assert_error_says(open_with("app.db", "cache"), "no such column: key_hash");
}

TEST(drop_removes_its_own_space_and_nothing_else)
{
    open_with(NULL, "scratch");
    close_all();
    assert_int_equal(h.driver->drop(&h.call, &(cache_config){NULL, "scratch", dir, NULL}),
                     CACHE_OK);
    assert_int_equal(remove_files(), 0);

    open_with("app.db", "first");
    open_with("app.db", "second");
    assert_int_equal(h.driver->drop(&h.call, &(cache_config){"app.db", "first", dir, NULL}),
                     CACHE_OK);
    assert_int_equal(other_runs("SELECT group_concat(name) = 'second' FROM sqlite_schema"
                                " WHERE type = 'table'"),
                     1);
}

TEST(a_write_that_is_locked_out_ends_at_its_timeout_and_reads_go_on)
{
    open_with("app.db", "cache");
    set(&h, 1, 1, T + 1);
    other_runs("BEGIN IMMEDIATE");
    h.call.timeout_ms = 20;
    assert_error_says(add(&h, 2, T + 1, T), "locked");
    assert_int_equal(get(&h, 1, T), CACHE_OK);
    other_runs("COMMIT");
    assert_int_equal(add(&h, 2, T + 1, T), CACHE_OK);
}

TEST(after_a_failure_it_finds_its_file_again_from_another_folder)
{
    open_with("app.db", "cache");
    set(&h, 1, 1, T + 1);
    other_runs("ALTER TABLE cache RENAME TO away");
    assert_int_equal(mkdir("elsewhere", 0700) | chdir("elsewhere"), 0);
    assert_error_says(get(&h, 1, T), "no such table");
    other_runs("ALTER TABLE away RENAME TO cache");
    assert_int_equal(get(&h, 1, T), CACHE_OK);
    assert_int_equal(chdir("..") | rmdir("elsewhere"), 0);
}

TEST(it_recovers_from_a_clock_that_jumped_ahead)
{
    open_with(NULL, "cache");
    assert_recovers_from_a_jump(&h, 20);
}

/* A disk with a quota of bytes */

static _Atomic int64_t free_bytes;

static ssize_t write_within_quota(int fd, const void *data, size_t size, off_t offset)
{
    struct stat file;
    fstat(fd, &file);
    off_t limit = file.st_size + (free_bytes > 0 ? free_bytes : 0);
    if (offset + (off_t)size > limit)
        size = limit > offset ? (size_t)(limit - offset) : 0;
    if (size == 0) {
        errno = ENOSPC;
        return -1;
    }
    if (offset + (off_t)size > file.st_size)
        free_bytes -= offset + (off_t)size - file.st_size;
    return pwrite(fd, data, size, offset);
}

static void limit_disk(int64_t bytes)
{
    free_bytes = bytes;
    replace_pwrite(bytes < 0 ? NULL : (sqlite3_syscall_ptr)write_within_quota);
}

TEST(a_full_disk_is_an_error_that_loses_nothing_and_passes)
{
    open_with("app.db", "cache");
    limit_disk(300000);
    int kept = 0;
    while (kept < 1000 && set(&h, kept, 5000, T + 1) == CACHE_OK)
        kept++;
    assert_in_range(kept, 5, 60);
    assert_error_says(set(&h, kept, 100000, T + 1), "disk is full");
    assert_error_says(set(&h, 0, 100000, T + 1), "disk is full");
    for (int i = 0; i < kept; i++) {
        assert_int_equal(get(&h, i, T), CACHE_OK);
        assert_int_equal(h.size_read, 5000);
    }

    limit_disk(-1);
    assert_int_equal(add(&h, kept, T + 1, T), CACHE_OK);
    close_all();
    assert_int_equal(other_runs("SELECT count(*) FROM cache"), kept + 1);
    assert_int_equal(other_runs("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
}

TEST(on_a_full_disk_it_can_still_delete)
{
    open_with("app.db", "cache");
    for (int i = 0; i < 50; i++)
        set(&h, i, 10, T);
    open_with("app.db", "cache");
    limit_disk(100000);
    for (int i = 0; i < 50; i++)
        assert_int_equal(delete_key(&h, i), CACHE_OK);
    assert_int_equal(free_bytes, 0);
    assert_int_equal(other_runs("SELECT count(*) FROM cache"), 0);
}

TEST(and_prune_far_more_than_the_room_that_is_left)
{
    open_with("app.db", "cache");
    set(&h, 0, 2 << 20, T);
    for (int i = 1; i <= 500; i++)
        set(&h, i, 1500, i % 2 ? T : T + 1);
    open_with("app.db", "cache");
    limit_disk(400000);
    assert_int_equal(h.driver->prune(h.store, &h.call, T), CACHE_OK);
    assert_int_equal(free_bytes, 0);
    assert_int_equal(other_runs("SELECT count(*) FROM cache"), 250);
    assert_int_equal(set(&h, 0, 100000, T + 1), CACHE_OK);
}

/* Every tenth row is live. The gaps between their rowids grow. */
static void fill_with(const char *rows)
{
    open_with("file:app.db?sync=off", "cache");
    char *sql = sqlite3_mprintf(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %s)"
        " REPLACE INTO cache (rowid, key_hash, value, expires_at)"
        " SELECT i * i - 50, randomblob(32), x'', 1 + (i %% 10 = 0) FROM n",
        rows);
    other_runs(sql);
    sqlite3_free(sql);
}

TEST(a_prune_or_a_clear_in_steps_leaves_no_row_out)
{
    fill_with("20000");
    assert_int_equal(h.driver->prune(h.store, &h.call, 1), CACHE_OK);
    assert_int_equal(other_runs("SELECT count(*) FROM cache"), 2000);
    assert_int_equal(other_runs("SELECT min(expires_at) FROM cache"), 2);
    fill_with("20000");
    assert_int_equal(h.driver->clear(h.store, &h.call), CACHE_OK);
    assert_int_equal(other_runs("SELECT count(*) FROM cache"), 0);
}

static ssize_t slow_pwrite(int file, const void *data, size_t size, off_t offset)
{
    usleep(50);
    return pwrite(file, data, size, offset);
}

TEST(a_prune_ends_at_its_timeout_and_what_it_freed_stays_freed)
{
    fill_with("40000");
    replace_pwrite((sqlite3_syscall_ptr)slow_pwrite);
    h.call.timeout_ms = 1;
    assert_error_says(h.driver->prune(h.store, &h.call, 1), "timed out");
    assert_in_range(other_runs("SELECT count(*) FROM cache"), 20000, 39999);
}

TEST(a_table_without_rowids_is_pruned_too)
{
    other_runs("CREATE TABLE cache (key_hash PRIMARY KEY, value, expires_at) WITHOUT ROWID");
    open_with("app.db", "cache");
    set(&h, 0, 1, T);
    set(&h, 1, 1, T + 1);
    assert_int_equal(h.driver->prune(h.store, &h.call, T), CACHE_OK);
    assert_string_equal(h.call.error, "");
    assert_int_equal(other_runs("SELECT count(*) FROM cache"), 1);
}

enum {
    WRITERS = 3,
    ROWS_EACH = 8
};

/* A thread with a handle and rows of its own. Each write has a new size, which identifies it. */
typedef struct writer {
    handle h;
    int first_key, writes, errors, wrong_answers;
    size_t kept[ROWS_EACH];
} writer;

static bool holds(writer *w, int row, size_t size)
{
    cache_result result = get(&w->h, w->first_key + row, T);
    return size ? result == CACHE_OK && w->h.size_read == size : result == CACHE_NO;
}

static void *write_and_read_back(void *argument)
{
    writer *w = argument;
    for (int i = 0; i < 40; i++) {
        int row = i % ROWS_EACH;
        size_t size = 300 * (size_t)++w->writes;
        cache_result result = set(&w->h, w->first_key + row, size, T + 1);
        if (result == CACHE_OK)
            w->kept[row] = size;
        w->errors += result != CACHE_OK;
        w->wrong_answers += result != CACHE_OK && !strstr(w->h.call.error, "disk is full");
        w->wrong_answers += !holds(w, row, w->kept[row]);
    }
    return NULL;
}

static int count_errors_in_a_round(writer writers[WRITERS])
{
    pthread_t threads[WRITERS];
    int errors = 0;
    for (int i = 0; i < WRITERS; i++) {
        writers[i].errors = 0;
        assert_int_equal(pthread_create(&threads[i], NULL, write_and_read_back, &writers[i]), 0);
    }
    for (int i = 0; i < WRITERS; i++) {
        pthread_join(threads[i], NULL);
        errors += writers[i].errors;
    }
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(writers[i].wrong_answers, 0);
    return errors;
}

TEST(the_disk_fills_under_several_handles_and_each_recovers)
{
    writer writers[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        assert_int_equal(open_with("app.db", "cache"), CACHE_OK);
        writers[i] = (writer){.h = h, .first_key = i * ROWS_EACH};
        h.store = NULL;
    }
    limit_disk(200000);
    assert_in_range(count_errors_in_a_round(writers), 1, WRITERS * 40 - 1);
    limit_disk(-1);
    assert_int_equal(count_errors_in_a_round(writers), 0);
    for (int i = 0; i < WRITERS; i++)
        h.driver->close(writers[i].h.store);
    assert_int_equal(other_runs("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(it_shares_a_table_that_another_program_made),
        WITH_STORE(another_program_can_use_the_table_that_it_makes),
        WITH_STORE(a_table_of_version_0_1_0_takes_the_later_methods_as_it_is),
        WITH_STORE(a_misused_counter_is_left_alone),
        WITH_STORE(a_space_may_be_named_like_a_keyword),
        WITH_STORE(a_bad_target_is_refused_with_the_cause),
        WITH_STORE(drop_removes_its_own_space_and_nothing_else),
        WITH_STORE(a_write_that_is_locked_out_ends_at_its_timeout_and_reads_go_on),
        WITH_STORE(after_a_failure_it_finds_its_file_again_from_another_folder),
        WITH_STORE(it_recovers_from_a_clock_that_jumped_ahead),
        WITH_STORE(a_full_disk_is_an_error_that_loses_nothing_and_passes),
        WITH_STORE(on_a_full_disk_it_can_still_delete),
        WITH_STORE(and_prune_far_more_than_the_room_that_is_left),
        WITH_STORE(a_prune_or_a_clear_in_steps_leaves_no_row_out),
        WITH_STORE(a_prune_ends_at_its_timeout_and_what_it_freed_stays_freed),
        WITH_STORE(a_table_without_rowids_is_pruned_too),
        WITH_STORE(the_disk_fills_under_several_handles_and_each_recovers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
