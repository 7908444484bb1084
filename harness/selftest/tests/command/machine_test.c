/* The machine's trouble is not the store's, and the store's is not the machine's. */
#include "running.h"

#define LIMITED(limit, name)                                       \
    "CACHETEST_SPECIMEN=" name " prlimit " limit " cachetest run " \
    "\"$BUILD/zoo/zoo.so\" --seed 7 --depth quick "

TEST(too_few_descriptors_are_no_broken_promise)
{
    const char *out =
        expect_exit(3, LIMITED("--nofile=20", "lawful/sqlite") "--only shared/handles-one-winner")
            ->out;
    assert_contains(out, "the limit on open files is too low");
}

TEST(too_little_memory_is_no_skip_and_no_crash)
{
    expect_exit(3,
                LIMITED("--as=300000000", "race/add-mutex") "--only add/present "
                                                            "--only atomic/stress --format json");
    assert_string_equal(text_at(reported_case("atomic/stress"), "status"), "undecided");
}

TEST(many_workers_leave_the_command_room_to_shrink)
{
    expect_exit(1, LIMITED("--as=500000000", "add/loser-renews") "--only add --jobs 8");
    assert_no_scratch_is_left();
}

TEST(a_limit_on_file_size_is_told)
{
    assert_contains(expect_exit(2, LIMITED("--fsize=100000", "lawful/files"))->err, "too large");
}

TEST(a_full_disk_is_no_broken_promise)
{
#define ON_A_SMALL_DISK "unshare -Urm sh -c 'mount -t tmpfs -o size=256k none tmp && "
    if (shell(ON_A_SMALL_DISK "true'")->status != 0)
        skip();
    assert_contains(
        expect_exit(3, ON_A_SMALL_DISK ZOO("lawful/files") "--only value/largest'")->out,
        "nearly full");
}

TEST(a_used_up_quota_is_no_broken_promise)
{
    assert_contains(expect_exit(3, RUN_WITH("is-over-quota") "--only delete")->out,
                    "a disk quota is used up");
}

TEST(a_kill_is_the_stores_unless_the_kernel_counts_one_for_memory)
{
#define WITH_OUR_COUNT "unshare -Urm sh -c 'mount --bind vmstat /proc/vmstat && "
    write_file("vmstat", "pgfault 1\noom_kill 3\n");
    if (shell(WITH_OUR_COUNT "true'")->status != 0)
        skip();
    expect_exit(1, WITH_OUR_COUNT RUN_WITH("is-killed") "--only delete'");
    assert_contains(
        expect_exit(3, WITH_OUR_COUNT RUN_WITH("is-killed-for-memory") "--only delete'")->out,
        "for lack of memory");
}

TEST(a_leak_is_still_the_stores_under_a_limit)
{
    expect_exit(
        1, LIMITED("--nofile=64", "leak/descriptor-on-a-failed-write") "--only tidy/failing-calls");
}

TEST(a_wrong_answer_is_still_the_stores_under_a_limit)
{
    expect_exit(1, LIMITED("--nofile=16", "add/loser-renews") "--only add");
}

TEST(a_server_that_dies_is_no_broken_promise)
{
    static const char *const commands[] = {"run --only add --only delete",
                                           "run --only delete --fail-fast", "fuzz --seconds 60",
                                           "replay deletes.replay"};
    write_file("deletes.replay", "cachetest replay 2\ndelete k1\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(GStrv) words = g_strsplit(commands[i], " ", 2);
        assert_contains(expect_exit(3,
                                    "rm -f gone; HABIT=loses-its-server cachetest %s " AWKWARD
                                    " --target $PWD/gone --seed 7 %s 2>&1",
                                    words[0], words[1])
                            ->out,
                        "server has gone away");
    }
}

TEST(an_error_while_the_server_lives_is_the_stores)
{
    expect_exit(1, "OTHER_HABIT=quotes-its-target " RUN_WITH(
                       "has-a-server") "--target $PWD/gone --only delete");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(too_few_descriptors_are_no_broken_promise),
        SHELL_TEST(too_little_memory_is_no_skip_and_no_crash),
        SHELL_TEST(many_workers_leave_the_command_room_to_shrink),
        SHELL_TEST(a_limit_on_file_size_is_told),
        SHELL_TEST(a_full_disk_is_no_broken_promise),
        SHELL_TEST(a_used_up_quota_is_no_broken_promise),
        SHELL_TEST(a_kill_is_the_stores_unless_the_kernel_counts_one_for_memory),
        SHELL_TEST(a_leak_is_still_the_stores_under_a_limit),
        SHELL_TEST(a_wrong_answer_is_still_the_stores_under_a_limit),
        SHELL_TEST(a_server_that_dies_is_no_broken_promise),
        SHELL_TEST(an_error_while_the_server_lives_is_the_stores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
