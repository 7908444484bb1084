/* --verbose and --keep. */
#include "running.h"

TEST(verbose_shows_each_call_and_the_stores_output_beside_a_whole_report)
{
    const char *err =
        expect_exit(0, RUN_WITH("prints") "--only delete/removes --verbose --format json")->err;
    assert_true(g_regex_match_simple("\ndelete/removes:\n(  .*\n)*  main +set (k\\w+) .* -> ok\n"
                                     "(  .*\n)*  \\| \\{\"verdict\": \"fail\"\n(  .*\n)*"
                                     "  main +get \\2 at T -> miss\n",
                                     err, 0, 0));
    assert_string_equal(text_at(shell_json(), "verdict"), "pass");
    assert_string_equal(expect_exit(0, RUN_WITH("prints") "--only delete/removes")->err, "");
}

TEST(it_shows_injections_and_hides_passwords)
{
    assert_contains(expect_exit(0, "cachetest run memory --only atomic/overtake-add --depth quick "
                                   "--verbose 2>&1 | grep -m 1 paused")
                        ->out,
                    "thread 1 ");
    const shell_result *result = expect_exit(
        1, RUN_WITH("crashes") "--only delete/removes --verbose --target db://me:hunter2@host");
    assert_contains(result->err, "  | about to fall \\x1b[2J over db://me:***@host\n");
    assert_lacks(result->err, "hunter2");
    assert_contains(result->out, "It printed:\n    | about to fall");
}

TEST(keep_leaves_each_cases_files_and_says_where)
{
    const char *err =
        expect_exit(0, "cachetest run sqlite --only set/replaces-value --only space/apart --keep")
            ->err;
    assert_true(g_regex_match_simple("files in /.*/tmp/cachetest-\\w+-kept\n$", err, 0, 0));
    assert_string_equal(expect_exit(0, "cd tmp/*-kept && ls")->out,
                        "set.replaces-value\nspace.apart\nspace.apart.2\n");
    expect_exit(0, "grep -rq 'SQLite format' tmp/*/set.replaces-value && rm -r tmp/*-kept");
    assert_no_scratch_is_left();
}

TEST(it_keeps_what_a_hang_left)
{
    expect_exit(1, ZOO("io/lock-held-after-an-error") "--only honest/failing-set --timeout 1 "
                                                      "--no-shrink --keep");
    expect_exit(0, "test -e tmp/*-kept/honest.failing-set/lock");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(verbose_shows_each_call_and_the_stores_output_beside_a_whole_report),
        SHELL_TEST(it_shows_injections_and_hides_passwords),
        SHELL_TEST(keep_leaves_each_cases_files_and_says_where),
        SHELL_TEST(it_keeps_what_a_hang_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
