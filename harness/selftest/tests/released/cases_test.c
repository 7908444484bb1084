/* Users keep case ids in their known failures and CI jobs, so none may go. */
#include "released.h"

TEST(every_released_case_is_listed)
{
    expect_exit(0, "cachetest list >listed && cut -d' ' -f1 listed >ids");
    assert_string_equal(expect_exit(1, "grep -vxFf ids " FROZEN "/case_ids.txt")->out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(every_released_case_is_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
