/* A plug-in built with the Rust crate: test_rust PLUGIN */
#include "shell.h"

static const char *plugin;

static const char *run(int status, const char *flaw, const char *options)
{
    return expect_exit(status, "cachetest run '%s' --target %s --seed 1 %s", plugin, flaw, options)
        ->out;
}

TEST(a_lawful_store_passes_with_every_method)
{
    const char *report = run(0, "none", "--depth quick");
    assert_contains(report, "PASS rusty");
    assert_contains(report, "values up to 70000");
    assert_lacks(report, "the store has no");
}

/* Its Mutex is a bare futex, which no lock hook sees. */
TEST(a_call_is_paused_between_two_holds_of_a_mutex)
{
    assert_contains(run(1, "races", "--only atomic/overtake-add --no-shrink"), "paused ");
}

TEST(so_is_a_thread_of_the_stores_own)
{
    assert_contains(run(0, "sweeps", "--only atomic/own-thread"), "1 passed");
    assert_contains(run(1, "sweeps-blindly", "--only atomic/own-thread --no-shrink"),
                    "paused at an atomic step");
}

TEST(a_panic_is_a_crash_with_its_message)
{
    const char *report = run(1, "panics", "--only value/empty --no-shrink");
    assert_contains(report, "SIGABRT");
    assert_contains(report, "lost my marbles");
}

TEST(errors_and_the_timeout_cross)
{
    assert_contains(run(1, "fails", "--only value/empty --no-shrink"), "disk on fire, with Some(");
    assert_contains(run(1, "full", "--only value/empty --no-shrink"), "-> full");
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    plugin = argv[1];
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_lawful_store_passes_with_every_method),
        SHELL_TEST(a_call_is_paused_between_two_holds_of_a_mutex),
        SHELL_TEST(so_is_a_thread_of_the_stores_own),
        SHELL_TEST(a_panic_is_a_crash_with_its_message),
        SHELL_TEST(errors_and_the_timeout_cross),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
