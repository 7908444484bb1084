/* cachetest new, from an installed copy. */
#include "installed.h"
#include "shell.h"

/* What is left out is slow, and tries the bridge more than the template. */
#define ARGS                                                                         \
    "--depth quick --skip clock --skip shared --skip honest --skip 'tidy/*-values' " \
    "--skip 'value/*large*' --format json --output ../report"

/*
 * make test starts the language's own test runner, and the template's test runs make check.
 * Debian's toolchains come first, since they are the oldest that the templates support.
 */
static void start_a_store(const char *language)
{
    expect_exit(0,
                "set -e; PATH=$PREFIX/bin:/usr/bin:$PATH;"
                "export CARGO_NET_OFFLINE=true GOPROXY=off ARGS=\"" ARGS "\";"
                "cachetest new \"My \\\"first' store\" --lang %s >said;"
                "next=$(tail -n 1 said);"
                "(eval \"${next%%check}test\" >&2);"
                "printf 'cachetest replay 2\\nget k1\\n' >a.replay;"
                "make -C My* replay ARGS=../a.replay >&2; cat report",
                language);
    assert_string_equal(text_at(shell_json(), "verdict"), "pass");
    assert_string_equal(text_at(json_object_get(shell_json(), "store"), "name"), "my-first-store");
}

TEST(a_c_store_works)
{
    start_a_store("c");
}

TEST(a_rust_store_works)
{
    start_a_store("rust");
}

TEST(a_go_store_works)
{
    start_a_store("go");
}

TEST(a_python_store_works)
{
    start_a_store("python");
}

TEST(a_node_store_works)
{
    start_a_store("Node");
}

TEST(a_ruby_store_works)
{
    start_a_store("ruby");
}

TEST(a_php_store_works)
{
    start_a_store("php");
}

TEST(a_java_store_works)
{
    start_a_store("java");
}

TEST(make_check_prints_the_report_alone_and_fails_with_it)
{
    expect_exit(2, "cachetest new . >&2 && sed -i 's/now < found/now <= found/' store.c &&"
                   "make check ARGS=\"--only 'expiry/*' --no-shrink --format json\"");
    assert_string_equal(text_at(shell_json(), "verdict"), "fail");
}

TEST(the_c_store_builds_with_cmake)
{
    expect_exit(0, "cachetest new s && cmake -S s -B b -DCMAKE_PREFIX_PATH=\"$PREFIX\" &&"
                   "cmake --build b && cachetest run b/store.so --only 'add/*' &&"
                   "ctest --test-dir b -N -V | grep 'bin/cachetest.*run.*store.so'");
}

TEST(a_file_is_never_overwritten_and_nothing_is_left_half_made)
{
    expect_exit(0, "mkdir -p s/.github/workflows && echo mine >s/.github/workflows/cachetest.yml");
    assert_contains(expect_exit(2, "cachetest new s")->err, "cachetest.yml already exists");
    assert_string_equal(shell("ls -A s; cat s/.github/*/*")->out, ".github\nmine\n");
}

TEST(a_link_to_nowhere_is_not_written_through)
{
    expect_exit(2, "mkdir s && ln -s ../elsewhere s/store.c && cachetest new s");
    expect_exit(0, "test -L s/store.c && test ! -e elsewhere");
}

TEST(other_files_in_the_folder_are_no_obstacle)
{
    expect_exit(0, "echo mine >notes && cachetest new . && test -s store.c && grep mine notes");
    expect_exit(0, "cachetest new a/b/c/ && test -s a/b/c/store.c");
    assert_contains(expect_exit(0, "cachetest new -- -odd")->out, "cd ./-odd &&");
}

TEST(bad_usage_is_refused)
{
    assert_contains(expect_exit(2, "cachetest new")->err, "one folder");
    assert_contains(expect_exit(2, "cachetest new a b")->err, "one folder");
    assert_contains(expect_exit(2, "cachetest new ''")->err, "one folder");
    assert_contains(expect_exit(2, "cachetest new a --lang cobol")->err, "c, rust, go, python");
    assert_contains(expect_exit(2, "touch f && cachetest new f")->err, "cannot make the folder f");
    expect_exit(0, "test ! -e a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_c_store_works),
        SHELL_TEST(a_rust_store_works),
        SHELL_TEST(a_go_store_works),
        SHELL_TEST(a_python_store_works),
        SHELL_TEST(a_node_store_works),
        SHELL_TEST(a_ruby_store_works),
        SHELL_TEST(a_php_store_works),
        SHELL_TEST(a_java_store_works),
        SHELL_TEST(make_check_prints_the_report_alone_and_fails_with_it),
        SHELL_TEST(the_c_store_builds_with_cmake),
        SHELL_TEST(a_file_is_never_overwritten_and_nothing_is_left_half_made),
        SHELL_TEST(a_link_to_nowhere_is_not_written_through),
        SHELL_TEST(other_files_in_the_folder_are_no_obstacle),
        SHELL_TEST(bad_usage_is_refused),
    };
    return cmocka_run_group_tests(tests, install_and_move, uninstall);
}
