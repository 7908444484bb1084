/* One cause is one finding. */
#include "running.h"

#include <stdbool.h>

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* The finding that lists the case, of which there must be just one. */
static json_t *finding_of(const char *id)
{
    size_t i, j;
    json_t *finding, *listed, *found = NULL;
    json_array_foreach (reported_findings(), i, finding) {
        json_array_foreach (json_object_get(finding, "cases"), j, listed) {
            if (strcmp(json_string_value(listed), id) != 0)
                continue;
            assert_null(found);
            found = finding;
        }
    }
    return found;
}

static void assert_findings(size_t count)
{
    assert_int_equal(json_array_size(reported_findings()), count);
    size_t i, failed = 0;
    json_t *each;
    json_array_foreach (json_object_get(shell_json(), "cases"), i, each) {
        bool fails = strcmp(text_at(each, "status"), "fail") == 0;
        assert_int_equal(finding_of(text_at(each, "id")) != NULL, fails);
        failed += fails;
    }
    assert_true(count == 0 || failed > count);
}

/* With --out, sorting has all the time that a busy machine needs. */
#define SORTED "--depth quick --out out --format json "

TEST(a_lawful_store_has_no_finding)
{
    expect_exit(0, "cachetest run memory --only delete --format json");
    assert_true(json_is_array(reported_findings()));
    assert_findings(0);
}

TEST(one_fault_is_one_finding_with_every_case_that_it_broke)
{
    expect_exit(1, RUN_WITH("deletes-nothing") SORTED);
    assert_findings(1);
    json_t *finding = finding_of("add/after-delete");
    assert_true(json_is_null(json_object_get(finding, "deviation")));
    assert_contains(text_at(finding, "details"), "expected a miss");
    assert_string_equal(expect_exit(0, "ls out")->out, "delete-1.replay\n");

    expect_exit(1, ZOO("race/add-mutex") SORTED);
    assert_findings(1);
}

TEST(a_plain_fault_is_not_also_told_as_a_race)
{
    expect_exit(1, ZOO("owner/not-compared") SORTED);
    assert_findings(1);
    assert_non_null(finding_of("atomic/three-calls"));
    assert_lacks(text_at(finding_of("atomic/three-calls"), "details"), "paused");
}

TEST(a_finding_is_told_under_the_promise_that_it_breaks)
{
    const char *out =
        expect_exit(1, RUN_WITH("clips-values") "--only add --only value --depth quick --out out")
            ->out;
    assert_true(g_str_has_prefix(out, "FAIL value/"));
    assert_contains(out, "Also broke: add/");
}

TEST(two_unrelated_faults_are_two_findings)
{
    expect_exit(1, "OTHER_HABIT=clips-values " RUN_WITH("deletes-nothing") SORTED);
    assert_findings(2);
    assert_string_equal(text_at(finding_of("add/after-delete"), "replay"), "out/delete-1.replay");
    assert_string_equal(text_at(finding_of("value/every-size"), "replay"), "out/value-1.replay");
    expect_exit(0, "HABIT=clips-values cachetest replay " AWKWARD " out/delete-1.replay");
    expect_exit(0, "HABIT=deletes-nothing cachetest replay " AWKWARD " out/value-1.replay");
}

TEST(a_finding_says_what_its_cases_share)
{
    expect_exit(1, "OTHER_HABIT=clips-values " RUN_WITH("deletes-nothing") SORTED
                "--only value --only delete");
    assert_string_equal(text_at(finding_of("delete/removes"), "in_common"), "a call of delete");
    assert_string_equal(text_at(finding_of("value/every-size"), "in_common"),
                        "a value of 256 bytes or more");
}

TEST(a_wrong_answer_is_told_before_an_error_that_was_found_first)
{
    const char *out = expect_exit(1, "OTHER_HABIT=clips-values " RUN_WITH(
                                         "rants") "--only add/after-delete "
                                                  "--only value/largest --depth quick --out out")
                          ->out;
    assert_true(g_str_has_prefix(out, "FAIL value/largest"));
    assert_contains(out, "\nFAIL add/after-delete");
}

TEST(the_text_leads_with_the_smallest_counterexample_once)
{
    const char *out = expect_exit(1, ZOO("add/loser-renews") "--only add --out out")->out;
    assert_true(g_regex_match_simple("^FAIL add/.*\n  1  .*\n  2  add .*\n  3  .* expected .*\n"
                                     "  Often: .*\n  Again: .*\n  Saved: .*\n  Reproduced .*\n"
                                     "  Also broke: add/",
                                     out, 0, 0));
    assert_int_equal(count_of(out, "Often: "), 1);
}

TEST(a_new_failure_is_not_told_as_a_known_one)
{
    expect_exit(1, RUN_WITH("deletes-nothing") "--only delete --only add/after-delete " SORTED);
    json_t *cases = json_object_get(finding_of("add/after-delete"), "cases");
    g_autofree char *known = g_strdup(json_string_value(json_array_get(cases, 0)));
    write_file("known", known);
    const char *out =
        expect_exit(
            1,
            RUN_WITH(
                "deletes-nothing") "--only delete --only "
                                   "add/after-delete --depth quick --out out --known-failing known")
            ->out;
    g_autofree char *likeness = g_strdup_printf("It looks like the known failure %s.", known);
    g_autofree char *headline = g_strdup_printf("FAIL %s ", known);
    assert_contains(out, likeness);
    assert_lacks(out, headline);
}

TEST(a_stores_words_stay_text_in_a_finding_and_its_file)
{
    expect_exit(1, RUN_WITH("rants") "--only delete --html page --out '<i>' --format json");
    assert_contains(text_at(json_array_get(reported_findings(), 0), "details"),
                    "<script>alert(1)</script>\\x1b[2J\\xff\\nok 1");
    const char *page = expect_exit(0, "cat page")->out;
    assert_contains(page, "<code>&lt;i&gt;/");
    assert_lacks(page, "<script");
    assert_lacks(expect_exit(0, "cat '<i>'/*")->out, "\033");
    expect_exit(1, "HABIT=rants cachetest replay " AWKWARD " '<i>'");
}

TEST(no_password_is_saved)
{
    expect_exit(1, RUN_WITH("quotes-its-target") "--only delete --out out "
                                                 "--target db://me:hunter2@host");
    const char *saved = expect_exit(0, "cat out/*")->out;
    assert_contains(saved, "db://me:***@host");
    assert_lacks(saved, "hunter2");
}

TEST(no_shrink_shows_a_failure_as_it_was_found)
{
    const char *run = "CACHETEST_SPECIMEN=race/add-mutex cachetest run \"$BUILD/zoo/zoo.so\" "
                      "--only atomic/overtake-add";
    assert_contains(expect_exit(1, "%s", run)->out, "Reproduced");
    assert_lacks(expect_exit(1, "%s --no-shrink", run)->out, "Reproduced");
    assert_contains(expect_exit(2, "%s --no-shrink --out saved", run)->err, "--no-shrink");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(no_shrink_shows_a_failure_as_it_was_found),
        SHELL_TEST(a_lawful_store_has_no_finding),
        SHELL_TEST(one_fault_is_one_finding_with_every_case_that_it_broke),
        SHELL_TEST(a_plain_fault_is_not_also_told_as_a_race),
        SHELL_TEST(a_finding_is_told_under_the_promise_that_it_breaks),
        SHELL_TEST(two_unrelated_faults_are_two_findings),
        SHELL_TEST(a_finding_says_what_its_cases_share),
        SHELL_TEST(a_wrong_answer_is_told_before_an_error_that_was_found_first),
        SHELL_TEST(the_text_leads_with_the_smallest_counterexample_once),
        SHELL_TEST(a_new_failure_is_not_told_as_a_known_one),
        SHELL_TEST(a_stores_words_stay_text_in_a_finding_and_its_file),
        SHELL_TEST(no_password_is_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
