#include "running.h"

static void assert_is_xml(const char *text)
{
    g_autoptr(GMarkupParseContext) parser =
        g_markup_parse_context_new(&(GMarkupParser){0}, 0, NULL, NULL);
    assert_true(g_markup_parse_context_parse(parser, text, -1, NULL));
    assert_true(g_markup_parse_context_end_parse(parser, NULL));
}

/* Runs the latest report's first Again line, and expects the same calls. */
static void assert_it_repeats(const char *environment, const char *report)
{
    const char *again = strstr(report, "Again: ") + strlen("Again: ");
    g_autofree char *command = g_strndup(again, strcspn(again, "\n"));
    g_autofree char *failure = g_strndup(report, (size_t)(again - report));
    assert_contains(expect_exit(1, "%s %s", environment, command)->out, failure);
}

TEST(a_failure_shows_its_calls_its_cause_and_its_command)
{
    const char *out =
        expect_exit(1, RUN_WITH("deletes-nothing") "--only delete --target \"it's\"")->out;
    assert_true(g_regex_match_simple("^FAIL delete/\\S+ +promise \"delete\": .*\n(  .*\n)*"
                                     "  \\d +get +k1 +at T +-> \".*\" +expected a miss\n"
                                     "  Often: .*\n  Again: cachetest run .* --seed 7\n",
                                     out, 0, 0));
    assert_it_repeats("HABIT=deletes-nothing", out);
}

TEST(a_controlled_race_repeats)
{
    const char *out = expect_exit(1, ZOO("race/add-mutex") "--only atomic/overtake-add")->out;
    assert_contains(out, ", before pthread_mutex_lock");
    assert_contains(out, "|-");
    assert_it_repeats("CACHETEST_SPECIMEN=race/add-mutex", out);
}

TEST(json_has_the_fixed_fields)
{
    expect_exit(1, RUN_WITH("deletes-nothing") "--depth quick --format json");
    assert_string_equal(text_at(shell_json(), "verdict"), "fail");
    assert_int_equal(json_integer_value(json_object_get(shell_json(), "seed")), 7);
    assert_string_equal(text_at(json_object_get(shell_json(), "store"), "name"), "awkward");
    assert_string_equal(text_at(reported_case("add/present"), "status"), "pass");
    assert_string_equal(text_at(reported_case("add/after-delete"), "status"), "fail");
    assert_string_equal(text_at(reported_case("add/after-delete"), "promise"), "add");
    assert_string_equal(text_at(reported_case("durable/rows"), "status"), "skip");
    assert_contains(text_at(reported_case("durable/rows"), "message"), "CACHE_DURABLE");
    assert_string_equal(fitness_for("cache"), "no");
}

TEST(a_fault_in_add_leaves_a_cache_fit)
{
    expect_exit(1, ZOO("add/longer-lock-wins") "--depth quick --format json");
    assert_string_equal(fitness_for("cache"), "yes");
    assert_string_equal(fitness_for("locks-in-one-process"), "no");
    expect_exit(0, "cachetest run memory --only set --format json");
    assert_string_equal(fitness_for("cache"), "unknown");
}

TEST(locks_that_were_never_seen_to_expire_leave_fitness_unknown)
{
    expect_exit(0, ZOO("own-clock/coarse-lock-never-expires") "--depth quick --format json");
    assert_string_equal(fitness_for("cache"), "yes");
    assert_string_equal(fitness_for("locks-in-one-process"), "unknown");
}

TEST(what_a_store_prints_is_in_no_report)
{
    const shell_result *result = expect_exit(0, RUN_WITH("prints") "--only delete --format json");
    assert_string_equal(result->err, "");
    assert_string_equal(text_at(shell_json(), "verdict"), "pass");
    assert_lacks(expect_exit(0, RUN_WITH("prints") "--only delete --format tap")->out, "not ok");
    assert_is_xml(expect_exit(0, RUN_WITH("prints") "--only delete --format junit")->out);
}

TEST(a_stores_words_stay_text_in_every_format)
{
    const char *out =
        expect_exit(1, RUN_WITH("rants") "--only delete --format junit --output xml --html page")
            ->out;
    assert_contains(out, "<script>alert(1)</script>\\x1b[2J\\xff\\nok 1");
    assert_lacks(out, "\033");
    out = expect_exit(0, "cat xml")->out;
    assert_is_xml(out);
    assert_contains(out, "<failure message=");
    out = expect_exit(0, "cat page")->out;
    assert_true(g_utf8_validate(out, -1, NULL));
    assert_contains(out, "&lt;script&gt;");
    assert_lacks(out, "<script");
    expect_exit(1, RUN_WITH("rants") "--only delete --format json");
    assert_string_equal(text_at(shell_json(), "verdict"), "fail");
}

TEST(tap_is_read_by_prove)
{
    expect_exit(0, "cachetest run memory --only set --only durable --format tap >good");
    expect_exit(1, RUN_WITH("rants") "--only delete --format tap >bad");
    expect_exit(0, "prove --exec cat good");
    const char *out = expect_exit(1, "prove --exec cat bad")->out;
    assert_contains(out, "Failed test");
    assert_lacks(out, "Parse errors");
}

TEST(colour_and_progress_need_a_terminal)
{
    const char *command = "TERM=xterm script -qec 'cachetest run memory --only set' /dev/null";
    const char *out = expect_exit(0, "NO_COLOR= %s", command)->out;
    assert_contains(out, "\033[32mPASS");
    assert_contains(out, " cases, 0 failed");
    assert_lacks(expect_exit(0, "NO_COLOR=1 %s", command)->out, "\033[32m");
    assert_lacks(expect_exit(0, "cachetest run memory --only set 2>&1")->out, "\033");
}

TEST(fail_fast_stops_at_one_failure)
{
    assert_contains(expect_exit(1, RUN_WITH("deletes-nothing") "--fail-fast")->out, " 1 failed in");
}

TEST(no_password_is_ever_shown)
{
    static const char *const habits[] = {"refuses-to-open", "crashes", "quotes-its-target"};
    for (size_t i = 0; i < G_N_ELEMENTS(habits); i++) {
        const char *out = shell("HABIT=%s cachetest run " AWKWARD " --only delete --html page "
                                "--target db://me:hunter2@host 2>&1; cat page",
                                habits[i])
                              ->out;
        assert_contains(out, "db://me:***@host");
        assert_lacks(out, "hunter2");
    }
}

TEST(what_could_not_be_done_is_said)
{
    assert_contains(expect_exit(0, "CACHETEST_FAKETIME= cachetest run memory --only clock")->out,
                    "Without:  a moved machine clock (libfaketime");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_failure_shows_its_calls_its_cause_and_its_command),
        SHELL_TEST(a_controlled_race_repeats),
        SHELL_TEST(json_has_the_fixed_fields),
        SHELL_TEST(a_fault_in_add_leaves_a_cache_fit),
        SHELL_TEST(locks_that_were_never_seen_to_expire_leave_fitness_unknown),
        SHELL_TEST(what_a_store_prints_is_in_no_report),
        SHELL_TEST(a_stores_words_stay_text_in_every_format),
        SHELL_TEST(tap_is_read_by_prove),
        SHELL_TEST(colour_and_progress_need_a_terminal),
        SHELL_TEST(fail_fast_stops_at_one_failure),
        SHELL_TEST(no_password_is_ever_shown),
        SHELL_TEST(what_could_not_be_done_is_said),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
