/* What the user of the cmocka adapter sees. */
#include "shell.h"

#include <string.h>

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* Returns all that the sample printed, having seen that it left nothing behind. */
static const char *sample(int status, const char *arguments)
{
    const char *said =
        expect_exit(status, SAMPLE " %s 2>&1; s=$?; rmdir tmp && mkdir tmp && exit $s; exit 99",
                    arguments)
            ->out;
    assert_lacks(said, "Sanitizer");
    assert_lacks(said, "runtime error");
    return said;
}

TEST(each_case_is_a_test_inside_the_fixture)
{
    const char *said = sample(0, "none ' add/free-key  delete/re* add/takeover*' 'add/takeover-*'");
    assert_contains(said, "[       OK ] add/free-key\n");
    assert_contains(said, "[       OK ] add/takeover\n");
    assert_contains(said, "[       OK ] delete/removes\n");
    assert_int_equal(occurrences(said, "[ RUN"), 3);
    assert_int_equal(occurrences(said, "set up\n"), 3);
    assert_int_equal(occurrences(said, "torn down\n"), 3);
}

TEST(a_failure_explains_itself_and_the_run_goes_on)
{
    const char *said = sample(1, "always-wins 'add/loser-leaves-value delete/removes'");
    assert_contains(said, "FAIL add/loser-leaves-value   promise \"add\": a refused add");
    assert_contains(said, "expected no");
    assert_contains(said, "\n  Often: ");
    assert_contains(said, "\n  Again: .only = \"add/loser-leaves-value\", .seed = 7\n");
    assert_contains(said, "[  FAILED  ] add/loser-leaves-value\n");
    assert_contains(said, "[       OK ] delete/removes\n");
    assert_int_equal(occurrences(said, "torn down\n"), 2);
}

TEST(a_skip_is_a_skip_with_its_reason)
{
    const char *said = sample(0, "partial 'add/free-key SET'");
    assert_contains(said, "SKIP add/free-key   the store has no add\n");
    assert_contains(said, "[  SKIPPED ] add/free-key\n");
    assert_contains(sample(1, "no-add 'add/* set/*'"), "[  FAILED  ] add/present\n");
}

TEST(a_technique_out_of_reach_is_stated_once)
{
    const char *said = sample(0, "claims-sharing 'add/free-key shared/processes-*'");
    assert_true(occurrences(said, "SKIP shared/processes-") > 1);
    assert_int_equal(occurrences(said, "Without: other processes (the suite is running as a"), 1);
}

TEST(a_crash_or_an_assertion_in_the_store_names_the_call)
{
    /* cmocka allocates in its signal handler, and never returns from it. */
    g_setenv("TSAN_OPTIONS", "report_signal_unsafe=0", TRUE);
    for (int crash = 0; crash < 2; crash++) {
        const char *said = sample(1, crash ? "crash 'add/free-key delete/removes'"
                                           : "assertion 'add/free-key delete/removes'");
        assert_true(g_regex_match_simple("\n +\\d+ +add .*crashed or failed an", said, 0, 0));
        assert_contains(said, "[  FAILED  ] add/free-key\n");
        assert_contains(said, "[  SKIPPED ] delete/removes\n");
        assert_int_equal(occurrences(said, "set up\n"), 1);
        assert_int_equal(occurrences(said, "torn down\n"), 1);
        assert_lacks(said, "Often:");
    }
    g_unsetenv("TSAN_OPTIONS");
}

TEST(a_run_that_judges_nothing_fails)
{
    assert_contains(sample(1, "none 'add/* ad/*'"), ".only: no case matches ad/*");
    assert_contains(sample(1, "none '*' nothing"), ".skip: no case matches nothing");
    assert_contains(sample(1, "none '*' '*'"), "nothing was judged");
    assert_contains(sample(1, "partial add/free-key"), "nothing was judged");
    assert_contains(sample(1, "no-get '*'"), "its driver has no get");
    assert_lacks(sample(1, "no-fixture add/free-key"), "[       OK ]");
    assert_contains(expect_exit(1, "TMPDIR=absent " SAMPLE " none '*'")->err,
                    "cannot make a folder in absent: No such file");
}

TEST(what_a_store_says_reaches_neither_the_terminal_nor_the_xml_as_it_is)
{
    const char *said = sample(1, "no-open add/free-key");
    assert_contains(said, "cannot reach the target");
    assert_lacks(said, "\033");

    said = expect_exit(1, "CMOCKA_MESSAGE_OUTPUT=xml " SAMPLE " no-open add/free-key")->out;
    assert_contains(said, "<testcase name=\"add/free-key\"");
    assert_contains(said, "<![CDATA[broken promise \"add\": ");
    assert_int_equal(occurrences(said, "]]>"), 1);
    said = expect_exit(1, "CMOCKA_MESSAGE_OUTPUT=xml " SAMPLE " always-wins add/holder-again")->out;
    assert_true(g_regex_match_simple("CDATA.*\n(.*\n)* +\\d+ +add .*expected no\n", said, 0, 0));
}

#ifndef CT_SANITIZED
TEST(failures_leak_nothing)
{
    expect_exit(1, "valgrind -q --error-exitcode=99 --leak-check=full " SAMPLE
                   " always-wins 'add/loser-* add/holder-again'");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(each_case_is_a_test_inside_the_fixture),
        SHELL_TEST(a_failure_explains_itself_and_the_run_goes_on),
        SHELL_TEST(a_skip_is_a_skip_with_its_reason),
        SHELL_TEST(a_technique_out_of_reach_is_stated_once),
        SHELL_TEST(a_crash_or_an_assertion_in_the_store_names_the_call),
        SHELL_TEST(a_run_that_judges_nothing_fails),
        SHELL_TEST(what_a_store_says_reaches_neither_the_terminal_nor_the_xml_as_it_is),
#ifndef CT_SANITIZED
        SHELL_TEST(failures_leak_nothing),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
