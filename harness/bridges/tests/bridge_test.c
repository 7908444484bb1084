/* What every bridge must do: test_bridge LANGUAGE COMMAND, where COMMAND FLAW starts a store. */
#include "base/base.h"
#include "exec/exec.h"
#include "shell.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char *command;

static const cache_key key = {{0x00, 0xff}};
static const cache_value small = {(const uint8_t *)"v", 1};
static const cache_driver *driver;
static void *store;
static cache_call call;

static void fail_test(const char *message)
{
    fail_msg("%s", message);
}

/* The store's standard error goes to the file "printed". */
static void start(const char *flaw)
{
    int own_errors = dup(STDERR_FILENO);
    int printed = open("printed", O_WRONLY | O_CREAT | O_APPEND, 0600);
    dup2(printed, STDERR_FILENO);
    g_autofree char *line = g_strdup_printf("%s %s; echo \"status $?\" >&2", command, flaw);
    char error[512];
    driver = exec_driver(line, fail_test, error, sizeof error);
    dup2(own_errors, STDERR_FILENO);
    close(own_errors);
    close(printed);
    if (!driver)
        fail_msg("%s\n%s", error, shell("cat printed")->out);

    call = (cache_call){.timeout_ms = 5 * CT_MINUTE};
    cache_config config = {.space = "ct_a", .dir = "/d"};
    assert_int_equal(driver->open(&call, &config, &store), CACHE_OK);
}

static void stop(void)
{
    driver->close(store);
    exec_stop();
}

TEST(what_the_store_prints_goes_to_standard_error)
{
    start("none");
    driver->drop(&call, &(cache_config){.space = "ct_b", .dir = "/d"});
    stop();
    assert_string_equal(shell("cat printed")->out,
                        "starting\nopening ct_a\ndropping /d/ct_b\nclosing\nstatus 0\n");
}

TEST(the_name_traits_and_methods_are_the_stores)
{
    start("none");
    cache_traits traits = {0};
    driver->describe(store, &traits);
    assert_int_equal(traits.max_value_size, 70000);
    assert_string_equal(driver->name, "noisy");
    assert_true(driver->add && driver->delete_if && driver->prune);
    stop();

    start("partial");
    assert_true(driver->get && driver->set && driver->delete_key);
    assert_false(driver->add || driver->delete_if || driver->prune);
    stop();
}

static void keep(void *user, const void *data, size_t size)
{
    *(GBytes **)user = g_bytes_new(data, size);
}

TEST(values_cross_whole_at_any_size)
{
    static const size_t sizes[] = {0, 1, 2, 3, 64 * CT_KIB, 16 * CT_MIB + 1};
    start("none");
    ct_random random = {1};
    for (size_t i = 0; i < CT_COUNT(sizes); i++) {
        uint8_t *data = g_malloc(sizes[i] + 1);
        for (size_t at = 0; at < sizes[i]; at++)
            data[at] = (uint8_t)ct_random_next(&random);
        g_autoptr(GBytes) sent = g_bytes_new_take(data, sizes[i]);
        g_autoptr(GBytes) got = NULL;
        assert_int_equal(driver->set(store, &call, &key, (cache_value){data, sizes[i]}, 9),
                         CACHE_OK);
        assert_int_equal(driver->get(store, &call, &key, 8, (cache_sink){keep, &got}), CACHE_OK);
        assert_true(g_bytes_equal(got, sent));
    }
    stop();
}

TEST(errors_and_the_timeout_cross)
{
    start("fails");
    assert_int_equal(driver->set(store, &call, &key, small, 9), CACHE_ERROR);
    assert_contains(call.error, "disk on fire, with 5m0s to go");

    void *other;
    cache_config config = {.space = "ct_b", .dir = "/d", .target = "caf\xc3\xa9"};
    assert_int_equal(driver->open(&call, &config, &other), CACHE_ERROR);
    assert_contains(call.error, "no route to caf\xc3\xa9");
    stop();

    start("full");
    assert_int_equal(driver->set(store, &call, &key, small, 9), CACHE_FULL);
    stop();
}

static const char *run(int status, const char *flaw, const char *options)
{
    return expect_exit(status, "cachetest run --exec \"%s %s\" --seed 1 %s 2>&1", command, flaw,
                       options)
        ->out;
}

TEST(a_lawful_store_passes)
{
    run(0, "none", "--depth quick");
}

TEST(a_broken_store_fails)
{
    assert_contains(run(1, "any-owner", "--only 'owner/*' --fail-fast"), "FAIL owner/");
}

TEST(a_race_inside_the_process_is_found)
{
    assert_contains(run(1, "races", "--only 'atomic/*' --fail-fast"), "FAIL atomic/");
}

TEST(a_crash_is_shown_with_its_last_words)
{
    const char *report = run(1, "crashes", "--only 'value/*' --fail-fast");
    assert_contains(report, "the command exited with status");
    assert_contains(report, "lost my marbles");
}

TEST(a_kept_buffer_is_found)
{
    assert_contains(run(1, "keeps-buffer", "--only 'value/*' --fail-fast"), "FAIL value/");
}

TEST(an_async_store_is_awaited)
{
    run(0, "async", "--only 'set/*'");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    command = argv[2];
    /* Python's bytes cannot be overwritten, and it alone has two kinds of method. */
    const struct CMUnitTest for_python = SHELL_TEST(an_async_store_is_awaited);
    const struct CMUnitTest for_others = SHELL_TEST(a_kept_buffer_is_found);
    const struct CMUnitTest tests[] = {
        SHELL_TEST(what_the_store_prints_goes_to_standard_error),
        SHELL_TEST(the_name_traits_and_methods_are_the_stores),
        SHELL_TEST(values_cross_whole_at_any_size),
        SHELL_TEST(errors_and_the_timeout_cross),
        SHELL_TEST(a_lawful_store_passes),
        SHELL_TEST(a_broken_store_fails),
        SHELL_TEST(a_race_inside_the_process_is_found),
        SHELL_TEST(a_crash_is_shown_with_its_last_words),
        strcmp(argv[1], "python") == 0 ? for_python : for_others,
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
