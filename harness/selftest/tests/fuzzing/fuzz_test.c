/* cachetest fuzz, with the built-in engine. */
#include "base/base.h"
#include "shell.h"

#include <string.h>

#define ZOO "\"$BUILD/zoo/zoo.so\""
#define FUZZ "CACHETEST_SPECIMEN=%s cachetest fuzz " ZOO " --seed 1 "
#define PYTHON_STORE                                                       \
    "--exec 'PYTHONPATH=$BUILD/share/cachetest/bridges/python python3 -B " \
    "$SOURCE/harness/selftest/tests/bridges/stores/memory.py %s' "

/* The search ends at its finding, so the time allowed only matters if the test fails. */
#define UNTIL_FOUND "--seconds 200 "

static const char *saved_steps(const char *promise)
{
    return expect_exit(0, "tail -n +3 cachetest-findings/%s-1.replay", promise)->out;
}

TEST(the_reference_stores_pass_and_nothing_is_written)
{
    assert_contains(expect_exit(0, "cachetest fuzz memory --seconds 1")->out, "PASS memory: no ");
    assert_contains(expect_exit(0, "cachetest fuzz sqlite --seconds 1")->out, "PASS sqlite: no ");
    expect_exit(1, "test -e cachetest-findings");
    assert_no_scratch_is_left();
}

TEST(lawful_stores_with_limits_or_a_clock_pass)
{
    static const char *const stores[] = {
        "lawful/capacity-3",         "lawful/evicts",           "lawful/values-of-16",
        "lawful/shared-not-durable", "lawful/discards-at-once", "lawful/own-clock-in-whole-seconds",
        "lawful/own-clock-monotonic"};
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++)
        expect_exit(0, FUZZ "--seconds 1 --jobs 1", stores[i]);
}

TEST(a_fault_of_each_family_is_cut_to_a_few_steps_that_fail_again)
{
    static const char *const faults[][2] = {
        {"key/hex-without-padding", "key"},
        {"value/whole-last-chunk-lost", "value"},
        {"too-large/refusal-deletes", "value"},
        {"time/signed-32-bit-seconds", "expiry"},
        {"expiry/old-deadline-survives", "set"},
        {"add/expired-row-blocks-until-read", "add"},
        {"owner/middle-ignored", "owner"},
        {"delete/does-nothing", "delete"},
        {"rows/evicts-past-300", "retain"},
        {"prune/spares-a-row-at-its-expiry", "prune"},
        {"full/add-says-yes", "capacity"},
        {"processes/miss-goes-stale", "shared"},
        {"reopen/deletes-lost", "durable"},
        {"space/one-for-the-process", "space"},
        {"race/add-mutex", "atomic"},
        {"crash/abort-at-close", "tidy"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        expect_exit(1, FUZZ UNTIL_FOUND "--jobs 1", faults[i][0]);
        const char *count =
            expect_exit(0, "grep -vc '^cachetest\\|^#\\|^key' cachetest-findings/%s-1.replay",
                        faults[i][1])
                ->out;
        assert_in_range(g_ascii_strtoull(count, NULL, 10), 1, 5);
        expect_exit(1, "CACHETEST_SPECIMEN=%s cachetest replay " ZOO " cachetest-findings",
                    faults[i][0]);
        expect_exit(0, "cachetest replay sqlite cachetest-findings && rm -r cachetest-findings");
    }
}

TEST(a_race_a_kill_and_an_io_fault_are_saved_with_their_injections)
{
    static const char *const faults[][3] = {
        {"race/add-mutex", " pause \"", "lawful/rwlock"},
        {"kill/buffered-write-lost", "kill ", "lawful/append-only-log"},
        {"io/failed-set-is-kept", " e[a-z]* \"", "lawful/files"},
    };
    const char *replay = "cachetest replay " ZOO " cachetest-findings";
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        expect_exit(1, FUZZ UNTIL_FOUND "--jobs 1", faults[i][0]);
        expect_exit(0, "grep -v '^#' cachetest-findings/*.replay | grep '%s'", faults[i][1]);
        expect_exit(1, "CACHETEST_SPECIMEN=%s %s", faults[i][0], replay);
        expect_exit(0, "CACHETEST_SPECIMEN=%s %s && rm -r cachetest-findings", faults[i][2],
                    replay);
    }
}

TEST(a_finding_says_how_to_run_it_again_and_overwrites_nothing)
{
    const char *command = "CACHETEST_SPECIMEN=add/always-wins";
    expect_exit(0, "mkdir 'my finds' && echo mine >'my finds/add-1.replay'");
    const char *out = expect_exit(1, FUZZ UNTIL_FOUND "--out 'my finds'", "add/always-wins")->out;
    assert_contains(out, "FAIL 'my finds/add-2.replay'   most likely promise \"add\"");
    const char *again = strstr(out, "Again: ") + strlen("Again: ");
    out = expect_exit(1, "%s %.*s", command, (int)strcspn(again, "\n"), again)->out;
    assert_contains(out, "expected no");
    assert_string_equal(expect_exit(0, "cat 'my finds/add-1.replay'")->out, "mine\n");
}

TEST(a_crash_is_shrunk)
{
    const char *out = expect_exit(1, FUZZ UNTIL_FOUND, "crash/abort-on-an-empty-value")->out;
    assert_contains(out, "crashed with SIGABRT");
    assert_string_equal(saved_steps("value"), "set k1 \"\" until T+1s\n");
    assert_no_scratch_is_left();
}

TEST(a_hang_is_shrunk)
{
    const char *out =
        expect_exit(1, FUZZ UNTIL_FOUND "--timeout 1 --jobs 1", "hang/add-spins-until-it-wins")
            ->out;
    assert_contains(out, "hung: no answer");
    assert_string_equal(saved_steps("add"),
                        "set k1 \"a\" until T+1s\nadd k1 \"a\" until T+1s at T\n");
}

TEST(a_store_in_another_language_is_fuzzed_too)
{
    expect_exit(0, "cachetest fuzz " PYTHON_STORE "--seconds 1", "none");
    expect_exit(1, "cachetest fuzz " PYTHON_STORE UNTIL_FOUND, "any-owner");
    assert_contains(saved_steps("owner"), "delete_if k1");
}

TEST(a_store_without_locks_needs_partial)
{
    assert_contains(expect_exit(1, "cachetest fuzz " PYTHON_STORE, "partial")->out, "--partial");
    expect_exit(0, "cachetest fuzz " PYTHON_STORE "--seconds 1 --partial", "partial");
}

TEST(a_run_has_a_short_search_that_shrinks)
{
    const char *out = expect_exit(1, "CACHETEST_SPECIMEN=add/always-wins cachetest run " ZOO
                                     " --only retain/random-programs --seed 1 --depth deep")
                          ->out;
    assert_contains(out, "  2  add ");
    assert_lacks(out, "  3  ");
    assert_contains(out, "point to the promise \"add\"");
}

TEST(an_interruption_gives_no_verdict_and_leaves_nothing)
{
    const shell_result *result = shell("timeout -s INT 1 cachetest fuzz sqlite --seconds 100");
    assert_int_equal(result->status, 124);
    assert_lacks(result->out, "PASS");
    assert_no_scratch_is_left();
}

TEST(bad_usage_is_refused_before_any_search)
{
    static const char *const mistakes[][2] = {
        {"", "which store?"},
        {"memory sqlite", "one store"},
        {"memory --seconds 0", "--seconds takes a whole number"},
        {"memory --engine honggfuzz", "builtin, afl"},
        {"memory --engine afl", "cachetest_add_fuzzer"},
        {"memory --out file/below", "--out: cannot write"},
        {"memory --input missing", "cannot read missing"},
    };
    write_file("file", "");
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
        assert_contains(expect_exit(2, "cachetest fuzz %s", mistakes[i][0])->err, mistakes[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(the_reference_stores_pass_and_nothing_is_written),
        SHELL_TEST(lawful_stores_with_limits_or_a_clock_pass),
        SHELL_TEST(a_fault_of_each_family_is_cut_to_a_few_steps_that_fail_again),
        SHELL_TEST(a_race_a_kill_and_an_io_fault_are_saved_with_their_injections),
        SHELL_TEST(a_finding_says_how_to_run_it_again_and_overwrites_nothing),
        SHELL_TEST(a_crash_is_shrunk),
        SHELL_TEST(a_hang_is_shrunk),
        SHELL_TEST(a_store_in_another_language_is_fuzzed_too),
        SHELL_TEST(a_store_without_locks_needs_partial),
        SHELL_TEST(a_run_has_a_short_search_that_shrinks),
        SHELL_TEST(an_interruption_gives_no_verdict_and_leaves_nothing),
        SHELL_TEST(bad_usage_is_refused_before_any_search),
    };
    /* A sanitizer puts the command on trial, and the reference stores are enough for that. */
    if (CT_SANITIZED)
        cmocka_set_test_filter("the_reference_stores_*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
