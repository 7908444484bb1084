/* Outside projects that take the kit in by FetchContent, from a git repository. */
#include "shell.h"

/* The checkout itself may be shallow, hold uncommitted changes, or be no repository at all. */
static void start_a_project(const char *settings, const char *targets)
{
    expect_exit(0, "set -e; unset \"${!GIT_@}\"; git init -q -b main kit;"
                   "cp -r \"$SOURCE\"/{CMakeLists.txt,docs,cachetest,reference,fuzz,harness} kit;"
                   "cd kit; git add -f .;"
                   "git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false"
                   "    commit -qm Snapshot");
    g_autofree char *project = g_strdup_printf(
        "cmake_minimum_required(VERSION 3.21)\n"
        "project(outside C)\n"
        "%s"
        "include(FetchContent)\n"
        "FetchContent_Declare(cachetest GIT_REPOSITORY file://${CMAKE_SOURCE_DIR}/kit\n"
        "                     GIT_TAG main)\n"
        "FetchContent_MakeAvailable(cachetest)\n"
        "%s",
        settings, targets);
    write_file("CMakeLists.txt", project);
}

static const char *built(void)
{
    return expect_exit(0, "find b -name '*.o' -o -name '*.a' -o -name '*.so'")->out;
}

TEST(a_store_gets_the_header_and_the_command_and_no_more)
{
    start_a_project("", "add_library(store MODULE store.c)\n"
                        "target_link_libraries(store PRIVATE cachetest::store)\n"
                        "install(TARGETS store DESTINATION lib)\n"
                        "enable_testing()\n"
                        "add_test(NAME contract COMMAND cachetest::cachetest run\n"
                        "         $<TARGET_FILE:store> --depth quick)\n");
    expect_exit(0, "cp \"$SOURCE/harness/bridges/templates/c/store.c\" . &&"
                   "cmake -B b -G Ninja && cmake --build b");
    assert_contains(expect_exit(0, "ctest --test-dir b --output-on-failure")->out,
                    "0 tests failed out of 1\n");

    expect_exit(0,
                "ninja -C b -t targets all | grep -o 'CMakeFiles/[^/]*\\.dir' | sort -u >targets");
    assert_string_equal(shell("grep -v /cachetest targets")->out, "CMakeFiles/store.dir\n");
    assert_lacks(built(), "/reference/");
    assert_lacks(built(), "/cmocka/");
    expect_exit(0, "grep -x CMAKE_BUILD_TYPE:STRING= b/CMakeCache.txt");
    assert_string_equal(shell("cmake --install b --prefix p >&2; find p -type f")->out,
                        "p/lib/libstore.so\n");
}

TEST(the_libraries_need_neither_the_command_nor_what_it_needs)
{
    start_a_project("set(CACHETEST_COMMAND OFF)\n",
                    "add_executable(sample sample.c)\n"
                    "target_link_libraries(sample cachetest::cmocka cachetest::memory)\n");
    const char *said =
        expect_exit(0, "mkdir pc && cp $(pkg-config --variable=pcfiledir cmocka)/"
                       "cmocka.pc pc && cp \"$SOURCE/harness/selftest/tests/library/sample.c\" ."
                       "&& PKG_CONFIG_LIBDIR=$PWD/pc PKG_CONFIG_PATH="
                       "   cmake -B b -G Ninja && cmake --build b")
            ->out;
    assert_contains(said, "Leaving out the sqlite store");
    assert_contains(expect_exit(0, "b/sample none 'add/*'")->out, "[       OK ] add/free-key");
    assert_lacks(built(), "/harness/");
}

TEST(only_the_adapter_needs_cmocka)
{
    const char *said =
        expect_exit(0, "PKG_CONFIG_LIBDIR=$PWD PKG_CONFIG_PATH="
                       "   cmake -S \"$SOURCE\" -B b -G Ninja -DCACHETEST_COMMAND=OFF")
            ->out;
    assert_contains(said, "Leaving out the cmocka adapter");
    expect_exit(1, "grep -rl '<cmocka.h>' \"$SOURCE/cachetest\"/{include,src}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_store_gets_the_header_and_the_command_and_no_more),
        SHELL_TEST(the_libraries_need_neither_the_command_nor_what_it_needs),
        SHELL_TEST(only_the_adapter_needs_cmocka),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
