/* harness/servers leaves nothing behind, however its command ends. */
#include "shell.h"

#include <unistd.h>

#define SERVERS "\"$SOURCE/harness/servers\""

/* As a command: notes the server's folder and process, and then goes on. */
#define NOTING                                                                        \
    "sh -c 'folder=$(echo \"$CACHETEST_TARGET\" | grep -o \"/tmp/cachetest-[^/]*\");" \
    " echo \"$folder $(cat \"$folder/pid\")\"; "

static void assert_gone(const char *noted)
{
    g_auto(GStrv) words = g_strsplit_set(noted, " \n", -1);
    assert_true(g_strv_length(words) > 2 && g_str_has_prefix(words[0], "/tmp/cachetest-"));
    expect_exit(0, "timeout 60 sh -c 'while [ -e %s ]; do sleep 0.02; done'", words[0]);
    /* A process that has ended has no command line, even while nobody has reaped it. */
    assert_string_equal(shell("head -c 1 /proc/%s/cmdline", words[1])->out, "");
}

TEST(the_commands_status_is_passed_on)
{
    assert_gone(expect_exit(7, SERVERS " with memcached " NOTING "exit 7'")->out);
}

TEST(a_signal_to_the_script_still_cleans_up)
{
    assert_gone(expect_exit(143, SERVERS " with redis " NOTING "kill -TERM $PPID'")->out);
    assert_gone(expect_exit(137, SERVERS " with redis " NOTING "kill -KILL $PPID'")->out);
}

TEST(the_server_outlasts_a_ctrl_c_for_as_long_as_the_command_does)
{
    const shell_result *result = expect_exit(
        130, "setsid --wait env --default-signal=INT " SERVERS " with redis " NOTING
             "trap : INT; kill -INT 0; sleep 0.3; redis-cli -s \"$folder/socket\" ping'");
    assert_contains(result->out, "PONG");
    assert_gone(result->out);
}

TEST(every_kind_starts_for_an_ordinary_user)
{
    const char *kinds[] = {"postgres", "mysql", "redis", "memcached"};
    const char *as = geteuid() ? "" : "setpriv --reuid=65534 --regid=65534 --clear-groups";
    expect_exit(0, "cp " SERVERS " . && chmod 755 .");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        assert_gone(expect_exit(0, "%s ./servers with %s " NOTING "'", as, kinds[i])->out);
}

TEST(start_and_stop_are_separate_commands_too)
{
    assert_gone(expect_exit(0, "export CACHETEST_TARGET=$(" SERVERS " start redis); " NOTING
                               "' && " SERVERS " stop \"$CACHETEST_TARGET\"")
                    ->out);
}

TEST(bad_usage_is_refused)
{
    assert_contains(expect_exit(2, SERVERS " with oracle true")->err, "no such kind");
    assert_contains(expect_exit(2, SERVERS " with redis")->err, "usage");
    assert_contains(expect_exit(2, SERVERS " stop \"$TMPDIR\"")->err, "names no server");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(the_commands_status_is_passed_on),
        SHELL_TEST(a_signal_to_the_script_still_cleans_up),
        SHELL_TEST(the_server_outlasts_a_ctrl_c_for_as_long_as_the_command_does),
        SHELL_TEST(every_kind_starts_for_an_ordinary_user),
        SHELL_TEST(start_and_stop_are_separate_commands_too),
        SHELL_TEST(bad_usage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
