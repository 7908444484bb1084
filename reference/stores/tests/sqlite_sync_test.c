/* What the SQLite store has put on the disk by the time that a call returns. */
#include "sqlite_fixture.h"

#include <sys/syscall.h>

enum {
    MAX_DESCRIPTORS = 1024
};

static bool unsynced[MAX_DESCRIPTORS]; /* a power cut would lose a write to this file */
static int syncs;
static bool folder_knows_the_log;

static bool ends_with(int fd, const char *suffix)
{
    char link[32], path[256] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t extra = readlink(link, path, sizeof path - 1) - (ssize_t)strlen(suffix);
    return extra >= 0 && strcmp(path + extra, suffix) == 0;
}

static ssize_t note_write(int fd, const void *data, size_t size, off_t offset)
{
    assert_in_range(fd, 0, MAX_DESCRIPTORS - 1);
    unsynced[fd] = !ends_with(fd, "-shm"); /* that one is rebuilt from the log */
    return pwrite(fd, data, size, offset);
}

/* These two stand in for the C library's, which SQLite gives no way to replace. */
__attribute__((visibility("default"))) int fsync(int fd)
{
    syncs++;
    unsynced[fd % MAX_DESCRIPTORS] = false;
    if (ends_with(fd, dir))
        folder_knows_the_log = access("cache.db-wal", F_OK) == 0;
    return (int)syscall(SYS_fsync, fd);
}

__attribute__((visibility("default"))) int fdatasync(int fildes)
{
    return fsync(fildes);
}

static void open_and_watch(const char *target)
{
    close_all();
    remove_files();
    memset(unsynced, 0, sizeof unsynced);
    syncs = 0;
    folder_knows_the_log = false;
    replace_pwrite((sqlite3_syscall_ptr)note_write);
    assert_int_equal(open_with(target, "cache"), CACHE_OK);
}

static void assert_on_disk(cache_result result)
{
    assert_int_equal(result, CACHE_OK);
    assert_null(memchr(unsynced, true, sizeof unsynced));
    assert_true(folder_knows_the_log);
}

static void assert_each_write_is_synced(const char *target)
{
    cache_key lock = key_of(2);
    open_and_watch(target);
    assert_on_disk(set(&h, 1, 100, T));
    assert_on_disk(add(&h, 2, T + 1, T));
    assert_on_disk(h.driver->delete_if(h.store, &h.call, &lock, zeros(1)));
    assert_on_disk(delete_key(&h, 1));

    folder_knows_the_log = false; /* closing deletes the log, and opening makes another */
    open_with(target, "cache");
    assert_on_disk(add(&h, 2, T + 1, T));
}

TEST(a_write_to_a_named_file_would_survive_a_power_cut)
{
    assert_each_write_is_synced("cache.db");
}

TEST(and_so_would_one_to_the_default_file)
{
    assert_each_write_is_synced(NULL);
}

TEST(the_default_file_can_opt_out_of_every_sync)
{
    open_and_watch("file:?sync=off");
    assert_int_equal(set(&h, 1, 1, T + 1), CACHE_OK);
    close_all();
    assert_int_equal(syncs, 0);
    open_with(NULL, "cache");
    assert_int_equal(get(&h, 1, T), CACHE_OK);
    close_all();
    assert_int_equal(h.driver->drop(&h.call, &(cache_config){"file:?sync=off", "cache", dir, NULL}),
                     CACHE_OK);
    assert_int_equal(remove_files(), 0);
}

TEST(a_named_file_that_opts_out_syncs_only_to_stay_sound)
{
    open_and_watch("file:app.db?sync=off");
    syncs = 0;
    for (int i = 0; i < 20; i++)
        assert_int_equal(set(&h, i, 1, T), CACHE_OK);
    assert_int_equal(syncs, 0);
    close_all();
    assert_int_not_equal(syncs, 0);
    assert_int_equal(other_runs("SELECT count(*) FROM cache"), 20);
}

TEST(a_path_that_looks_like_the_option_is_still_a_path)
{
    const char *paths[] = {"sync=off", "app.db?sync=off"};
    for (int i = 0; i < 2; i++) {
        assert_int_equal(open_with(paths[i], "cache"), CACHE_OK);
        assert_int_equal(access(paths[i], F_OK), 0);
    }
}

TEST(a_mistyped_option_is_refused)
{
    assert_error_says(open_with("file:app.db?sync=of", "cache"), "sync=off");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(a_write_to_a_named_file_would_survive_a_power_cut),
        WITH_STORE(and_so_would_one_to_the_default_file),
        WITH_STORE(the_default_file_can_opt_out_of_every_sync),
        WITH_STORE(a_named_file_that_opts_out_syncs_only_to_stay_sound),
        WITH_STORE(a_path_that_looks_like_the_option_is_still_a_path),
        WITH_STORE(a_mistyped_option_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
