/* A command that breaks the protocol, as the user of cachetest run meets it. */
#include "shell.h"

#include <string.h>

#define RUN(deed)                                                                             \
    "cachetest run --exec 'bash \"$SOURCE/harness/selftest/tests/bridges/stores/unruly.sh\" " \
    "\"" deed "\"' "

static void assert_nothing_is_left(void)
{
    assert_no_scratch_is_left();
    expect_exit(0, "test -s pids && for pid in $(<pids); do test ! -e /proc/$pid || exit; done");
}

static void expect_failure(const char *run, const char *cause)
{
    const char *report = expect_exit(1, "%s --only value/empty", run)->out;
    assert_contains(report, "FAIL value/empty");
    assert_contains(report, cause);
    assert_contains(report, "| my last words");
    assert_nothing_is_left();
}

TEST(junk_is_quoted)
{
    expect_failure(RUN("echo Welcome"), "printed `Welcome`, which is not a reply");
}

TEST(a_reply_to_another_call_is_named)
{
    expect_failure(RUN("id=999"), "answered the wrong call: id 999, which was never sent");
}

TEST(an_endless_line_is_cut_off)
{
    expect_failure(RUN("tr -c { { </dev/zero"), "the line is over 128 MiB long");
}

TEST(a_stall_is_a_hang)
{
    expect_failure(RUN("sleep 600") "--timeout 2", "hung: no answer in 2 s");
}

TEST(a_death_has_its_cause)
{
    expect_failure(RUN("exit 3"), "the command exited with status 3");
    expect_failure(RUN("kill -KILL \\$\\$"), "the command was killed by SIGKILL");
}

TEST(a_command_that_never_says_hello_is_not_judged)
{
    const char *said = expect_exit(2, "cachetest run --exec 'echo no such module >&2; false'")->err;
    assert_contains(said, "the command exited with status 1");
    assert_contains(said, "no such module");
}

TEST(a_store_that_cannot_start_gets_one_sentence)
{
    static const char *const examples[][2] = {
        {"no-such-toolchain store", "no-such-toolchain: not found"},
        {"python3 imports.py", "ModuleNotFoundError: No module named 'absent' (imports.py:1)"},
        {"python3 garbled.py", "SyntaxError: invalid syntax (garbled.py:2)"},
        {"node imports.cjs", "Error: Cannot find module 'absent'"},
        {"ruby -r absent -e 1", "cannot load such file -- absent (LoadError)"},
        {"php -d log_errors=1 -d display_errors=0 imports.php", "Class \"Absent\" not found"},
        {"java Absent", "Could not find or load main class Absent"},
    };
    write_file("imports.py", "import absent\n");
    write_file("garbled.py", "\nclass class\n");
    write_file("imports.php", "<?php new Absent();\n");
    write_file("imports.cjs", "require('absent');\n");
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        const char *said = expect_exit(2, "cachetest run --exec '%s'", examples[i][0])->err;
        assert_contains(said, examples[i][1]);
        assert_string_equal(strchr(said, '\n'), "\n");
    }
}

TEST(an_interruption_leaves_nothing_behind)
{
    expect_exit(130,
                "%s & until test -e stalled; do kill -0 $! || exit; sleep 0.02; done; "
                "kill -INT $!; wait $!",
                RUN("touch stalled; sleep 600"));
    assert_nothing_is_left();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(junk_is_quoted),
        SHELL_TEST(a_reply_to_another_call_is_named),
        SHELL_TEST(an_endless_line_is_cut_off),
        SHELL_TEST(a_stall_is_a_hang),
        SHELL_TEST(a_death_has_its_cause),
        SHELL_TEST(a_command_that_never_says_hello_is_not_judged),
        SHELL_TEST(a_store_that_cannot_start_gets_one_sentence),
        SHELL_TEST(an_interruption_leaves_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
