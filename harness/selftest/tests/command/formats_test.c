/* fuzz and replay write every format that run does. */
#include "running.h"

#define ON_BROKEN(command) "HABIT=deletes-nothing cachetest " command " " AWKWARD " "

static void write_programs(void)
{
    expect_exit(0, "mkdir all");
    write_file("all/<bad> # TODO.replay",
               "cachetest replay 2\nset k1 \"a\" until T+1s\ndelete k1\nget k1\n");
    write_file("all/good.replay", "cachetest replay 2\nget k1\n");
}

TEST(replay_has_a_case_for_each_file)
{
    write_programs();
    expect_exit(1, ON_BROKEN("replay") "all --format json --html page");
    assert_string_equal(text_at(shell_json(), "verdict"), "fail");
    assert_string_equal(text_at(reported_case("all/good.replay"), "status"), "pass");
    assert_string_equal(text_at(reported_case("all/<bad> # TODO.replay"), "promise"), "delete");
    assert_contains(text_at(json_array_get(reported_findings(), 0), "details"), "expected a miss");
    assert_string_equal(fitness_for("locks-across-instances"), "no");
    const char *page = expect_exit(0, "cat page")->out;
    assert_contains(page, "all/good.replay");
    assert_contains(page, "all/&lt;bad&gt;");

    assert_contains(expect_exit(1, ON_BROKEN("replay") "all --format tap")->out,
                    "1..2\nnot ok 1 - all/<bad> \\# TODO.replay\n");
    assert_contains(expect_exit(1, ON_BROKEN("replay") "all --format junit --output xml")->out,
                    "1 passed, 1 failed");
    assert_contains(expect_exit(0, "cat xml")->out, "tests=\"2\" failures=\"1\"");
}

TEST(a_replay_that_passes_makes_the_store_fit_for_nothing)
{
    write_programs();
    expect_exit(0, "cachetest replay memory all --format json");
    assert_string_equal(fitness_for("cache"), "unknown");
    assert_contains(expect_exit(2, "cachetest replay memory all --output all/good.replay")->err,
                    "would overwrite");
    expect_exit(0, "cachetest replay memory all --output text");
    expect_exit(2, "cachetest replay memory missing --output text");
    expect_exit(0, "test ! -e text");
}

TEST(fuzz_has_one_case)
{
    expect_exit(1, ON_BROKEN("fuzz") "--seed 1 --out out --format json --html page");
    json_t *finding = json_array_get(reported_findings(), 0);
    assert_string_equal(text_at(finding, "replay"), "out/delete-1.replay");
    assert_true(number_at(reported_case("out/delete-1.replay"), "programs", "ran") > 0);
    assert_contains(expect_exit(0, "cat page")->out, "<b>delete</b>");
    assert_contains(expect_exit(0, "cachetest fuzz memory --seconds 1 --jobs 1 --format tap")->out,
                    "1..1\nok 1 - fuzz\n");
}

TEST(a_missing_method_is_in_the_report)
{
    assert_contains(
        expect_exit(1, "HABIT=has-no-add cachetest fuzz " AWKWARD " --format junit")->out,
        "<failure message=\"it has no add");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(replay_has_a_case_for_each_file),
        SHELL_TEST(a_replay_that_passes_makes_the_store_fit_for_nothing),
        SHELL_TEST(fuzz_has_one_case),
        SHELL_TEST(a_missing_method_is_in_the_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
