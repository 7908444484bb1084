#include "programs.h"

static void assert_refused(const char *text, size_t size, const char *expected)
{
    static ct_program program;
    char problem[256] = "";
    assert_false(ct_replay_parse(text, size, &program, problem, sizeof problem));
    if (strncmp(problem, expected, strlen(expected)) != 0)
        fail_msg("expected \"%s\", not \"%s\"", expected, problem);
}

TEST(every_word_of_the_format_is_read_and_written)
{
    const char *text = HEADING "key k2 \"a\\x00\\xff\\\"\\\\\\n\"\n"
                               "set k1 \"ab\" repeated 70000 flip 3 until T-1d2h times 3 tight\n"
                               "add k2 \"\" until T+2s-1ms at T+1ms thread 1 pause 2\n"
                               "& delete_if k2 \"#\" noise 9 thread 2\n"
                               "get k1 at T+1h30m keys 500 handle 2 patient\n"
                               "close handle 2\n"
                               "delete k1 space 2\n"
                               "drop\n"
                               "prune at T-1s\n";
    const ct_program *program = parsed(text);
    assert_int_equal(program->steps[0].expires, -26 * CT_HOUR);
    assert_int_equal(program->steps[1].expires, 1999);
    assert_int_equal(program->steps[2].at, 1);
    assert_memory_equal(program->steps[1].key.bytes, "a\0\xff\"\\\n\0", 8);
    assert_reads(program, text);
}

TEST(a_file_as_people_save_it_reads_the_same)
{
    assert_reads(parsed("\xef\xbb\xbf\r\n# mine\r\n CacheTest  Replay 1 \r\n\r\n"
                        "\tSET  K1 \"Aa\\X0A\"  Until t + 2S  # why\r"
                        "Get k1 HANDLE 1 AT T+1M"),
                 HEADING "set k1 \"Aa\\n\" until T+2s\nget k1 at T+1m\n");
}

/* Saved files lean on these, so they can never change. */
TEST(usual_keys_and_noise_are_the_same_for_ever)
{
    const ct_step *step = parsed(HEADING "set k1 \"a\" noise 9 until T")->steps;
    uint8_t bytes[9];
    ct_value_write(&step->value, bytes);
    assert_memory_equal(step->key.bytes, "dsfjqisahhmbnlkfsnohjietvhbslubj", CACHE_KEY_SIZE);
    assert_memory_equal(bytes, "\x61\x96\x88\x31\x19\x9e\x35\x5d\x49", sizeof bytes);
}

TEST(a_mistake_is_named_with_its_line)
{
    static const char *const mistakes[][2] = {
        {"", "line 1: a replay file begins with"},
        {"cachetest replay 3", "line 1: its format is the newer version 3"},
        {HEADING "\r\n\r\nput k1", "line 4: expected get, set,"},
        {HEADING "get", "line 2: expected a key such as k1, not the end of the line"},
        {HEADING "get k0", "line 2: expected a number from 1 to 100000, not \"0\""},
        {HEADING "get k1 \x1b[2J", "line 2: expected the end of the line, not \"\\x1b[2J\""},
        {HEADING "set k1 a", "line 2: expected a string in double quotes"},
        {HEADING "set k1 \"a\nget k1", "line 2: the string has no closing quote"},
        {HEADING "set k1 \"\\q\"", "line 2: the escapes are"},
        {HEADING "set k1 \"a\"", "line 2: expected until and a time"},
        {HEADING "get k1 at T+2", "line 2: expected ms, s, m, h or d"},
        {HEADING "get k1 at T+99999999d", "line 2: a time is at most 230 years"},
        {HEADING "get k1 times 99999999999999999999999", "line 2: expected a number from 1"},
        {HEADING "get k1\nkey k1 \"a\"", "line 3: k1 is given its bytes once"},
        {HEADING "key k1 \"123456789012345678901234567890123\"",
         "line 2: this string has at most 32"},
        {HEADING "get k1 at T+1s\nadd k1 \"a\" until T+1s", "line 3: an add has to expire after"},
        {HEADING "delete_if k1 \"a\" flip 1", "line 2: the byte to flip is past"},
        {HEADING "& get k1", "line 2: & joins one call"},
        {HEADING "get k1\n& get k1 at T+1s", "line 3: calls that run at once are made at one"},
        {HEADING "prune\n& prune\n& prune\n& prune\n& prune", "line 6: at most 4 calls"},
        {HEADING "get k1 times 1000000\nget k1", "line 3: a program makes at most a million"},
        {HEADING "set k1 \"\" noise 40000000 until T keys 2", "line 2: a program's values come to"},
    };
    for (size_t i = 0; i < CT_COUNT(mistakes); i++)
        assert_refused(mistakes[i][0], strlen(mistakes[i][0]), mistakes[i][1]);
}

TEST(a_file_past_a_limit_is_refused)
{
    char *text = ct_alloc(CT_REPLAY_SIZE_LIMIT + 1, 1);
    char *end = stpcpy(text, HEADING);
    for (int i = 0; i < CT_STEP_LIMIT; i++)
        end = stpcpy(end, "prune\n");
    assert_int_equal(parsed(text)->count, CT_STEP_LIMIT);
    end = stpcpy(end, "prune\n");
    assert_refused(text, (size_t)(end - text), "line 100002: a program has at most 100000 steps");
    assert_refused(text, CT_REPLAY_SIZE_LIMIT + 1, "it is over 32 MiB");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_word_of_the_format_is_read_and_written),
        cmocka_unit_test(a_file_as_people_save_it_reads_the_same),
        cmocka_unit_test(usual_keys_and_noise_are_the_same_for_ever),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        cmocka_unit_test(a_file_past_a_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
