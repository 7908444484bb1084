#include "running.h"

#define CASES "--only add/after-delete --only add/present --known-failing known --format json"
#define BROKEN RUN_WITH("deletes-nothing") CASES

static const char *status_of(const char *id)
{
    return text_at(reported_case(id), "status");
}

TEST(a_listed_failure_leaves_the_status_alone)
{
    write_file("known", "add/after-delete\n");
    expect_exit(0, BROKEN);
    assert_string_equal(status_of("add/after-delete"), "known-failure");
    assert_string_equal(fitness_for("locks-in-one-process"), "no");
    write_file("known", "# nothing\n");
    expect_exit(1, BROKEN);
    write_file("known", "");
    expect_exit(1, BROKEN);
}

TEST(a_listed_case_must_fail)
{
    write_file("known", "add/*\n");
    expect_exit(1, BROKEN);
    assert_string_equal(status_of("add/present"), "unexpected-pass");
    write_file("known", "? add/*\n");
    expect_exit(0, BROKEN);
    assert_string_equal(status_of("add/present"), "pass");
}

TEST(it_may_be_saved_in_any_usual_way)
{
    write_file("known", "\xef\xbb\xbf\r\n# why\r\n\t ADD/After-Delete  # and why\r\n\r\n");
    expect_exit(0, BROKEN);
    write_file("known", "# why\radd/after-delete");
    expect_exit(0, BROKEN);
    expect_exit(0, "printf 'add/after-delete\\r\\n' | iconv -t UTF-16 >known");
    expect_exit(0, BROKEN);
}

TEST(a_bad_file_is_refused_with_the_cause)
{
    assert_contains(expect_exit(2, BROKEN)->err, "No such file");
    write_file("known", "add/present\r\n\r\nadd/absent\r\n");
    assert_contains(expect_exit(2, BROKEN)->err, "line 3: \"add/absent\" matches no case");
    assert_contains(expect_exit(2, "printf 'a\\0b' >known; " BROKEN)->err, "not text");
    assert_contains(expect_exit(2, "ln -sf /dev/zero known; " BROKEN)->err, "over 256 KiB");
}

#define RACY(options)                                                                          \
    "CACHETEST_SPECIMEN=race/result-read-after-unlocking cachetest run \"$BUILD/zoo/zoo.so\" " \
    "--depth quick "                                                                           \
    "--only 'atomic/overtake-*' --only atomic/three-calls --only atomic/two-pauses " options

TEST(a_run_writes_a_list_that_holds_its_race_under_other_seeds)
{
    assert_contains(expect_exit(1, RACY("--seed 1 --write-known-failing known"))->out,
                    "Finding: race-in-add");
    assert_contains(expect_exit(0, "cat known")->out, "finding race-in-add\n");
    for (int seed = 2; seed < 5; seed++)
        expect_exit(0, RACY("--seed %d --known-failing known --format json"), seed);
    assert_string_equal(status_of("atomic/overtake-add"), "known-failure");
}

TEST(a_finding_covers_no_other)
{
    write_file("known", " Finding\tRACE\r\n");
    expect_exit(0, RACY("--known-failing known"));
    expect_exit(1, BROKEN);
    write_file("known", "finding race-in-get\n");
    expect_exit(1, RACY("--known-failing known"));
}

TEST(a_listed_finding_must_be_found_by_a_whole_run)
{
    write_file("known", "finding race-in-add\n? finding leak\n");
    expect_exit(0, "cachetest run memory --only set --known-failing known");
    const char *whole = "cachetest run memory --depth quick --known-failing known --format json";
    assert_lacks(expect_exit(1, "%s", whole)->out, "finding leak");
    assert_string_equal(status_of("finding race-in-add"), "unexpected-pass");
}

TEST(what_cannot_go_by_findings_is_refused)
{
    write_file("known", "finding race-in-ad\n");
    assert_contains(expect_exit(2, BROKEN)->err, "line 1: \"finding race-in-ad\" is no name");
    write_file("known", "finding leak\n");
    assert_contains(expect_exit(2, BROKEN " --no-shrink")->err, "leave out --no-shrink");
    assert_contains(expect_exit(2, BROKEN " --write-known-failing known")->err, "would overwrite");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_listed_failure_leaves_the_status_alone),
        SHELL_TEST(a_listed_case_must_fail),
        SHELL_TEST(it_may_be_saved_in_any_usual_way),
        SHELL_TEST(a_bad_file_is_refused_with_the_cause),
        SHELL_TEST(a_run_writes_a_list_that_holds_its_race_under_other_seeds),
        SHELL_TEST(a_finding_covers_no_other),
        SHELL_TEST(a_listed_finding_must_be_found_by_a_whole_run),
        SHELL_TEST(what_cannot_go_by_findings_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
