#include "running.h"

#define CASES "--only add/after-delete --only add/present --known-failing known --format json"
#define BROKEN RUN_WITH("deletes-nothing") CASES

static const char *status_of(const char *id)
{
    return text_at(reported_case(id), "status");
}

TEST(a_listed_failure_leaves_the_status_alone)
{
    write_file("known", "add/after-delete\n");
    expect_exit(0, BROKEN);
    assert_string_equal(status_of("add/after-delete"), "known-failure");
    assert_string_equal(fitness_for("locks-in-one-process"), "no");
    write_file("known", "# nothing\n");
    expect_exit(1, BROKEN);
    write_file("known", "");
    expect_exit(1, BROKEN);
}

TEST(a_listed_case_must_fail)
{
    write_file("known", "add/*\n");
    expect_exit(1, BROKEN);
    assert_string_equal(status_of("add/present"), "unexpected-pass");
    write_file("known", "? add/*\n");
    expect_exit(0, BROKEN);
    assert_string_equal(status_of("add/present"), "pass");
}

TEST(it_may_be_saved_in_any_usual_way)
{
    write_file("known", "\xef\xbb\xbf\r\n# why\r\n\t ADD/After-Delete  # and why\r\n\r\n");
    expect_exit(0, BROKEN);
    write_file("known", "# why\radd/after-delete");
    expect_exit(0, BROKEN);
    expect_exit(0, "printf 'add/after-delete\\r\\n' | iconv -t UTF-16 >known");
    expect_exit(0, BROKEN);
}

TEST(a_bad_file_is_refused_with_the_cause)
{
    assert_contains(expect_exit(2, BROKEN)->err, "No such file");
    write_file("known", "add/present\r\n\r\nadd/absent\r\n");
    assert_contains(expect_exit(2, BROKEN)->err, "line 3: \"add/absent\" matches no case");
    assert_contains(expect_exit(2, "printf 'a\\0b' >known; " BROKEN)->err, "not text");
    assert_contains(expect_exit(2, "ln -sf /dev/zero known; " BROKEN)->err, "over 256 KiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_listed_failure_leaves_the_status_alone),
        SHELL_TEST(a_listed_case_must_fail),
        SHELL_TEST(it_may_be_saved_in_any_usual_way),
        SHELL_TEST(a_bad_file_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
