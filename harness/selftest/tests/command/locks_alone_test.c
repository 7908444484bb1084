/* Stores of the zoo, cut down to add, delete_if and any extend. */
#include "running.h"

#define LOCKS(command) "CACHETEST_SPECIMEN=locks:%s cachetest " command " \"$BUILD/zoo/zoo.so\" "
#define RUN LOCKS("run") "--partial --seed 1 --format json "

TEST(it_takes_partial)
{
    assert_contains(expect_exit(2, LOCKS("run"), "lawful/files")->err, "use --partial");
    assert_contains(expect_exit(2, LOCKS("bench") "--partial", "lawful/files")->err, "locks alone");
}

TEST(a_lawful_one_is_fit_for_locks_and_nothing_else)
{
    expect_exit(0, RUN "--depth quick --require locks-across-instances", "lawful/files");
    assert_string_equal(fitness_for("locks-across-instances"), "yes");
    assert_string_equal(fitness_for("cache"), "no");
    assert_string_equal(fitness_for("sessions"), "no");
    expect_exit(0, RUN "--depth quick", "lawful/own-clock");
    expect_exit(0, LOCKS("fuzz") "--partial --seconds 1 --jobs 1", "lawful/files");
}

TEST(each_kind_of_search_reaches_it)
{
    static const char *const faults[][2] = {
        {"key/case-folded", "key"},
        {"time/ttl-in-signed-32-bits", "expiry"},
        {"owner/case-folded", "owner"},
        {"add/loser-writes-its-value", "add"},
        {"race/delete-if-mutex", "atomic/overtake-delete-if"},
        {"race/add-flock", "shared/processes-overtake-add"},
        {"race/add-futex", "atomic/overtake-add"},
        {"kill/stale-lock-file", "shared/killed-holder"},
        {"reopen/releases-lost", "durable/expiries"},
        {"io/failed-add-is-a-yes", "honest/failing-add"},
        {"extend/revives", "extend"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        expect_exit(1, RUN "--only '%s' --fail-fast --no-shrink", faults[i][0], faults[i][1]);
}

TEST(a_finding_has_only_its_own_methods)
{
    expect_exit(1, RUN "--only atomic/overtake-add --out out", "race/add-mutex");
    assert_string_equal(shell("grep -Eoh '(get|set|delete|add) k' out/* | uniq")->out, "add k\n");
    expect_exit(1, LOCKS("replay") "--partial out", "race/add-mutex");
    expect_exit(0, LOCKS("replay") "--partial out", "lawful/handmade-spinlock");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(it_takes_partial),
        SHELL_TEST(a_lawful_one_is_fit_for_locks_and_nothing_else),
        SHELL_TEST(each_kind_of_search_reaches_it),
        SHELL_TEST(a_finding_has_only_its_own_methods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
