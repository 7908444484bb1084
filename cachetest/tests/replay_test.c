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
                               "key k3 named \"\\xc3\\xa9/\\x00 \"\n"
                               "set k1 \"ab\" repeated 70000 flip 3 until T-1d2h times 3 tight\n"
                               "add k2 \"\" until T+2s-1ms at T+1ms thread 1 pause 2\n"
                               "& delete_if k2 \"#\" noise 9 thread 2\n"
                               "get k1 at T+1h30m keys 500 handle 2 patient\n"
                               "close handle 2\n"
                               "delete k1 space 2\n"
                               "drop\n"
                               "extend k1 \"a\" forever at T\n"
                               "touch k3 until T+1s at T\n"
                               "increment k2 by -9007199254740992 until T+1s at T\n"
                               "clear\n"
                               "prune at T-1s\n";
    const ct_program *program = parsed(text);
    assert_int_equal(program->steps[0].expires, -26 * CT_HOUR);
    assert_int_equal(program->steps[1].expires, 1999);
    assert_int_equal(program->steps[2].at, 1);
    assert_memory_equal(program->steps[1].key.bytes, "a\0\xff\"\\\n\0", 8);
    assert_reads(program, text);
}

TEST(so_is_every_client_event_and_point)
{
    const char *text =
        HEADING "origin 2147483000000\n"
                "names \"prefix\"\n"
                "zone \"EAST-9:30\" process 2\n"
                "clock T-1d process 3\n"
                "open process 1 binding schedule ABCBA kill \"instruction\" 70\n"
                "& get k1 at T process 1\n"
                "& prune at T thread 10 apart restless sleepless 2500ms pause \"sink\" for 1500ms\n"
                "& get k1 at T thread 2 handle 2 skewed -1h eintr 1\n"
                "kill process 2\n"
                "close process 3 eio \"fsync\" 2\n"
                "drop space 2\n";
    const ct_program *program = parsed(text);
    const ct_step *steps = program->steps;
    assert_int_equal(program->origin, 2147483000000);
    assert_int_equal(steps[2].expires, -CT_DAY);
    assert_int_equal(steps[3].injection.point.kind, CT_BEFORE_INSTRUCTION);
    assert_int_equal(steps[4].handle, CT_FIRST_PROCESS);
    assert_int_equal(steps[5].handle, CT_THREAD_COUNT);
    assert_int_equal(steps[5].injection.hold_ms, 1500);
    assert_int_equal(steps[6].skew, -CT_HOUR);
    assert_reads(program, text);
}

TEST(a_call_that_needs_a_thread_gets_the_first_that_is_free)
{
    assert_reads(steps_of("prune\n& prune thread 1\n& prune\ndelete k1 pause\ndelete k1"),
                 HEADING "prune at T thread 2\n& prune at T thread 1\n& prune at T thread 3\n"
                         "delete k1 thread 1 pause 1\ndelete k1\n");
}

TEST(a_file_as_people_save_it_reads_the_same)
{
    assert_reads(parsed("\xef\xbb\xbf\r\n# mine\r\n CacheTest  Replay 1 \r\n\r\n"
                        "\tSET  K1 \"Aa\\X0A\"  Until t + 2S  # why\r"
                        "Get k1 HANDLE 1 AT T+1M"),
                 HEADING "set k1 \"Aa\\n\" until T+2s\nget k1 at T+1m\n");
    assert_reads(parsed("CACHETEST\tREPLAY\t2\r\n \t\r\n"
                        " Delete k 1  PROCESS  1 Schedule aBa  EIO\t\"Write\"  2 \r\n\r\n"
                        "# between\r\n&delete K1 Thread 2 APART Pause For 1S#why\r\n"),
                 HEADING "delete k1 process 1 schedule ABA eio \"Write\" 2\n"
                         "& delete k1 thread 2 apart pause 1 for 1000ms\n");
}

#define VERSION_1 "cachetest replay 1\n"

TEST(version_1_reads_and_deletes_the_keys_of_an_overlap)
{
    assert_reads(parsed(VERSION_1 "add k1 \"a\" until T+2s at T+1s pause 3\n& delete k2\nprune"),
                 HEADING "add k1 \"a\" until T+2s at T+1s thread 1 pause 3\n"
                         "& delete k2 thread 2\n"
                         "get k1 at T+1s\nget k2 at T+1s\ndelete k1\ndelete k2\nprune at T+1s\n");
}

TEST(version_1_pauses_only_the_first_of_several_calls)
{
    assert_reads(parsed(VERSION_1 "delete k1 times 20000 pause 2"),
                 HEADING "delete k1 times 20000\n");
    assert_reads(parsed(VERSION_1 "delete k1 pause 0\n& delete k1 pause 2"),
                 HEADING "delete k1 thread 1\n& delete k1 thread 2\n"
                         "get k1 at T\nget k1 at T\ndelete k1\ndelete k1\n");
}

TEST(version_1_begins_each_space_with_its_first_handle_open)
{
    assert_reads(parsed(VERSION_1 "delete k1 handle 2\ndrop\nclose\ndrop\ndelete k1"),
                 HEADING "open\ndelete k1 handle 2\ndrop\nopen\nclose\ndrop\ndelete k1\n");
    assert_reads(parsed(VERSION_1 "delete k1\ndrop\ndelete k1 space 2"), HEADING
                 "names \"alike\"\ndelete k1\ndrop\nnames \"alike\"\nopen\ndelete k1 space 2\n");
}

TEST(the_longest_file_of_version_1_opens_whole)
{
    static char text[64 * CT_KIB];
    char *end = stpcpy(text, VERSION_1);
    for (int i = 0; i < 4096; i++)
        end = stpcpy(end, i % 4 ? "& get k4096\n" : "get k1\n");
    assert_int_equal(parsed(text)->count, 3 * 4096);
    end = stpcpy(end, "prune");
    assert_refused(text, (size_t)(end - text),
                   "line 4098: a program of version 1 has at most 4096");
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
        {HEADING "touch k1 until T", "line 2: the new expiry has to be after"},
        {HEADING "increment k1 forever", "line 2: expected by and a number"},
        {HEADING "increment k1 by 1 forever\nget k1", "line 3: a counter's key is never"},
        {HEADING "increment k1 by 4503599627370497 forever times 2", "line 2: a key's increments"},
        {HEADING "delete_if k1 \"a\" flip 1", "line 2: the byte to flip is past"},
        {HEADING "& get k1", "line 2: & joins one call"},
        {HEADING "prune\n& prune\n& prune\n& prune\n& prune", "line 6: at most 4 calls"},
        {HEADING "get k1 times 1000000\nget k1", "line 3: a program makes at most a million"},
        {HEADING "set k1 \"\" noise 40000000 until T keys 2", "line 2: a program's values come to"},
        {"cachetest replay", "line 1: expected a number from 1"},
        {HEADING "origin 0", "line 2: expected a number from 1 to 7258118400000"},
        {HEADING "describe", "line 2: expected get, set,"},
        {HEADING "get k1 at noon", "line 2: expected a time such as T or T+2s, not \"noon\""},
        {HEADING "get k1 times 2 keys 2", "line 2: a step has one count"},
        {HEADING "set k1 \"\" noise 50331649 until T",
         "line 2: expected a number from 0 to 50331648"},
        {HEADING "get k1 handle 2 space 2", "line 2: a step has one handle"},
        {HEADING "get k1 process 1 handle 2", "line 2: a step has one handle"},
        {HEADING "get k1 thread 11", "line 2: expected a number from 1 to 10,"},
        {HEADING "get k1 process 4", "line 2: expected a number from 1 to 3,"},
        {HEADING "get k1 thread 1 process 1", "line 2: expected the end of the line"},
        {HEADING "get k1 schedule ABE", "line 2: expected up to 8 of the letters ABCD"},
        {HEADING "get k1 schedule ABCDABCDA", "line 2: expected up to 8 of the letters ABCD"},
        {HEADING "get k1\n& get k1 schedule AB", "line 3: expected the end of the line"},
        {HEADING "get k1 pause 65536", "line 2: expected a number from 0 to 65535"},
        {HEADING "get k1 pause \"1234567890123456789012345678\"",
         "line 2: this string has at most 27"},
        {HEADING "get k1 pause for 6001ms", "line 2: a call is held for at most 6 s"},
        {HEADING "get k1 sleepless 16s", "line 2: a call is sleepless for at most 15 s"},
        {HEADING "get k1 pause for 1d", "line 2: a call is held for at most 6 s"},
        {HEADING "get k1 pause 1 pause 2", "line 2: a step has one injection"},
        {"cachetest replay 1\nget k1 eio", "line 2: eio needs the heading \"cachetest replay 2\""},
        {HEADING "get k1 pause eio", "line 2: a step has one injection"},
        {HEADING "get k1 kill", "line 2: only a process can be killed"},
        {HEADING "close eio", "line 2: only a process can be killed"},
        {HEADING "zone \"UTC\" thread 1", "line 2: only a process can be killed"},
        {HEADING "close times 2", "line 2: only a call of a method can be repeated"},
        {HEADING "names \"odd\"", "line 2: names are \"alike\" or \"prefix\""},
        {HEADING "get k1\n& drop", "line 3: only a call by a thread or a process can be joined"},
        {HEADING "prune thread 1\n& prune thread 2\n& prune thread 1",
         "line 4: in an overlap, a client's calls stand together"},
        {HEADING "prune thread 1\n& prune thread 1 apart",
         "line 3: in an overlap, a client's calls stand together"},
        {HEADING "prune process 1\n& open process 1",
         "line 3: in an overlap, a client may open only first"},
        {HEADING "close process 1\n& prune process 1",
         "line 3: in an overlap, a client may open only first"},
        {HEADING "prune thread 1 pause\n& prune thread 1 eio",
         "line 3: in an overlap, a client has one injection"},
        {HEADING "prune\n& close", "line 3: a handle cannot be opened or closed while"},
        {HEADING "prune times 10000\n& prune", "line 3: an overlap has at most 10,000 calls"},
    };
    for (size_t i = 0; i < CT_COUNT(mistakes); i++)
        assert_refused(mistakes[i][0], strlen(mistakes[i][0]), mistakes[i][1]);
}

TEST(a_file_that_is_cut_anywhere_is_read_or_refused_within_its_bounds)
{
    static const char whole[] =
        HEADING "key k1 \"\\x41\\\\\"\r\n"
                "add k1 \"a\" noise 9 until T+1h2m schedule AB pause \"sink\" for 1s\n"
                "& get k1 thread 2 apart skewed -1ms # end";
    static ct_program program;
    for (size_t size = 1; size < sizeof whole; size++) {
        char *text = memcpy(ct_alloc(size, 1), whole, size);
        char problem[256] = "";
        bool is_read = ct_replay_parse(text, size, &program, problem, sizeof problem);
        assert_int_equal(is_read, strncmp(problem, "line ", 5) != 0);
        free(text);
    }
    assert_int_equal(program.count, 2);
}

TEST(a_file_at_a_limit_is_read)
{
    assert_int_equal(steps_of("get k100000 times 1000000")->count, 1);
    assert_int_equal(steps_of("prune times 9999 pause 65535 for 6s\n& prune")->count, 2);
    assert_int_equal(
        steps_of("set k1 \"\" noise 50331648 until T\nset k2 \"\" noise 16777216 until T\n"
                 "drop\nset k3 \"\" noise 50331648 until T times 9")
            ->count,
        4);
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
        cmocka_unit_test(so_is_every_client_event_and_point),
        cmocka_unit_test(a_call_that_needs_a_thread_gets_the_first_that_is_free),
        cmocka_unit_test(a_file_as_people_save_it_reads_the_same),
        cmocka_unit_test(version_1_reads_and_deletes_the_keys_of_an_overlap),
        cmocka_unit_test(version_1_pauses_only_the_first_of_several_calls),
        cmocka_unit_test(version_1_begins_each_space_with_its_first_handle_open),
        cmocka_unit_test(the_longest_file_of_version_1_opens_whole),
        cmocka_unit_test(usual_keys_and_noise_are_the_same_for_ever),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        cmocka_unit_test(a_file_that_is_cut_anywhere_is_read_or_refused_within_its_bounds),
        cmocka_unit_test(a_file_at_a_limit_is_read),
        cmocka_unit_test(a_file_past_a_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
