/* Whatever cannot be judged is exit 2, with its cause. */
#include "running.h"

static void refuses(const char *command, const char *cause)
{
    const shell_result *result = expect_exit(2, "%s", command);
    assert_contains(result->err, cause);
    assert_string_equal(result->out, "");
}

TEST(bad_options_are_named)
{
    refuses("cachetest run", "which store?");
    refuses("cachetest walk", "no command \"walk\"");
    refuses("cachetest run memory sqlite", "one store");
    refuses("cachetest run redis redis://:hush@host", "\"redis://:***@host\" is left over");
    refuses("cachetest run --exec python3 store.py", "its whole command in quotes");
    refuses("cachetest run --exec ' '", "--exec takes a command");
    refuses("cachetest run memory --frob", "--frob");
    refuses("cachetest run memory --seed -1", "--seed takes a whole number");
    refuses("cachetest run memory --depth abyssal", "quick, standard, deep");
    refuses("cachetest run memory --only 'nothing/*'", "\"nothing/*\" matches no case");
    refuses("cachetest run memory --skip nothing", "\"nothing\" matches no case");
    refuses("cachetest run memory --skip '*'", "no case to run");
    refuses("cachetest run memory --target \"$(printf %05000d 0)\"", "at most 4095 bytes");
    refuses("cachetest serve plugin x", "own use");
}

TEST(letter_case_and_stray_spaces_do_not_matter)
{
    expect_exit(0, "cachetest Run MEMORY --only ' Add/Present ' --seed $'7\\r' --format ' JSON'");
    assert_int_equal(json_integer_value(json_object_get(shell_json(), "seed")), 7);
    assert_string_equal(text_at(reported_case("add/present"), "status"), "pass");
}

TEST(a_store_that_will_not_load_is_not_judged)
{
    write_file("text.so", "not a library");
    write_file("empty.c", "int nothing;");
    expect_exit(0, "cc -shared -fPIC empty.c -o empty.so");
    refuses("cachetest run ./missing.so", "no such file");
    refuses("cachetest run memroy", "those bundled are memory");
    refuses("cachetest run tmp", "a folder");
    refuses("cachetest run empty.c", "build it first");
    refuses("cachetest run text.so", "cannot be loaded");
    refuses("cachetest run empty.so", "CACHE_STORE_EXPORT");
    refuses(RUN_WITH("from-the-future"), "newer ABI 3");
    refuses(RUN_WITH("has-no-get"), "no get");
    refuses(RUN_WITH("refuses-to-open") "--target there --format json", "no answer from there");
    refuses(RUN_WITH("crashes-in-open"), "open: crashed with SIGSEGV");
    refuses("TMPDIR=nowhere cachetest run memory", "cannot make a folder in nowhere");
    assert_no_scratch_is_left();
}

TEST(a_run_in_which_no_case_ran_is_no_pass)
{
    assert_contains(expect_exit(2, "cachetest run memory --only shared")->err,
                    "nothing was judged");
}

TEST(a_refusal_loses_no_file)
{
    write_file("report", "last week's");
    write_file("known", "add/present");
    refuses(RUN_WITH("refuses-to-open") "--output report --html page", "no answer");
    refuses("cachetest run memory --output report --html ./report", "would overwrite");
    refuses("cachetest run memory --known-failing known --output known", "would overwrite");
    refuses("cachetest run --exec 'python3 \"./known\"' --output known", "would overwrite");
    refuses("cachetest run memory --output no/such/folder", "No such file");
    refuses("cachetest run memory --html tmp", "Is a directory");
    assert_string_equal(expect_exit(0, "cat report known; test ! -e page")->out,
                        "last week'sadd/present");
}

TEST(a_report_that_cannot_be_written_is_no_pass)
{
    refuses("cachetest run memory --only add/present >/dev/full", "No space left");
    expect_exit(2, "cachetest run memory --only add/present --output /dev/full");
    refuses("cachetest list >/dev/full", "No space left");
    refuses("cachetest replay memory \"$SOURCE/fuzz/corpus/long-owner.replay\" >/dev/full",
            "No space left");
    expect_exit(1, RUN_WITH("deletes-nothing") "--only add/after-delete >/dev/full");
}

TEST(partial_accepts_a_store_with_no_add)
{
    assert_contains(expect_exit(1, RUN_WITH("has-no-add") "--only add")->out, "--partial");
    expect_exit(0, RUN_WITH("has-no-add") "--partial --depth quick --format json");
    assert_string_equal(fitness_for("cache"), "yes");
    assert_string_equal(fitness_for("locks-in-one-process"), "no");
}

TEST(every_case_is_listed_once_and_explained)
{
    assert_string_equal(expect_exit(0, "cachetest list | cut -d' ' -f1 | sort | uniq -d")->out, "");
    expect_exit(0, "cachetest run memory --depth quick --format json");
    size_t cases = json_array_size(json_object_get(shell_json(), "cases"));
    expect_exit(0, "test $(cachetest list | wc -l) = %zu", cases);
    assert_lacks(expect_exit(0, "for id in $(cachetest list | cut -d' ' -f1); do "
                                "cachetest explain $id || exit; done")
                     ->out,
                 "(null)");
    assert_contains(expect_exit(0, "cachetest explain OWNER")->out, "owner/present");
    assert_lacks(expect_exit(0, "cachetest list 'add/*'")->out, "set/");
    refuses("cachetest explain add/nothing", "no case or promise");
}

TEST(help_and_version_go_to_standard_output)
{
    assert_contains(expect_exit(0, "cachetest --help")->out, "cachetest run");
    assert_contains(expect_exit(0, "cachetest run --help")->out, "--known-failing");
    assert_contains(expect_exit(0, "cachetest --version")->out, "cachetest 0.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(bad_options_are_named),
        SHELL_TEST(letter_case_and_stray_spaces_do_not_matter),
        SHELL_TEST(a_store_that_will_not_load_is_not_judged),
        SHELL_TEST(a_run_in_which_no_case_ran_is_no_pass),
        SHELL_TEST(a_refusal_loses_no_file),
        SHELL_TEST(a_report_that_cannot_be_written_is_no_pass),
        SHELL_TEST(partial_accepts_a_store_with_no_add),
        SHELL_TEST(every_case_is_listed_once_and_explained),
        SHELL_TEST(help_and_version_go_to_standard_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
