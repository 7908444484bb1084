#include "testing.h"

#include "finding/counterexample.h"

#include <stdlib.h>

static void expect_printed(const ct_counterexample *counterexample, bool colour,
                           const char *expected)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    ct_counterexample_print(out, counterexample, colour);
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
}

TEST(calls_line_up_in_columns)
{
    static const ct_counterexample counterexample = {
        .count = 3,
        .lines = {{1, "", "add", "k1", "\"holder\" until T+2s", "at T", "ok", "", false, 0, 0},
                  {.args = "... 8 more calls"},
                  {10, "", "get", "k1", "", "at T+2s", "\"holder\"", "expected a miss", true, 0,
                   0}},
        .legend = "k1 = 00ff"};
    expect_printed(&counterexample, false,
                   "   1  add  k1 \"holder\" until T+2s  at T     -> ok\n"
                   "      ... 8 more calls\n"
                   "  10  get  k1                      at T+2s  -> \"holder\"    expected a miss\n"
                   "  k1 = 00ff\n");
}

TEST(bars_show_order_whatever_the_scale)
{
    static const ct_counterexample counterexample = {
        .timeline = true,
        .count = 3,
        .lines = {
            {0, "one", "delete", "k1", "", "", "ok", "", false, -5, 1000000},
            {0, "two", "delete", "k1", "", "", "ok", "", false, 7, 8},
            {0, "two", "get", "k1", "", "", "never returned", "", false, 1000000, INT64_MAX}}};
    expect_printed(&counterexample, false,
                   "  one  |-----|    delete  k1  -> ok\n"
                   "  two    |-|      delete  k1  -> ok\n"
                   "  two        |->  get     k1  -> never returned\n");
}

#define LONG_TEXT "123456789 123456789 123456789 123456789 123456789"

TEST(long_text_upsets_no_other_line)
{
    static const ct_counterexample counterexample = {
        .count = 2,
        .lines = {{1, "", "get", "", "", "", LONG_TEXT, LONG_TEXT, false, 0, 0},
                  {2, "", "get", "", "", "", "miss", "wrong", true, 0, 0}}};
    expect_printed(&counterexample, true,
                   "  1  get  -> " LONG_TEXT "\n"
                   "     ^ " LONG_TEXT "\n"
                   "\033[31m  2  get  -> miss    wrong\033[0m\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_line_up_in_columns),
        cmocka_unit_test(bars_show_order_whatever_the_scale),
        cmocka_unit_test(long_text_upsets_no_other_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
