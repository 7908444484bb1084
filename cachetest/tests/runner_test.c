/* Whole programs, each on a store with one bug and on the same store without it. */
#include "file_store.h"
#include "programs.h"
#include "rig.h"

static rig_result expect_pass(const char *bug, const char *steps)
{
    rig_result result = rig_run(bug, steps_of(steps));
    if (result.status != CT_PASS)
        fail_msg("status %d: %s", result.status, result.failure->message);
    assert_int_equal(result.violation, CT_NO_VIOLATION);
    return result;
}

static size_t count_injected(const ct_history *history)
{
    size_t count = 0;
    for (uint32_t i = 0; i < history->count; i++)
        count += history->calls[i].injected;
    return count;
}

/* The lawful store has to meet every injection too, or its pass would say nothing. */
static void expect_caught(const char *bug, const char *steps, ct_violation violation,
                          ct_operation failing)
{
    size_t injections = 0;
    const ct_program *program = steps_of(steps);
    EACH_STEP (program, step)
        injections += step->injection.action != CT_NO_ACTION;
    assert_int_equal(count_injected(expect_pass(NO_BUG, steps).history), injections);

    rig_result result = rig_run(bug, program);
    assert_int_equal(result.status, CT_FAIL);
    assert_string_equal(ct_violation_name(result.violation), ct_violation_name(violation));
    assert_int_equal(result.failure->op, failing);
}

TEST(a_sequence_gives_the_violation_of_its_first_wrong_answer)
{
    const char *steps = "set k1 \"abc\" until T+1s\n"
                        "set k2 \"0123456789\" until T+1s\n"
                        "get k1 at T+1s-1ms\n"
                        "get k2 handle 2\n"
                        "add k1 \"holder\" until T+2s at T+1s\n";
    expect_caught(LOSES_SHORT_VALUES, steps, CT_MISSING_ROW, CT_GET);
    expect_caught(CUTS_LONG_VALUES, steps, CT_GARBLED_VALUE, CT_GET);
    expect_caught(SERVES_EXPIRED_ROWS, steps, CT_PHANTOM_ROW, CT_ADD);
    expect_caught(CUTS_LONG_VALUES LOSES_SHORT_VALUES, steps, CT_MISSING_ROW, CT_GET);
}

TEST(spaces_are_apart_and_a_drop_starts_afresh)
{
    expect_pass(
        NO_BUG,
        "set k1 \"a\" until T+1h keys 3\nget k1 space 2\nclose\nget k1 keys 4\ndrop\nget k1");
    expect_pass(SERVES_EXPIRED_ROWS, "set k1 \"a\" until T+1s\ndrop\nget k1 at T+1s");
}

TEST(a_program_that_needs_a_missing_method_is_skipped)
{
    rig_result result = rig_run(NO_BUG, steps_of("get k1\nprune"));
    assert_int_equal(result.status, CT_SKIP);
    assert_string_equal(result.failure->message, "the store has no prune");
}

TEST(a_race_is_caught_between_threads_and_between_processes)
{
    rig_need_system_calls();
    static const char *const clients[][2] = {
        {"thread 1", "thread 2"}, {"thread 1 apart", "thread 2 apart"}, {"process 1", "process 2"}};
    for (size_t i = 0; i < CT_COUNT(clients); i++) {
        char steps[256];
        /* The third file is the draft, or with the bug the lock once more. */
        CT_FORMAT(steps,
                  "add k1 \"a\" until T+1s %s pause \"openat\" 3\n& add k1 \"b\" until T+1s %s",
                  clients[i][0], clients[i][1]);
        expect_caught(UNLOCKS_WITHIN_ADD, steps, CT_MISSING_ROW, CT_ADD);
    }
    expect_pass(UNLOCKS_WITHIN_ADD, "add k1 \"a\" until T+1s\n& add k1 \"b\" until T+1s");
}

TEST(a_write_that_meets_a_fault_may_fail_but_not_lie)
{
    rig_need_system_calls();
    expect_caught(HIDES_WRITE_ERRORS, "set k1 \"a\" until T+1s eio \"write\"\nget k1",
                  CT_MISSING_ROW, CT_GET);
    expect_caught(HIDES_WRITE_ERRORS, "set k1 \"a\" noise 99 until T+1s short \"write\"\nget k1",
                  CT_GARBLED_VALUE, CT_GET);
    expect_pass(HIDES_WRITE_ERRORS, "set k1 \"a\" until T+1s eio \"write\" 2\nget k1");
}

TEST(a_killed_write_leaves_the_old_row_or_the_new)
{
    rig_need_system_calls();
#define REWRITE "set k1 \"old\" until T+1s\nset k1 \"new\" noise 6000 until T+1s process 1 "
    expect_caught(WRITES_IN_PLACE, REWRITE "kill \"write\"\nget k1", CT_MISSING_ROW, CT_GET);
    expect_caught(WRITES_IN_PLACE, REWRITE "tear \"write\"\nget k1", CT_GARBLED_VALUE, CT_GET);
    expect_pass(WRITES_IN_PLACE, REWRITE "kill \"renameat\"\nget k1");
    expect_pass(WRITES_IN_PLACE, REWRITE "\nkill process 1\nget k1 process 1");
}

TEST(a_process_that_ends_unasked_has_crashed)
{
    expect_caught(DIES_IN_DELETE, "delete k1 process 1", CT_CRASH, CT_DELETE);
}

TEST(a_fault_during_a_race_shows_what_neither_does_alone)
{
    rig_need_system_calls();
#define FIRST "add k1 \"a\" until T+1s "
#define SECOND "\n& add k1 \"b\" until T+1s "
    expect_caught(GOES_ON_UNLOCKED, FIRST "pause \"write\"" SECOND "emfile \"openat\"",
                  CT_MISSING_ROW, CT_ADD);
    assert_true(expect_pass(GOES_ON_UNLOCKED, FIRST "pause \"write\"" SECOND).end.blocked);
    expect_pass(GOES_ON_UNLOCKED, FIRST SECOND "emfile \"openat\"");
}

TEST(a_kill_during_a_race_frees_the_client_that_waits)
{
    rig_need_system_calls();
    rig_result result =
        expect_pass(NO_BUG, FIRST "process 1 kill \"write\"" SECOND "process 2\nget k1");
    assert_true(result.end.blocked);
    assert_int_equal(count_injected(result.history), 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sequence_gives_the_violation_of_its_first_wrong_answer),
        cmocka_unit_test(spaces_are_apart_and_a_drop_starts_afresh),
        cmocka_unit_test(a_program_that_needs_a_missing_method_is_skipped),
        cmocka_unit_test(a_race_is_caught_between_threads_and_between_processes),
        cmocka_unit_test(a_write_that_meets_a_fault_may_fail_but_not_lie),
        cmocka_unit_test(a_killed_write_leaves_the_old_row_or_the_new),
        cmocka_unit_test(a_process_that_ends_unasked_has_crashed),
        cmocka_unit_test(a_fault_during_a_race_shows_what_neither_does_alone),
        cmocka_unit_test(a_kill_during_a_race_frees_the_client_that_waits),
    };
    rig_start(&file_store, argc, argv);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rig_stop();
    return failures;
}
