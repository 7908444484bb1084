/* Where system calls are forbidden, a fault is injected all the same, or the report says not. */
#include "running.h"

#include <sys/syscall.h>

#define WITHOUT "\"$BUILD/forbid\" %d env "
#define SETS "--only honest/failing-set --format json "

static const char *first_unchecked(void)
{
    json_t *cache = json_object_get(json_object_get(shell_json(), "fit_for"), "cache");
    const char *text = json_string_value(json_array_get(json_object_get(cache, "unchecked"), 0));
    return text ? text : "";
}

TEST(a_write_is_cut_short_without_pidfd_getfd)
{
    expect_exit(1, WITHOUT ZOO("io/short-write-is-the-whole") SETS, SYS_pidfd_getfd);
}

TEST(a_request_is_delayed_without_pidfd_getfd)
{
    expect_exit(
        1, WITHOUT ZOO("connection/late-reply-answers-the-next-call") "--only honest/stalled-call",
        SYS_pidfd_getfd);
}

TEST(a_plug_in_loses_nothing_without_pidfd_getfd)
{
    expect_exit(0, WITHOUT ZOO("lawful/fcntl-lock") SETS "--depth quick", SYS_pidfd_getfd);
    assert_lacks(first_unchecked(), "forbidden");
}

TEST(what_cannot_reach_a_helper_process_is_unchecked)
{
    expect_exit(0, WITHOUT "cachetest run \"$BUILD/forking.so\" --seed 7 " SETS, SYS_pidfd_getfd);
    assert_contains(first_unchecked(), "pidfd_getfd is forbidden");
}

TEST(so_is_what_needs_another_forbidden_call)
{
    expect_exit(0, WITHOUT ZOO("lawful/files") SETS "--depth quick", SYS_process_vm_readv);
    assert_contains(first_unchecked(), "process_vm_readv is forbidden");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_write_is_cut_short_without_pidfd_getfd),
        SHELL_TEST(a_request_is_delayed_without_pidfd_getfd),
        SHELL_TEST(a_plug_in_loses_nothing_without_pidfd_getfd),
        SHELL_TEST(what_cannot_reach_a_helper_process_is_unchecked),
        SHELL_TEST(so_is_what_needs_another_forbidden_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
