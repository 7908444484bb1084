/* However a lawful store is built and linked, it passes, or is told what to change. */
#include "running.h"

#define BUILD_WITH(compiler)                                               \
    compiler " -shared -fPIC -I\"$SOURCE/cachetest/include\" -o store.so " \
             "\"$SOURCE\"/harness/bridges/templates/c/store.c && "
#define RUN "cachetest run ./store.so --depth quick --only set/replaces-value"

TEST(a_plug_ins_own_symbols_win_even_in_its_constructors)
{
    expect_exit(0, "cachetest run \"$BUILD/namesake.so\" --only set/replaces-value");
}

TEST(jemalloc_works_under_a_moved_clock)
{
    const shell_result *run = expect_exit(
        0, "LD_PRELOAD=libjemalloc.so.2 cachetest run memory --only clock/machine-steps-back");
    assert_string_equal(run->err, "");
    assert_contains(run->out, "1 passed");
}

TEST(a_sanitizer_that_cannot_be_loaded_is_named_with_the_cure)
{
    assert_contains(expect_exit(2, BUILD_WITH("gcc -fsanitize=address") RUN)->err,
                    "-DCACHETEST_SANITIZE=address");
    assert_contains(expect_exit(2, BUILD_WITH("gcc -fsanitize=thread") RUN)->err,
                    "-DCACHETEST_SANITIZE=thread");
    assert_contains(expect_exit(2, BUILD_WITH("clang -fsanitize=undefined") RUN)->err,
                    "-fsanitize-trap=undefined");
}

TEST(other_instrumented_builds_pass)
{
    expect_exit(0, BUILD_WITH("gcc -fsanitize=undefined --coverage") RUN);
    expect_exit(0, BUILD_WITH("clang -fsanitize=undefined -fsanitize-trap=undefined") RUN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_plug_ins_own_symbols_win_even_in_its_constructors),
        SHELL_TEST(jemalloc_works_under_a_moved_clock),
        SHELL_TEST(a_sanitizer_that_cannot_be_loaded_is_named_with_the_cure),
        SHELL_TEST(other_instrumented_builds_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
