/* Whatever a store does to its process, the run goes on and leaves nothing behind. */
#include "running.h"

#include <signal.h>

#define WATCHED "mkdir spaces; export SPACES=$PWD/spaces STARTED=$PWD/started; "
#define TWO_CASES "--only add/after-delete --only set/replaces-value --jobs 1 --format json "

static void assert_nothing_is_left(void)
{
    assert_no_scratch_is_left();
    assert_string_equal(expect_exit(0, "ls -A spaces")->out, "");
    expect_exit(0, "touch started; for id in $(cat started); do test ! -e /proc/$id || exit; done");
}

static void assert_delete_is_blamed(const char *what)
{
    assert_string_equal(text_at(reported_case("add/after-delete"), "message"), what);
    assert_string_equal(text_at(reported_case("set/replaces-value"), "status"), "pass");
}

TEST(a_crash_names_its_call)
{
    expect_exit(1, WATCHED RUN_WITH("crashes") TWO_CASES);
    assert_delete_is_blamed("delete k1: crashed with SIGSEGV");
    assert_contains(text_at(reported_case("add/after-delete"), "details"),
                    "| about to fall \\x1b[2J over");
    assert_nothing_is_left();
}

TEST(so_does_an_exit)
{
    expect_exit(1, WATCHED RUN_WITH("exits") TWO_CASES);
    assert_delete_is_blamed("delete k1: called exit(0)");
    assert_nothing_is_left();
}

TEST(so_does_a_hang)
{
    expect_exit(1, WATCHED RUN_WITH("hangs") TWO_CASES "--timeout 3");
    assert_delete_is_blamed("delete k1: hung: no answer in 3 s");
    expect_exit(0, "test -s started");
    assert_nothing_is_left();
}

TEST(an_interruption_leaves_nothing_behind)
{
    static const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        expect_exit(128 + signals[i],
                    "rm -rf spaces started; %s --only delete --output report & "
                    "until test -s started; do sleep 0.05; done; "
                    "test -n \"$(ls spaces)\" || exit; kill -%d $!; wait $!",
                    WATCHED RUN_WITH("hangs"), signals[i]);
        assert_nothing_is_left();
        expect_exit(0, "test ! -e report");
    }
}

TEST(libfaketime_leaves_no_files_behind_a_crash)
{
    expect_exit(1, WATCHED RUN_WITH("hangs") "--only clock/machine-steps-back --timeout 2");
    expect_exit(
        0,
        "test -s started && for id in $(cat started); do "
        "test ! -e /dev/shm/faketime_shm_$id -a ! -e /dev/shm/sem.faketime_sem_$id || exit; done");
}

TEST(a_shells_own_children_are_spared)
{
    expect_exit(
        0, "sh -c 'sleep 60 >/dev/null 2>&1 & echo $! >id; exec cachetest run memory --only set'; "
           "kill $(cat id)");
}

TEST(memcheck_errors_fail_a_case)
{
    expect_exit(0, RUN_WITH("reads-freed-memory") "--only add/after-delete");
    const char *out =
        expect_exit(1, RUN_WITH("reads-freed-memory") "--only add/after-delete --valgrind")->out;
    assert_contains(out, "made an error that memcheck reports: Invalid read of size 1");
    assert_contains(out, "is 0 bytes inside a block of size 8 free'd");
    assert_contains(expect_exit(1, RUN_WITH("leaks") "--only tidy/delete --valgrind")->out,
                    "definitely lost");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_crash_names_its_call),
        SHELL_TEST(so_does_an_exit),
        SHELL_TEST(so_does_a_hang),
        SHELL_TEST(an_interruption_leaves_nothing_behind),
        SHELL_TEST(libfaketime_leaves_no_files_behind_a_crash),
        SHELL_TEST(a_shells_own_children_are_spared),
        SHELL_TEST(memcheck_errors_fail_a_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
