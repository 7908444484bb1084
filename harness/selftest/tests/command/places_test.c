/* A report points into the store's own source. */
#include "running.h"

#define SOURCE "\"$SOURCE/harness/selftest/tests/command/placed_store.c\""
#define RACE "--only atomic/overtake-add --depth quick"

/* Returns the report, having seen the text with the fault's line number for its %d. */
static const char *assert_placed(const char *fault, const char *options, const char *format)
{
    const char *number = expect_exit(0, "grep -n '/. %s ./' " SOURCE, fault)->out;
    g_autofree char *expected = g_strdup_printf(format, (int)g_ascii_strtoll(number, NULL, 10));
    const char *out =
        expect_exit(1, "FAULT=%s cachetest run \"$BUILD/placed.so\" --seed 1 %s", fault, options)
            ->out;
    assert_contains(out, expected);
    return out;
}

TEST(a_pause_names_its_line_in_a_run_a_page_and_a_replay)
{
    assert_placed("races", RACE " --out out --html page",
                  "^ paused at placed_store.c:%d in store_add, before pthread_mutex_lock\n");
    assert_contains(expect_exit(0, "cat page")->out, " in store_add, before");
    assert_contains(expect_exit(1, "cachetest replay \"$BUILD/placed.so\" out")->out,
                    " in store_add, before");
}

TEST(without_debug_information_it_names_the_symbol_or_the_address)
{
    expect_exit(0, "strip -g \"$BUILD/placed.so\" -o symbols.so && strip symbols.so -o bare.so");
    assert_true(g_regex_match_simple("paused at symbols.so\\+0x\\w+ in store_add, before",
                                     expect_exit(1, "cachetest run ./symbols.so " RACE)->out, 0,
                                     0));
    assert_true(g_regex_match_simple("paused at bare.so\\+0x\\w+, before",
                                     expect_exit(1, "cachetest run ./bare.so " RACE)->out, 0, 0));
}

TEST(a_fault_deep_in_a_library_names_the_stores_line_and_the_file)
{
    const char *out = assert_placed("drops-on-error", "--only honest/failing-set",
                                    " at placed_store.c:%d in store_set, in ");
    assert_contains(out, " on \"journal.db");
}

TEST(so_do_a_kill_and_a_pause_at_an_instruction)
{
    assert_true(g_regex_match_simple(
        "killed at \\w+.c:\\d+ in \\w+, before rename\\w* on \"draft\"\n +called from \\w+.c:\\d+",
        expect_exit(1, ZOO("kill/unlink-then-rename") "--only durable/killed-writer --out out")
            ->out,
        0, 0));
    assert_true(g_regex_match_simple(
        "paused at \\w+.c:\\d+ in \\w+\n",
        expect_exit(1, ZOO("race/spinlock-tests-then-sets") "--only atomic/handover --out out")
            ->out,
        0, 0));
}

TEST(a_crash_and_a_hang_show_their_stacks)
{
    assert_placed("crashes", "--only delete/removes --no-shrink",
                  "  Stack: libc.so.6\n         placed_store.c:%d in store_delete\n");
    assert_placed("hangs", "--only delete/that-row-alone --no-shrink --timeout 1",
                  " placed_store.c:%d in store_delete\n");
}

TEST(a_leak_names_what_took_it)
{
    assert_placed("leaks", "--only tidy/delete --no-shrink",
                  "  Leaked at: placed_store.c:%d in store_delete\n");
    assert_contains(
        expect_exit(1, ZOO("leak/descriptor-on-a-lost-add") "--only tidy/add --no-shrink")->out,
        "  Leaked at: files.c:");
    assert_contains(expect_exit(1, ZOO("leak/memory-on-a-failed-read") "--no-shrink --only "
                                                                       "tidy/failing-calls-memory")
                        ->out,
                    "  Leaked at: resources.c:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_pause_names_its_line_in_a_run_a_page_and_a_replay),
        SHELL_TEST(without_debug_information_it_names_the_symbol_or_the_address),
        SHELL_TEST(a_fault_deep_in_a_library_names_the_stores_line_and_the_file),
        SHELL_TEST(so_do_a_kill_and_a_pause_at_an_instruction),
        SHELL_TEST(a_crash_and_a_hang_show_their_stacks),
        SHELL_TEST(a_leak_names_what_took_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
