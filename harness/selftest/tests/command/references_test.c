/* The reference stores pass. In a sanitized build, this is also the test of the kit's own code. */
#include "running.h"

#ifdef CT_SANITIZED
#define DEPTH "quick"
#else
#define DEPTH "standard"
#endif

TEST(memory_passes)
{
    expect_exit(0, "cachetest run memory --format json --html page --depth " DEPTH);
    assert_string_equal(fitness_for("locks-in-one-process"), "yes");
    assert_string_equal(fitness_for("locks-across-instances"), "no");
    assert_no_scratch_is_left();
}

TEST(bounded_memory_passes)
{
    expect_exit(0, "cachetest run memory --target max_size=50 --format json --depth quick");
    assert_string_equal(text_at(reported_case("capacity/past-full"), "status"), "pass");
}

TEST(sqlite_passes)
{
    /* On a disk, where $TMPDIR may be memory. */
    expect_exit(0, "TMPDIR=\"$BUILD\" cachetest run sqlite --depth quick --only add --only durable "
                   "--only honest");
    expect_exit(0, "cachetest run sqlite --target 'file:?sync=off' --format json --depth " DEPTH);
    assert_string_equal(fitness_for("locks-across-instances"), "yes");
    assert_string_equal(fitness_for("sessions"), "yes");
    assert_no_scratch_is_left();
}

#ifndef CT_SANITIZED
/* A build flag can turn a technique off in silence. */
TEST(every_technique_is_in_force)
{
    expect_exit(
        0, "cachetest run sqlite --format json --only 'atomic/overtake-get' --only '*/one-winner' "
           "--only durable/killed-writer --only honest/failing-set --only clock --only tidy/hit "
           "--only atomic/handover --depth standard");
    size_t i;
    json_t *technique;
    json_array_foreach (json_object_get(shell_json(), "techniques"), i, technique)
        assert_string_equal(text_at(technique, "obstacle"), "");
    assert_int_equal(i, 13);
}

TEST(both_pass_under_valgrind)
{
    const char *cases = "--valgrind --depth quick --only add --only owner --only "
                        "prune/removes-expired --only tidy/reopen --only atomic/overtake-add";
    assert_contains(expect_exit(0, "cachetest run memory %s", cases)->out,
                    "Without:  pauses by instruction");
    expect_exit(0, "cachetest run sqlite %s", cases);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(memory_passes),
        SHELL_TEST(bounded_memory_passes),
        SHELL_TEST(sqlite_passes),
#ifndef CT_SANITIZED
        SHELL_TEST(every_technique_is_in_force),
        SHELL_TEST(both_pass_under_valgrind),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
