/* The parts of harness/dev on which a green run rests. */
#include "shell.h"

#define SHAREDS "set -euo pipefail; source \"$SOURCE/harness/scripts/stages.sh\"; "

TEST(a_shared_that_passes_keeps_quiet)
{
    const char *said = expect_exit(0, SHAREDS "stage first echo chatter; summarize")->err;
    assert_contains(said, "ok     first ");
    assert_lacks(said, "chatter");
}

TEST(a_failure_in_the_background_shows_its_output_and_fails_the_run)
{
    const char *said = expect_exit(1, SHAREDS "in_spare_time stage first sh -c 'echo why; exit 3';"
                                              "stage second true; wait $!; summarize")
                           ->err;
    assert_contains(said, "why\nFAILED first ");
    assert_contains(said, "ok     second ");
}

TEST(a_background_shared_hears_an_interrupt)
{
    /* A signal that was ignored when a shell started cannot be trapped in it. */
    write_file("script",
               SHAREDS "in_spare_time sh -c 'trap \"echo heard\" INT; kill -INT $$'; wait");
    assert_string_equal(expect_exit(0, "env --default-signal=INT bash script")->out, "heard\n");
}

TEST(the_linters_are_given_every_kind_of_source)
{
    const char *scripts = expect_exit(0, "\"$SOURCE/harness/scripts/sources\" shell")->out;
    assert_contains(scripts, ".ci/run\n");
    assert_contains(scripts, "harness/selftest/bench/servers/run\n");
    const char *sources = expect_exit(0, "\"$SOURCE/harness/scripts/sources\" c")->out;
    assert_contains(sources, "harness/selftest/tests/dev_test.c\n");
    assert_contains(sources, "cachetest/include/cachetest/store.h\n");
    assert_contains(sources, ".cpp\n");
}

TEST(bad_usage_is_refused_before_anything_is_installed)
{
    assert_contains(expect_exit(2, "\"$SOURCE/harness/dev\" tset")->err, "usage: ");
    assert_contains(expect_exit(2, "\"$SOURCE/harness/dev\" server oracle")->err, "takes postgres");
    assert_contains(expect_exit(2, "\"$SOURCE/harness/dev\" bench ..")->err, "no such benchmark");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_shared_that_passes_keeps_quiet),
        SHELL_TEST(a_failure_in_the_background_shows_its_output_and_fails_the_run),
        SHELL_TEST(a_background_shared_hears_an_interrupt),
        SHELL_TEST(the_linters_are_given_every_kind_of_source),
        SHELL_TEST(bad_usage_is_refused_before_anything_is_installed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
