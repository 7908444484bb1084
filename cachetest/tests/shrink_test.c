#include "file_store.h"
#include "programs.h"
#include "rig.h"
#include "shrink/shrink.h"

#define CLUTTERED                                                    \
    HEADING "key k1 \"\\xff/\\x01\"\n"                               \
            "get k2 at T+7s handle 2\n"                              \
            "add k1 \"\\x00x\" noise 900 until T+3d keys 40 tight\n" \
            "prune at T+9s\n"                                        \
            "set k2 \"zz\" until T-5ms times 70\n"                   \
            "close\n"                                                \
            "delete_if k1 \"zz\" at T+4d patient\n"

typedef bool fault(const ct_step *step);

static bool has_such_a_step(void *user, ct_program *candidate)
{
    size_t flawed_step;
    assert_null(ct_program_flaw(candidate, &flawed_step));
    EACH_STEP (candidate, step) {
        if ((*(fault **)user)(step))
            return true;
    }
    return false;
}

static void assert_shrinks(fault *shows, int64_t deadline_us, const char *expected)
{
    ct_program *program = parsed(CLUTTERED);
    assert_int_equal(ct_shrink(program, &(ct_shrinking){has_such_a_step, &shows, deadline_us}),
                     deadline_us > 0);
    assert_reads(program, expected);
}

static bool writes_over_255_bytes(const ct_step *step)
{
    return ct_is(step->op, CT_TAKES_EXPIRY) && step->value.size > 255;
}

static bool has_a_slash(const ct_step *step)
{
    return memchr(step->key.bytes, '/', CACHE_KEY_SIZE);
}

static bool fills_33_rows(const ct_step *step)
{
    return ct_is(step->op, CT_TAKES_EXPIRY) && step->spread && step->again + 1 >= 33;
}

static bool locks_for_over_an_hour(const ct_step *step)
{
    return step->op == CT_ADD && step->expires - step->at > CT_HOUR;
}

TEST(only_what_the_fault_needs_is_left)
{
    assert_shrinks(writes_over_255_bytes, INT64_MAX,
                   HEADING "set k1 \"a\" repeated 256 until T+1s\n");
    assert_shrinks(has_a_slash, INT64_MAX,
                   HEADING "key k1 \"a/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\"\nget k1 at T\n");
    assert_shrinks(fills_33_rows, INT64_MAX, HEADING "set k1 \"a\" until T+1s keys 33\n");
    assert_shrinks(locks_for_over_an_hour, INT64_MAX, HEADING "add k1 \"a\" until T+1d at T\n");
}

TEST(past_the_deadline_the_program_is_left_whole)
{
    char *whole = ct_replay_text(parsed(CLUTTERED), NULL);
    assert_shrinks(has_a_slash, 0, whole);
    free(whole);
}

static void assert_shrinks_on(const char *bug, ct_violation kept, const char *steps,
                              const char *expected)
{
    ct_program *program = steps_of(steps);
    rig_shrink(bug, program, kept);
    char text[512];
    CT_FORMAT(text, HEADING "%s", expected);
    assert_reads(program, text);
}

#define SET_UP "set k3 \"x\" until T+1h keys 5 handle 2\nget k4 process 3\ndelete k3 space 2\n"

TEST(a_sequential_bug_loses_its_clients_injections_and_set_up)
{
    assert_shrinks_on(SERVES_EXPIRED_ROWS, CT_PHANTOM_ROW,
                      SET_UP "add k1 \"owner\" until T+3h process 1 pause \"none\" schedule BAB\n"
                             "& get k2 thread 2 apart\n"
                             "get k1 at T+2d process 2 restless\n",
                      "set k1 \"a\" until T+1s\nget k1 at T+2s\n");
}

TEST(a_race_keeps_two_threads_and_one_pause)
{
    rig_need_system_calls();
    assert_shrinks_on(UNLOCKS_WITHIN_ADD, CT_MISSING_ROW,
                      SET_UP
                      "add k1 \"one\" until T+1h process 1 schedule ABCAB pause \"openat\" 3\n"
                      "& get k1 process 2 pause \"openat\"\n"
                      "& add k1 \"two\" until T+1h thread 3 apart\n"
                      "get k2 eio \"openat\"\n",
                      "add k1 \"a\" until T+1s at T thread 1 pause \"openat\" 3\n"
                      "& add k1 \"b\" until T+1s at T thread 3\n");
}

TEST(a_kill_keeps_its_process_and_the_row_that_it_harms)
{
    rig_need_system_calls();
    assert_shrinks_on(WRITES_IN_PLACE, CT_MISSING_ROW,
                      SET_UP "set k1 \"old\" until T+1h process 2\n"
                             "set k1 \"new\" until T+1h process 1 kill \"write\"\n"
                             "& get k2 thread 1\n"
                             "get k1 handle 2\n",
                      "set k1 \"a\" until T+1m\n"
                      "set k1 \"b\" until T+1m process 1 kill \"write\"\n"
                      "get k1 at T\n");
}

TEST(a_smaller_program_that_fails_otherwise_is_passed_over)
{
    const char *bugs = CUTS_LONG_VALUES LOSES_SHORT_VALUES;
    const char *steps = "set k1 \"xy\" noise 300 until T+1h\nget k1\n";
    assert_shrinks_on(bugs, CT_GARBLED_VALUE, steps,
                      "set k1 \"a\" repeated 9 until T+1s\nget k1 at T\n");
    assert_shrinks_on(bugs, CT_NO_VIOLATION, steps, "set k1 \"a\" until T+1s\nget k1 at T\n");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_the_fault_needs_is_left),
        cmocka_unit_test(past_the_deadline_the_program_is_left_whole),
        cmocka_unit_test(a_sequential_bug_loses_its_clients_injections_and_set_up),
        cmocka_unit_test(a_race_keeps_two_threads_and_one_pause),
        cmocka_unit_test(a_kill_keeps_its_process_and_the_row_that_it_harms),
        cmocka_unit_test(a_smaller_program_that_fails_otherwise_is_passed_over),
    };
    rig_start(&file_store, argc, argv);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rig_stop();
    return failures;
}
