/* Plug-ins that were built against the released store.h. */
#include "released.h"

#define CASES                                                                              \
    " --depth quick --only add --only set --only delete --only owner --only prune --only " \
    "'atomic/overtake-add*' --format json"

TEST(a_lawful_plug_in_passes_with_its_claims_read)
{
    expect_exit(0, "cachetest run " LAWFUL CASES);
    const char *name = NULL;
    int shared = 0, evicts = 0, max_value_size = 0, capacity = 0;
    assert_int_equal(json_unpack(shell_json(), "{s:{s:s, s:b, s:b, s:i, s:i}}", "store", "name",
                                 &name, "shared", &shared, "evicts", &evicts, "max_value_size",
                                 &max_value_size, "capacity", &capacity),
                     0);
    assert_string_equal(name, "abi1");
    assert_false(shared);
    assert_true(evicts);
    assert_int_equal(max_value_size, 70000);
    assert_int_equal(capacity, 300);
}

/* A run in which every case is skipped has status 2. */
TEST(its_optional_prune_is_found)
{
    expect_exit(0, "cachetest run " LAWFUL " --depth quick --only prune");
}

TEST(it_is_given_the_target_and_its_error_is_read)
{
    expect_exit(0, "cachetest run " LAWFUL " --only add/present --target here");
    assert_contains(expect_exit(2, "cachetest run " LAWFUL " --target there")->err,
                    "nothing is at there");
}

TEST(a_broken_plug_in_fails_for_its_fault)
{
    assert_contains(expect_exit(1, "cachetest run " BROKEN " --depth quick --only owner")->out,
                    "delete_if");
    expect_exit(0, "cachetest run " BROKEN " --depth quick --only set");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_lawful_plug_in_passes_with_its_claims_read),
        SHELL_TEST(its_optional_prune_is_found),
        SHELL_TEST(it_is_given_the_target_and_its_error_is_read),
        SHELL_TEST(a_broken_plug_in_fails_for_its_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
