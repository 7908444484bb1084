/* A hint appears only where it fits, and in the words of the store's language. */
#include "running.h"

static void assert_hint(const char *command, const char *hint)
{
    const char *out = expect_exit(1, "%s --depth quick --out out", command)->out;
    if (hint)
        assert_contains(out, hint);
    else
        assert_lacks(out, "Often:");
}

TEST(an_error_gets_the_hint_of_its_circumstances)
{
    assert_hint(ZOO("key/raw-in-a-path") "--only key/every-byte", "Often: the key is used as text");
    assert_hint(ZOO("value/taken-for-compressed") "--only value/none-special",
                "Often: the value is taken for text");
    assert_hint(ZOO("interface/miss-is-an-error") "--only add/free-key", "Often: \"not found\" is");
}

TEST(a_cases_hint_goes_when_shrinking_takes_its_subject_away)
{
    assert_hint(ZOO("add/always-wins") "--only atomic/handover", NULL);
    assert_hint(ZOO("crash/abort-on-an-empty-value") "--only value/empty", NULL);
}

TEST(a_race_that_needs_two_processes_blames_the_reach_of_the_lock)
{
    assert_hint(ZOO("processes/lock-covers-a-process") "--only shared/processes-overtake-add",
                "the lock covers only one process");
}

TEST(a_store_in_another_language_is_spoken_to_in_its_own)
{
    expect_exit(0, "cachetest new py --lang python && cachetest new js --lang node");
    expect_exit(0, "sed -i 's/^\\( *\\)def get(.*/&\\n\\1    now = 0/; "
                   "s/^\\( *\\)def set(.*/&\\n\\1    assert len(value) != 3/' py/store.py && "
                   "sed -i 's/^ *\\(async \\)\\?get(.*{$/& now = 0;/' js/store.js");
    assert_hint("cachetest run --exec 'node js/store.js' --only expiry/by-now",
                "declare ownClock among its traits");
    assert_hint("cachetest run --exec 'python3 py/store.py' --only expiry/by-now",
                "declare own_clock among its traits");
    assert_hint("cachetest run --exec 'python3 py/store.py' --only value/every-size",
                "Often: a plain bug on this path");
}

TEST(a_count_of_writes_does_not_hide_the_guilty_one)
{
    GString *program = g_string_new("cachetest replay 2\nset k1 \"a\" until T+1h\n");
    for (int i = 0; i < 30; i++)
        g_string_append(program, i == 9 ? "delete k1 space 2\n" : "set k2 \"b\" until T+1h\n");
    g_string_append(program, "get k1\n");
    write_file("long.replay", program->str);
    g_string_free(program, TRUE);
    const char *out =
        expect_exit(1, "CACHETEST_SPECIMEN=space/delete-reaches-across cachetest replay "
                       "\"$BUILD/zoo/zoo.so\" long.replay")
            ->out;
    assert_true(
        g_regex_match_simple("9 more of set\n(.*\n)? +\\d+ +space 2 +delete +k1", out, 0, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(an_error_gets_the_hint_of_its_circumstances),
        SHELL_TEST(a_cases_hint_goes_when_shrinking_takes_its_subject_away),
        SHELL_TEST(a_race_that_needs_two_processes_blames_the_reach_of_the_lock),
        SHELL_TEST(a_store_in_another_language_is_spoken_to_in_its_own),
        SHELL_TEST(a_count_of_writes_does_not_hide_the_guilty_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
