/* The parts of harness/dev on which a green run rests. */
#include "shell.h"

#define STAGES "set -euo pipefail; source \"$SOURCE/harness/scripts/stages.sh\"; "

TEST(a_stage_that_passes_keeps_quiet)
{
    const char *said = expect_exit(0, STAGES "stage first echo chatter; summarize")->err;
    assert_contains(said, "ok     first ");
    assert_lacks(said, "chatter");
}

TEST(a_failure_in_the_background_shows_its_output_and_fails_the_run)
{
    const char *said = expect_exit(1, STAGES "in_spare_time stage first sh -c 'echo why; exit 3';"
                                             "stage second true; wait $!; summarize")
                           ->err;
    assert_contains(said, "why\nFAILED first ");
    assert_contains(said, "ok     second ");
}

TEST(a_background_stage_hears_an_interrupt)
{
    /* A signal that was ignored when a shell started cannot be trapped in it. */
    write_file("script",
               STAGES "in_spare_time sh -c 'trap \"echo heard\" INT; kill -INT $$'; wait");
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

#define LAYERS "\"$SOURCE/harness/scripts/layers\" ."

static void copy_the_layers(void)
{
    expect_exit(0, "tar -C \"$SOURCE\" -c cachetest/src fuzz/src harness/src | tar -x");
    assert_string_equal(expect_exit(0, LAYERS)->out, "");
}

TEST(an_include_of_a_later_layer_is_named)
{
    static const char *const backward[][2] = {
        {"cachetest/src/base/stray.c", "#include \"suite/suite.h\"\n"},
        {"fuzz/src/generate/stray.h", "# include <target/target.h>\n"},
        {"harness/src/report/stray.c", "#include \"../command/commands.h\"\n"},
    };
    copy_the_layers();
    for (size_t i = 0; i < G_N_ELEMENTS(backward); i++) {
        write_file(backward[i][0], backward[i][1]);
        assert_contains(expect_exit(1, LAYERS)->out, backward[i][0]);
    }
}

TEST(a_new_folder_needs_a_place_in_the_layers)
{
    copy_the_layers();
    assert_contains(expect_exit(1, "mkdir harness/src/misc && " LAYERS)->out, "misc/ has no place");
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
        SHELL_TEST(a_stage_that_passes_keeps_quiet),
        SHELL_TEST(a_failure_in_the_background_shows_its_output_and_fails_the_run),
        SHELL_TEST(a_background_stage_hears_an_interrupt),
        SHELL_TEST(the_linters_are_given_every_kind_of_source),
        SHELL_TEST(an_include_of_a_later_layer_is_named),
        SHELL_TEST(a_new_folder_needs_a_place_in_the_layers),
        SHELL_TEST(bad_usage_is_refused_before_anything_is_installed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
