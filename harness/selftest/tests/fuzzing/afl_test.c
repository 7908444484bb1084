/* Fuzz targets: under AFL++, under libFuzzer, and as the command's workers. */
#include "shell.h"

#define FUZZERS "\"$BUILD/fuzzers\""

/* The search ends at its finding, so the time allowed only matters if the test fails. */
#define UNTIL_FOUND " --seed 1 --seconds 200 "

#define TOMBSTONE "set k1 \"\\x7fDEL\\xc0\\xdeZ\\x01\" until T+1m\nget k1 at T\n"
#define OVERFLOW "set k1 \"a\" repeated 24 until T+1s\n"

static const char *saved_steps(void)
{
    return expect_exit(0, "tail -n +3 cachetest-findings/* && rm -r cachetest-findings")->out;
}

TEST(afl_finds_nothing_in_the_reference_stores)
{
    expect_exit(0, "ASAN_OPTIONS=symbolize=1 cachetest fuzz " FUZZERS
                   "/memory_fuzz --engine afl --seconds 2");
    expect_exit(0, "cachetest fuzz " FUZZERS "/sqlite_fuzz --engine afl --seconds 2");
    assert_no_scratch_is_left();
}

TEST(afl_finds_a_magic_constant_that_blind_generation_does_not)
{
    expect_exit(0, "cachetest fuzz " FUZZERS "/hidden_faults_fuzz --target tombstone --seconds 2");
    /* The loss of a short-lived row passes for early expiry, which is another finding. */
    expect_exit(1, "cachetest fuzz " FUZZERS "/hidden_faults_fuzz --target tombstone"
                   " --allow early-expiry --engine afl" UNTIL_FOUND);
    assert_string_equal(saved_steps(), TOMBSTONE);
}

TEST(a_target_is_not_mistaken_for_a_plug_in)
{
    assert_contains(expect_exit(2, "cachetest run " FUZZERS "/memory_fuzz")->err,
                    "only for cachetest fuzz and replay");
}

TEST(when_afl_gives_up_nothing_is_judged)
{
    const shell_result *result = expect_exit(2, "AFL_HANG_TMOUT=0 cachetest fuzz " FUZZERS
                                                "/memory_fuzz --engine afl --seconds 5");
    assert_contains(result->err, "AFL_HANG_TMOUT");
}

TEST(a_project_builds_its_own_targets_against_a_moved_install)
{
    write_file("CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.21)\n"
               "project(mine C)\n"
               "find_package(cachetest REQUIRED)\n"
               "cachetest_add_fuzzer(with_afl store.c)\n"
               "cachetest_add_fuzzer(with_libfuzzer LIBFUZZER store.c)\n"
               "target_link_libraries(with_afl PRIVATE cachetest::memory)\n"
               "target_link_libraries(with_libfuzzer PRIVATE cachetest::memory)\n");
    expect_exit(0, "cp \"$SOURCE/harness/selftest/tests/fuzzing/hidden_faults.c\" store.c && "
                   "cmake --install \"$BUILD\" --prefix first && mv first 'my kit' && "
                   "cmake -B b -DCMAKE_PREFIX_PATH=\"$PWD/my kit\" && cmake --build b");

    const char *out = expect_exit(1, "'my kit/bin/cachetest' fuzz b/with_afl --target overflow "
                                     "--engine afl" UNTIL_FOUND)
                          ->out;
    assert_contains(out, "heap-buffer-overflow");
    expect_exit(1, "'my kit/bin/cachetest' replay b/with_afl --target overflow cachetest-findings");
    expect_exit(0, "'my kit/bin/cachetest' replay b/with_afl cachetest-findings");
    assert_string_equal(saved_steps(), OVERFLOW);

    expect_exit(0, "mkdir corpus && ! CACHETEST_TARGET=overflow b/with_libfuzzer -seed=1 "
                   "-max_total_time=200 -dict='my kit/share/cachetest/afl/programs.dict' corpus "
                   "'my kit/share/cachetest/afl/seeds'");
    expect_exit(1,
                "'my kit/bin/cachetest' fuzz b/with_libfuzzer --target overflow --input crash-*");
    assert_string_equal(saved_steps(), OVERFLOW);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(afl_finds_nothing_in_the_reference_stores),
        SHELL_TEST(afl_finds_a_magic_constant_that_blind_generation_does_not),
        SHELL_TEST(a_target_is_not_mistaken_for_a_plug_in),
        SHELL_TEST(when_afl_gives_up_nothing_is_judged),
        SHELL_TEST(a_project_builds_its_own_targets_against_a_moved_install),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
