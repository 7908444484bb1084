/* A pass means that the kit looked. */
#include "running.h"

#define PASSING "cachetest run memory --only add/present "
#define FAILING RUN_WITH("deletes-nothing") "--only add/after-delete "
#define SET "{\"client\":1,\"op\":\"set\",\"key\":\"k\",\"value\":\"a\",\"expires\":9,\"start\":1,"

TEST(a_history_with_no_answer_is_not_judged)
{
    write_file("calls", SET "\"finish\":2,\"outcome\":\"no\"}\n");
    assert_contains(expect_exit(2, "cachetest check calls")->err, "\"end\" and \"result\"");
    write_file("calls", SET "\"end\":2,\"result\":\"error\"}\n");
    expect_exit(2, "cachetest check calls");
    write_file("calls", SET "\"finish\":1}\n" SET "\"end\":2,\"result\":\"ok\"}\n");
    assert_contains(expect_exit(0, "cachetest check calls")->out, "1 failed or never returned");
}

TEST(replay_goes_through_subfolders_once)
{
    expect_exit(0, "mkdir -p all/a/b all/empty && ln -s .. all/a/loop && "
                   "cp \"$SOURCE/fuzz/corpus/long-owner.replay\" all && "
                   "cp \"$SOURCE/fuzz/corpus/loser-renews.replay\" all/a/b");
    assert_contains(expect_exit(1, "CACHETEST_SPECIMEN=add/loser-renews "
                                   "cachetest replay \"$BUILD/zoo/zoo.so\" all")
                        ->out,
                    "1 passed, 1 failed");
    assert_contains(expect_exit(2, "cachetest replay memory all/empty")->err, "no .replay file");
}

TEST(a_known_failure_may_not_be_skipped)
{
#define SKIPPING PASSING "--only shared/killed-holder --known-failing known --format json"
    write_file("known", "shared/killed-holder\n");
    expect_exit(1, SKIPPING);
    assert_string_equal(text_at(reported_case("shared/killed-holder"), "status"),
                        "unexpected-skip");
    write_file("known", "? shared/killed-holder\n");
    expect_exit(0, SKIPPING);
}

TEST(a_promise_with_a_known_failure_is_not_kept)
{
    write_file("known", "add/after-delete\nadd/present\n");
    assert_lacks(expect_exit(1, FAILING "--only add/present --known-failing known")->out, " kept ");
}

TEST(a_refused_run_leaves_no_earlier_report)
{
    static const char *const runs[][2] = {
        {"json", RUN_WITH("refuses-to-open")},
        {"junit", "cachetest run memory --no-such-option"},
        {"tap", "cachetest run ./absent.so"},
        {"text", "cachetest run memory --only no/such-case"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        expect_exit(0, PASSING "--format %s --output report --html page", runs[i][0]);
        expect_exit(2, "%s --output=report --html page", runs[i][1]);
        expect_exit(0, "test ! -e report && test ! -e page");
    }
}

TEST(reports_are_written_though_nobody_reads_the_text)
{
    /* Descriptor 4 is a pipe whose reader has gone. */
    expect_exit(1, "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; " FAILING
                   "--format json --output report >&4");
    expect_exit(0, "cat report");
    assert_string_equal(text_at(shell_json(), "verdict"), "fail");
}

TEST(a_dash_is_standard_output_and_reports_give_the_depth)
{
    expect_exit(0, PASSING "--depth quick --format json --output - && test ! -e ./-");
    assert_string_equal(text_at(shell_json(), "depth"), "quick");
    assert_contains(expect_exit(0, PASSING)->out, "Depth:    standard");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_history_with_no_answer_is_not_judged),
        SHELL_TEST(replay_goes_through_subfolders_once),
        SHELL_TEST(a_known_failure_may_not_be_skipped),
        SHELL_TEST(a_promise_with_a_known_failure_is_not_kept),
        SHELL_TEST(a_refused_run_leaves_no_earlier_report),
        SHELL_TEST(reports_are_written_though_nobody_reads_the_text),
        SHELL_TEST(a_dash_is_standard_output_and_reports_give_the_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
