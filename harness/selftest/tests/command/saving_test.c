/* run --out, and replaying what it saves. */
#include "running.h"

#include <unistd.h>

#define ON_THE_ZOO "CACHETEST_SPECIMEN=%s cachetest %s \"$BUILD/zoo/zoo.so\" "
#define TEN_TIMES "out out out out out out out out out out"

/* A deep search ends at its first find, so it costs no more, and outlasts a busy machine. */
#define SAVING "--seed 7 --depth deep --out out --format json "

static json_t *the_only_finding(void)
{
    assert_int_equal(json_array_size(reported_findings()), 1);
    return json_array_get(reported_findings(), 0);
}

/* Returns the steps of the one file that is saved, once it has been replayed. */
static const char *saved_steps(const char *store, const char *only, const char *lawful_store)
{
    expect_exit(1, ON_THE_ZOO SAVING "--only %s", store, "run", only);
    json_t *finding = the_only_finding();
    assert_true(number_at(finding, "reproduced", "of") > 0);
    assert_int_equal(number_at(finding, "reproduced", "failed"),
                     number_at(finding, "reproduced", "of"));
    g_autofree char *listing = g_strconcat(text_at(finding, "replay"), "\n", NULL);
    assert_string_equal(expect_exit(0, "ls out/*")->out, listing);

    assert_contains(expect_exit(1, ON_THE_ZOO TEN_TIMES, store, "replay")->out,
                    ": 0 passed, 10 failed, 0 skipped");
    assert_contains(expect_exit(0, ON_THE_ZOO "out", lawful_store, "replay")->out, ": 1 passed");
    assert_no_scratch_is_left();
    return expect_exit(0, "tail -n +3 out/*.replay")->out;
}

static void assert_matches(const char *text, const char *pattern)
{
    if (!g_regex_match_simple(pattern, text, G_REGEX_ANCHORED, 0))
        fail_msg("%s\ndoes not match %s", text, pattern);
}

TEST(a_sequential_fault_is_a_file)
{
    assert_matches(saved_steps("add/loser-renews", "add/takeover", "lawful/rwlock"),
                   "(set|add) k1 .*\nadd k1 .*\n(get|add) k1 .*\n$");
}

TEST(a_race_between_threads_is_a_file)
{
    assert_matches(saved_steps("race/add-mutex", "atomic/overtake-add", "lawful/rwlock"),
                   "add k1 .* thread \\d pause .*\n& add k1 .* thread \\d\n$");
}

TEST(a_race_between_processes_is_a_file)
{
    assert_matches(saved_steps("processes/lock-covers-a-process-in-shared-memory",
                               "shared/processes-overtake-add", "lawful/shared-memory"),
                   "(.*\n)?.* pause .*\n& .*\n(.*\n)?$");
    expect_exit(0, "grep -q ' process [0-9]' out/*.replay");
}

TEST(a_kill_is_a_file)
{
    assert_matches(saved_steps("kill/truncate-then-write", "durable/killed-writer", "lawful/files"),
                   "(set|add) k1 .* process 1 kill .*\nget k1 .*\n$");
}

TEST(a_space_that_will_not_open_again_is_a_file)
{
    assert_matches(saved_steps("io/first-open-leaves-half-a-file", "honest/failing-first-open",
                               "lawful/files"),
                   "open .*\n");
}

TEST(an_io_fault_is_a_file)
{
    assert_matches(saved_steps("io/failed-set-is-kept", "honest/failing-set", "lawful/files"),
                   "(set k1 .*\n)?set k1 .* e[a-z]+ \"\\w+\".*\nget k1 .*\n$");
}

TEST(the_writes_that_filled_the_store_are_one_line)
{
    assert_matches(saved_steps("full/add-says-yes", "capacity/past-full", "lawful/bounded"),
                   "set k1 .* keys 50\nadd k2 .*\nget k2 .*\n$");
    assert_contains(expect_exit(1, ON_THE_ZOO "out", "full/add-says-yes", "replay")->out,
                    "the first of 50 such keys");
}

TEST(a_saved_race_outlives_an_edit_to_the_store)
{
    expect_exit(1, "cachetest run \"$BUILD/racy.so\" " SAVING "--only atomic/overtake-add");
    assert_contains(expect_exit(0, "cat %s", text_at(the_only_finding(), "replay"))->out,
                    " pause \"pthread_");
    assert_contains(expect_exit(1, "cachetest replay \"$BUILD/edited-racy.so\" " TEN_TIMES)->out,
                    ": 0 passed, 10 failed");
    expect_exit(0, "cachetest replay memory out");
}

TEST(a_leak_saves_its_history_and_says_how_often_it_recurred)
{
    expect_exit(1, ON_THE_ZOO SAVING "--only tidy/hit", "leak/memory-on-a-hit", "run");
    json_t *finding = the_only_finding();
    assert_true(json_is_null(json_object_get(finding, "replay")));
    assert_true(number_at(finding, "reproduced", "failed") > 0);
    assert_matches(text_at(finding, "details"),
                   "(?s).*Saved: out/tidy-1.jsonl.*failed again [1-5] of [1-5] times");
    assert_string_equal(text_at(finding, "history"), "out/tidy-1.jsonl");
    assert_contains(expect_exit(0, "cat out/tidy-1.jsonl")->out, "\"op\":\"get\"");
    assert_contains(expect_exit(0, "cachetest check out/tidy-1.jsonl")->out, "PASS");
}

TEST(a_failure_that_no_program_repeats_saves_a_history_that_fails)
{
    expect_exit(1, "ONCE=$PWD/lied " RUN_WITH("deletes-nothing") SAVING "--only add/after-delete");
    json_t *finding = the_only_finding();
    assert_true(json_is_null(json_object_get(finding, "replay")));
    assert_matches(text_at(finding, "details"), "(?s).*failed again 0 of [1-5] times");
    assert_contains(expect_exit(1, "cachetest check %s", text_at(finding, "history"))->out,
                    "no order allows this");
}

TEST(nothing_is_written_unasked_or_for_a_lawful_store)
{
    expect_exit(1, RUN_WITH("deletes-nothing") "--only delete --format json");
    assert_true(json_is_null(json_object_get(the_only_finding(), "replay")));
    expect_exit(0, "cachetest run memory --only delete --out out");
    assert_string_equal(expect_exit(0, "find . -mindepth 1")->out, "./tmp\n");
}

TEST(no_file_is_lost_and_none_is_saved_twice)
{
    expect_exit(0, "mkdir out && echo mine >out/delete-1.replay");
    for (int i = 0; i < 2; i++) {
        assert_contains(expect_exit(1, RUN_WITH("deletes-nothing") "--only delete --out out")->out,
                        "awkward.so out/delete-2.replay\n");
    }
    assert_string_equal(expect_exit(0, "ls out; cat out/delete-1.replay")->out,
                        "delete-1.replay\ndelete-2.replay\nmine\n");
}

TEST(the_saved_line_can_be_pasted)
{
    const char *out =
        expect_exit(1, RUN_WITH("deletes-nothing") "--only delete --out \"it's new/deep\"")->out;
    assert_contains(out, "Saved: ");
    const char *saved = strstr(out, "Saved: ") + strlen("Saved: ");
    out = expect_exit(1, "HABIT=deletes-nothing %.*s", (int)strcspn(saved, "\n"), saved)->out;
    assert_contains(out, "expected a miss");
}

TEST(a_folder_that_cannot_be_written_in_is_refused_before_the_run)
{
    static const char *const mistakes[][2] = {
        {"file", "Not a directory"}, {"file/below", "Not a directory"},
        {"''", "Not a directory"},   {"dangling", "Not a directory"},
        {"locked", "denied"},        {"locked/below", "denied"},
    };
    expect_exit(0, "echo mine >file && ln -s nowhere dangling && mkdir -m 555 locked");
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        if (g_str_has_prefix(mistakes[i][0], "locked") && geteuid() == 0)
            continue; /* no folder is locked to root */
        const shell_result *result =
            expect_exit(2, RUN_WITH("deletes-nothing") "--only delete --out %s", mistakes[i][0]);
        assert_contains(result->err, "--out: cannot write in");
        assert_contains(result->err, mistakes[i][1]);
        assert_string_equal(result->out, "");
    }
    assert_string_equal(expect_exit(0, "cat file")->out, "mine\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_sequential_fault_is_a_file),
        SHELL_TEST(a_race_between_threads_is_a_file),
        SHELL_TEST(a_race_between_processes_is_a_file),
        SHELL_TEST(a_kill_is_a_file),
        SHELL_TEST(a_space_that_will_not_open_again_is_a_file),
        SHELL_TEST(an_io_fault_is_a_file),
        SHELL_TEST(the_writes_that_filled_the_store_are_one_line),
        SHELL_TEST(a_saved_race_outlives_an_edit_to_the_store),
        SHELL_TEST(a_leak_saves_its_history_and_says_how_often_it_recurred),
        SHELL_TEST(a_failure_that_no_program_repeats_saves_a_history_that_fails),
        SHELL_TEST(nothing_is_written_unasked_or_for_a_lawful_store),
        SHELL_TEST(no_file_is_lost_and_none_is_saved_twice),
        SHELL_TEST(the_saved_line_can_be_pasted),
        SHELL_TEST(a_folder_that_cannot_be_written_in_is_refused_before_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
