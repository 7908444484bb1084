/* An installed copy, moved after its install, and outside projects that build against it. */
#include "installed.h"
#include "shell.h"

#define QUICK_RUN "\"$PREFIX/bin/cachetest\" run --depth quick --format json "
#define PKG_CONFIG \
    "PKG_CONFIG_PATH=$(dirname \"$(find \"$PREFIX\" -name cachetest.pc)\") pkg-config"
#define CMAKE "cmake -G Ninja -DCMAKE_PREFIX_PATH=\"$PREFIX\""

static void assert_verdict(const char *verdict)
{
    assert_string_equal(text_at(shell_json(), "verdict"), verdict);
}

TEST(the_bundled_stores_pass)
{
    expect_exit(0, QUICK_RUN "memory");
    assert_verdict("pass");
    expect_exit(0, QUICK_RUN "sqlite");
    assert_verdict("pass");
}

TEST(the_command_loads_its_own_plugins_and_not_the_build_trees)
{
    expect_exit(0, "cp -r \"$PREFIX\" copy && rm copy/lib/cachetest/memory.so");
    expect_exit(0, "copy/bin/cachetest run sqlite --only add/free-key");
    expect_exit(2, "copy/bin/cachetest run memory");
}

TEST(no_file_names_where_it_was_made)
{
    expect_exit(1, "grep -rIlF -e \"$SOURCE/\" -e \"$BUILD/\" -e \"$INSTALLS\" \"$PREFIX\"");
    expect_exit(1, "readelf -d \"$PREFIX\"/bin/* \"$PREFIX\"/lib/cachetest/*.so | grep PATH");
}

TEST(each_header_stands_alone_in_c_and_in_cxx)
{
    expect_exit(0, "set -e; for header in \"$PREFIX\"/include/cachetest/*.h; do"
                   "  for compiler in 'cc -xc -std=c11' 'c++ -xc++ -std=c++11'; do"
                   "    $compiler -Wall -Wextra -Wpedantic -Werror -fsyntax-only"
                   "      -I \"$PREFIX/include\" -include \"$header\" /dev/null; done; done");
}

static void assert_prefixes(const char *libraries, const char *prefixes)
{
    expect_exit(0, "cd \"$PREFIX\" && nm -g --defined-only -j $(find . %s) >\"$OLDPWD/all\"",
                libraries);
    expect_exit(0, "grep -E '^(%s)_' all", prefixes);
    expect_exit(1, "grep -vE '^((%s)_.*|LLVMFuzzer.*|.*:|)$' all", prefixes);
}

TEST(the_libraries_keep_to_their_prefixes)
{
    assert_prefixes("-name libcachetest_kit.a -o -name libcachetest_cmocka.a", "ct|cachetest");
    assert_prefixes("-name '*.a'", "ct|cachetest|cache");
}

static void copy_a_store(void)
{
    expect_exit(0, "\"$PREFIX/bin/cachetest\" new s && rm -r s/include");
}

TEST(a_store_builds_by_find_package)
{
    copy_a_store();
    expect_exit(0, CMAKE " -S s -B b && cmake --build b");
    expect_exit(0, QUICK_RUN "b/store.so");
    assert_verdict("pass");
}

TEST(a_store_builds_by_pkg_config_and_a_broken_one_fails)
{
    copy_a_store();
    write_file("broken.c", "#include <cachetest/stores.h>\n"
                           "static cache_result keep(void *s, cache_call *c, const cache_key *k)\n"
                           "{ return CACHE_OK; }\n"
                           "const cache_driver *cache_store_driver(void)\n"
                           "{ static cache_driver d; d = cache_memory_driver;\n"
                           "  d.delete_key = keep; return &d; }\n");
    expect_exit(0, "cc -shared -fPIC -pthread -o store.so s/store.c"
                   "   $(" PKG_CONFIG " --cflags --libs cachetest) &&"
                   "cc -shared -fPIC -o broken.so broken.c"
                   "   $(" PKG_CONFIG " --cflags --libs cachetest-memory)");
    expect_exit(0, QUICK_RUN "./store.so --only 'delete/*'");
    assert_verdict("pass");
    expect_exit(1, QUICK_RUN "./broken.so --only 'delete/*'");
    assert_verdict("fail");
}

static void copy_two_programs(void)
{
    expect_exit(
        0,
        "cp \"$SOURCE\"/{harness/selftest/tests/library/sample.c,reference/examples/sessions.c} .");
}

static void run_two_programs(void)
{
    assert_contains(expect_exit(0, "b/sample none 'add/*'")->out, "[       OK ] add/free-key");
    assert_contains(expect_exit(1, "b/sample always-wins 'add/*'")->err, "FAIL add/loser-leaves");
    assert_contains(expect_exit(0, "b/sessions sessions.db")->out, "hello, admin");
}

TEST(the_adapter_and_the_cache_link_by_find_package)
{
    copy_two_programs();
    write_file("CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.21)\n"
               "project(outside C)\n"
               "find_package(cachetest 0.1 REQUIRED)\n"
               "add_executable(sample sample.c)\n"
               "target_link_libraries(sample cachetest::cmocka cachetest::memory)\n"
               "add_executable(sessions sessions.c)\n"
               "target_link_libraries(sessions cachetest::cache cachetest::sqlite)\n");
    expect_exit(0, CMAKE " -B b && cmake --build b");
    run_two_programs();
}

TEST(the_adapter_and_the_cache_link_by_pkg_config)
{
    copy_two_programs();
    expect_exit(0, "mkdir b && cc -o b/sample sample.c"
                   "   $(" PKG_CONFIG " --cflags --libs cachetest-cmocka cachetest-memory) &&"
                   "cc -o b/sessions sessions.c"
                   "   $(" PKG_CONFIG " --cflags --libs cachetest-cache cachetest-sqlite)");
    run_two_programs();
}

TEST(each_pkg_config_file_names_all_that_its_library_needs)
{
    /* A fuzz target gets its store from the program. */
    write_file("main.c", "void *cache_store_driver(void) { return 0; }\n"
                         "int main(void) { return 0; }\n");
    expect_exit(0, "set -e; for file in $(find \"$PREFIX\" -name 'cachetest-*.pc'); do"
                   "  name=$(basename \"$file\" .pc);"
                   "  cc main.c -Wl,--whole-archive -l${name/-/_} -Wl,--no-whole-archive"
                   "     $(" PKG_CONFIG " --libs \"$name\"); done; ./a.out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(the_bundled_stores_pass),
        SHELL_TEST(the_command_loads_its_own_plugins_and_not_the_build_trees),
        SHELL_TEST(no_file_names_where_it_was_made),
        SHELL_TEST(each_header_stands_alone_in_c_and_in_cxx),
        SHELL_TEST(the_libraries_keep_to_their_prefixes),
        SHELL_TEST(a_store_builds_by_find_package),
        SHELL_TEST(a_store_builds_by_pkg_config_and_a_broken_one_fails),
        SHELL_TEST(the_adapter_and_the_cache_link_by_find_package),
        SHELL_TEST(the_adapter_and_the_cache_link_by_pkg_config),
        SHELL_TEST(each_pkg_config_file_names_all_that_its_library_needs),
    };
    return cmocka_run_group_tests(tests, install_and_move, uninstall);
}
