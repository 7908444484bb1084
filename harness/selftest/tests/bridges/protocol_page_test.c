/* The bridge printed in docs/protocol.md, which takes one call at a time, is a working one. */
#include "shell.h"

#define EXTRACT "sed -n '/^```perl/,/^```/{/^```/!p}' \"$SOURCE/docs/protocol.md\""
#define RUN "cachetest run --exec 'perl store.pl' --depth quick "

TEST(the_example_passes)
{
    expect_exit(0, EXTRACT " >store.pl && " RUN "--skip '*/many-rows' --skip '*/every-byte'");
}

TEST(and_fails_once_it_is_broken)
{
    const shell_result *run = expect_exit(
        1, EXTRACT " | sed 's/{now} </{now} <=/' >store.pl && " RUN "--only 'expiry/*'");
    assert_contains(run->out, "FAIL expiry/");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(the_example_passes),
        SHELL_TEST(and_fails_once_it_is_broken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
