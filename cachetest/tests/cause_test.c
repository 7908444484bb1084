/* Failures are shrunk on a real store, and then grouped: one bug, one cause. */
#include "file_store.h"
#include "programs.h"
#include "rig.h"
#include "search/cause.h"

typedef struct sighting {
    const char *bug;
    const char *promise;
    const char *steps;
} sighting;

static const cache_traits traits = {CACHE_SHARED | CACHE_DURABLE};

static ct_cause cause_of(const sighting *seen, bool shrunk)
{
    ct_program *program = steps_of(seen->steps);
    rig_result result = rig_run(seen->bug, program);
    assert_int_equal(result.status, CT_FAIL);
    if (shrunk)
        rig_shrink(seen->bug, program, result.violation);
    return ct_cause_of(program, &traits, rig_run(seen->bug, program).failure);
}

static const sighting sightings[] = {
    {SERVES_EXPIRED_ROWS, "expiry", "set k1 \"xyz\" until T+1h handle 2\nget k1 at T+2h"},
    {SERVES_EXPIRED_ROWS, "expiry", "add k1 \"one\" until T+1s\nget k1 at T+9s process 1"},
    {UNLOCKS_WITHIN_ADD, "atomic",
     "add k1 \"a\" until T+1s pause \"openat\" 3\n& add k1 \"b\" until T+1s"},
    {UNLOCKS_WITHIN_ADD, "atomic",
     "add k1 \"a\" until T+1s process 1 pause \"openat\" 3\n& set k1 \"b\" until T+1s process "
     "2\nget k1"},
    {HIDES_WRITE_ERRORS, "honest", "add k1 \"abc\" noise 99 until T+1m short \"write\"\nget k1"},
    {HIDES_WRITE_ERRORS, "honest", "set k1 \"a\" until T+1m eio \"write\"\nget k1"},
};

TEST(sightings_share_a_cause_if_and_only_if_they_share_a_bug)
{
    rig_need_system_calls();
    ct_cause causes[CT_COUNT(sightings)];
    for (size_t i = 0; i < CT_COUNT(sightings); i++) {
        causes[i] = cause_of(&sightings[i], true);
        assert_string_equal(causes[i].promise, sightings[i].promise);
    }
    for (size_t i = 0; i < CT_COUNT(sightings); i++) {
        for (size_t j = 0; j < CT_COUNT(sightings); j++) {
            bool is_one_bug = strcmp(sightings[i].bug, sightings[j].bug) == 0;
            if (ct_same_cause(&causes[i], &causes[j]) != is_one_bug)
                fail_msg("sightings %zu and %zu are %s", i, j, is_one_bug ? "apart" : "together");
        }
    }
}

TEST(an_error_that_is_taken_for_an_answer_is_not_what_a_kill_found)
{
    const ct_failure failure = {CT_MISSING_ROW, CT_GET};
    const ct_cause killed =
        ct_cause_of(steps_of("set k1 \"a\" until T+1s process 1 kill\nget k1"), &traits, &failure);
    const ct_cause damaged =
        ct_cause_of(steps_of("set k1 \"a\" until T+1s eio\nget k1"), &traits, &failure);
    const ct_cause misread =
        ct_cause_of(steps_of("set k1 \"a\" until T+1s\nget k1 eio"), &traits, &failure);
    assert_true(ct_same_cause(&killed, &damaged));
    assert_false(ct_same_cause(&killed, &misread));
    assert_false(ct_same_cause(&misread, &killed));
}

TEST(a_failure_that_was_not_shrunk_is_most_like_its_own_cause)
{
    rig_need_system_calls();
    for (size_t i = 1; i < CT_COUNT(sightings); i += 2) {
        ct_cause unshrunk = cause_of(&sightings[i], false);
        ct_cause own = cause_of(&sightings[i - 1], true);
        for (size_t j = 0; j < CT_COUNT(sightings); j += 2) {
            ct_cause other = cause_of(&sightings[j], false);
            assert_true(j == i - 1 ||
                        ct_likeness(&unshrunk, &own) > ct_likeness(&unshrunk, &other));
        }
    }
}

static ct_cause supposed(const char *steps, ct_violation violation)
{
    const ct_program *program = steps_of(steps);
    return ct_cause_of(program, &traits,
                       &(ct_failure){violation, program->steps[program->count - 1].op});
}

static bool are_one(ct_cause a, ct_cause b)
{
    assert_int_equal(ct_same_cause(&a, &b), ct_same_cause(&b, &a));
    return ct_same_cause(&a, &b);
}

TEST(sequential_bugs_that_need_different_things_are_apart)
{
    ct_cause expiry = supposed("set k1 \"a\" until T+1s\nget k1 at T+1s", CT_PHANTOM_ROW);
    ct_cause value = supposed("set k1 \"a\" repeated 9 until T+1s\nget k1", CT_GARBLED_VALUE);
    ct_cause space = supposed("set k1 \"a\" until T+1s\nget k1 space 2", CT_PHANTOM_ROW);
    ct_cause leak = supposed("set k1 \"a\" until T+1s\nget k1 at T+1s", CT_LEAK);
    assert_false(are_one(expiry, value) || are_one(expiry, space) || are_one(value, space));
    assert_false(are_one(expiry, leak));
    assert_true(are_one(leak, supposed("get k1", CT_LEAK)));
}

TEST(two_methods_that_each_let_go_of_the_lock_are_two_bugs)
{
#define AT_THE_LOCK " pause \"pthread_mutex_lock\" 2\n& set k1 \"b\" until T+1s\nget k1"
    ct_cause add = supposed("add k1 \"a\" until T+1s" AT_THE_LOCK, CT_MISSING_ROW);
    assert_false(are_one(add, supposed("delete_if k1 \"a\"" AT_THE_LOCK, CT_MISSING_ROW)));
    assert_true(are_one(add, supposed("add k1 \"c\" until T+1s" AT_THE_LOCK, CT_PHANTOM_ROW)));
}

TEST(a_symptom_ignores_keys_and_values_but_not_the_violation_or_an_injection)
{
    ct_cause first = supposed("set k1 \"a\" until T+1s\nget k1", CT_MISSING_ROW);
    ct_cause alike = supposed("get k1\nset k2 \"long\" until T+1h\nget k2", CT_MISSING_ROW);
    ct_cause garbled = supposed("set k1 \"a\" until T+1s\nget k1", CT_GARBLED_VALUE);
    ct_cause faulted = supposed("set k1 \"a\" until T+1s eio\nget k1", CT_MISSING_ROW);
    assert_true(ct_same_symptom(&first, &alike));
    assert_false(ct_same_symptom(&first, &garbled) || ct_same_symptom(&first, &faulted));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sightings_share_a_cause_if_and_only_if_they_share_a_bug),
        cmocka_unit_test(an_error_that_is_taken_for_an_answer_is_not_what_a_kill_found),
        cmocka_unit_test(a_failure_that_was_not_shrunk_is_most_like_its_own_cause),
        cmocka_unit_test(sequential_bugs_that_need_different_things_are_apart),
        cmocka_unit_test(two_methods_that_each_let_go_of_the_lock_are_two_bugs),
        cmocka_unit_test(a_symptom_ignores_keys_and_values_but_not_the_violation_or_an_injection),
    };
    rig_start(&file_store, argc, argv);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rig_stop();
    return failures;
}
