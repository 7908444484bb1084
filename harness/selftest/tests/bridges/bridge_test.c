/*
 * What every bridge must do: test_bridge LANGUAGE MEMORY FILES. The last two are commands that
 * start a store, given the name of a flaw.
 */
#include "base/base.h"
#include "contract/name.h"
#include "exec/exec.h"
#include "shell.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char *language;
static const char *memory;
static const char *files;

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
    g_autofree char *line = g_strdup_printf("%s %s; echo \"status $?\" >&2", memory, flaw);
    char error[512];
    driver = exec_driver(line, 1, fail_test, error, sizeof error);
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

    start("lock");
    assert_true(driver->add && driver->delete_if && driver->extend);
    assert_false(driver->get || driver->set || driver->delete_key || driver->touch);
    stop();

    start("partial");
    assert_true(driver->get && driver->set && driver->delete_key);
    assert_false(driver->add || driver->delete_if || driver->prune);
    assert_false(driver->touch || driver->extend); /* some have one that takes other arguments */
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

/* Each answer of the store "echo" follows from the arguments that it was given. */
TEST(renewals_counters_names_and_forever_cross)
{
    start("echo");
    cache_traits traits = {0};
    driver->describe(store, &traits);
    assert_int_equal(traits.flags, CACHE_SYNCED | CACHE_FOREVER | CT_TEXT_KEYS);
    cache_key named;
    ct_key_for_name(&(ct_name){7, "\xf0\x9f\x94\x91/\xc3\xa9"}, &named);
    assert_int_equal(driver->extend(store, &call, &named, small, 9, 8), CACHE_ERROR);
    assert_contains(call.error, "extend \xf0\x9f\x94\x91/\xc3\xa9 v 9 8");
    assert_int_equal(driver->clear(store, &call), CACHE_ERROR);
    assert_contains(call.error, "clear");

    assert_int_equal(driver->touch(store, &call, &named, CACHE_NEVER, 8), CACHE_OK);
    assert_int_equal(driver->touch(store, &call, &named, 9, 8), CACHE_NO);
    int64_t total = 0;
    int64_t least = -(INT64_C(1) << 53);
    assert_int_equal(driver->increment(store, &call, &named, least, 9, 7, &total), CACHE_OK);
    assert_int_equal(total, least + 9 - 7);
    stop();
}

static bool is(const char *name)
{
    return strcmp(language, name) == 0;
}

TEST(an_answer_of_the_wrong_type_is_named)
{
    if (is("go") || is("java")) /* the compiler sees to that */
        skip();
    start("lock");
    assert_int_equal(driver->add(store, &call, &key, small, 9, 8), CACHE_ERROR);
    assert_true(g_regex_match_simple("^add returned \\w+, and must return true or false$",
                                     call.error, G_REGEX_CASELESS, 0));
    stop();
}

static const char *run(int status, const char *command, const char *flaw, const char *options)
{
    return expect_exit(status, "cachetest run --exec \"%s %s\" --seed 1 %s 2>&1", command, flaw,
                       options)
        ->out;
}

/* A deep search ends at its first find, so it costs nothing more, and outlasts a busy machine. */
static const char *failure_of(const char *command, const char *flaw, const char *cases)
{
    g_autofree char *options =
        g_strdup_printf("--only '%s' --depth deep --fail-fast --no-shrink", cases);
    return run(1, command, flaw, options);
}

TEST(a_lawful_store_passes)
{
    run(0, memory, "none", "--depth quick --skip '*/many-rows' --skip '*/every-byte'");
}

TEST(a_broken_store_fails)
{
    assert_contains(failure_of(memory, "any-owner", "owner/stranger"), "FAIL owner/");
}

TEST(a_race_inside_the_process_is_found)
{
    if (is("php")) /* it has no threads */
        skip();
    assert_contains(failure_of(memory, "races", "atomic"), "FAIL atomic/");
}

TEST(a_crash_is_shown_with_its_last_words)
{
    const char *report = failure_of(memory, "crashes", "value/empty");
    assert_contains(report, "the command exited with status");
    assert_contains(report, "lost my marbles");
}

TEST(a_kept_buffer_is_found)
{
    if (is("python") || is("ruby") || is("php")) /* the store is given strings to keep */
        skip();
    assert_contains(failure_of(memory, "keeps-buffer", "add"), "the buffer that it was lent");
    /* The case's own value, unlike the shrunk one, is long enough to show what wrote over it. */
    assert_contains(run(1, memory, "keeps-buffer", "--only value/own-copy --format json"), "<only");
}

TEST(a_returned_slice_that_changes_is_found)
{
    if (!is("go"))
        skip();
    assert_contains(failure_of(memory, "reuses-slice", "set"), "a slice that Get had returned");
}

TEST(an_async_store_is_awaited)
{
    if (!is("python")) /* it alone has two kinds of method */
        skip();
    /* The sockets with which its event loop wakes itself are not for the kit to fail. */
    assert_lacks(run(0, memory, "async", "--only set --only honest"), "failing I/O");
}

TEST(a_lawful_shared_store_passes_pauses_kills_and_failing_calls)
{
    const char *report = run(0, files, "none",
                             "--partial --depth quick --only 'shared/processes-*' --only honest "
                             "--only '*/killed-writer'");
    const char *in_force = strstr(report, "In force: ");
    assert_non_null(in_force);
    g_autofree char *techniques = g_strndup(in_force, strcspn(in_force + sizeof "In force", ":"));
    assert_contains(techniques, "pauses at system calls");
    assert_contains(techniques, "kills");
}

TEST(a_race_between_processes_is_found)
{
    const char *flaw = is("node") ? "in-place" : "no-lock";
    const char *race = is("node") ? "*/processes-overtake-set" : "*/processes-overtake-add";
    assert_contains(failure_of(files, flaw, race), "paused at");
}

TEST(a_write_that_a_kill_tears_is_found)
{
    assert_contains(failure_of(files, "in-place", "durable/killed-writer"), "killed at write");
}

TEST(a_hidden_error_is_found)
{
    assert_contains(failure_of(files, "hides-errors", "honest/failing-get"), "given E");
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    language = argv[1];
    memory = argv[2];
    files = argv[3];
    const struct CMUnitTest tests[] = {
        SHELL_TEST(what_the_store_prints_goes_to_standard_error),
        SHELL_TEST(the_name_traits_and_methods_are_the_stores),
        SHELL_TEST(values_cross_whole_at_any_size),
        SHELL_TEST(errors_and_the_timeout_cross),
        SHELL_TEST(renewals_counters_names_and_forever_cross),
        SHELL_TEST(an_answer_of_the_wrong_type_is_named),
        SHELL_TEST(a_lawful_store_passes),
        SHELL_TEST(a_broken_store_fails),
        SHELL_TEST(a_race_inside_the_process_is_found),
        SHELL_TEST(a_crash_is_shown_with_its_last_words),
        SHELL_TEST(a_kept_buffer_is_found),
        SHELL_TEST(a_returned_slice_that_changes_is_found),
        SHELL_TEST(an_async_store_is_awaited),
        SHELL_TEST(a_lawful_shared_store_passes_pauses_kills_and_failing_calls),
        SHELL_TEST(a_race_between_processes_is_found),
        SHELL_TEST(a_write_that_a_kill_tears_is_found),
        SHELL_TEST(a_hidden_error_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
