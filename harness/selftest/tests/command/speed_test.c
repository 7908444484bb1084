#include "running.h"

static void assert_has_figures(json_t *scores, const char *name, size_t rows)
{
    assert_string_equal(text_at(scores, "name"), name);
    assert_int_equal(json_array_size(json_object_get(scores, "results")), rows);
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(scores, "results"), i, row) {
        assert_int_equal(json_integer_value(json_object_get(row, "threads")), i % 2 ? 3 : 1);
        assert_true(json_number_value(json_object_get(row, "calls_per_second")) > 0);
        assert_true(json_number_value(json_object_get(row, "p50_us")) <=
                    json_number_value(json_object_get(row, "p99_us")));
    }
}

TEST(a_store_is_timed_beside_its_reference)
{
    expect_exit(0, "HABIT=has-no-add cachetest bench " AWKWARD
                   " --seconds 1 --threads 3 --format json");
    assert_has_figures(json_object_get(shell_json(), "store"), "awkward", 6);
    assert_has_figures(json_object_get(shell_json(), "reference"), "memory", 8);
    assert_no_scratch_is_left();
}

TEST(a_reference_store_stands_alone)
{
    const char *out =
        expect_exit(0, "cachetest bench memory --target max_size=10 --seconds 1")->out;
    assert_contains(out, "p99");
    assert_lacks(out, "ratio");
}

TEST(a_store_in_another_language_is_timed_too)
{
    /* With room for few rows, it is soon filled. */
    expect_exit(
        0, "cachetest new . --lang python && sed -i 's/Traits()/Traits(capacity=20)/' store.py");
    const char *out = expect_exit(0, "cachetest bench --exec 'python3 store.py' --seconds 1")->out;
    assert_true(g_regex_match_simple("ratio\n(\\w+( +[\\d.]+){7} +(1/)?[\\d.]+\n){8}", out, 0, 0));
    assert_no_scratch_is_left();
}

TEST(a_wrong_answer_is_not_timed)
{
    const shell_result *result =
        expect_exit(1, "CACHETEST_SPECIMEN=rows/evicts-past-300 "
                       "cachetest bench \"$BUILD/zoo/zoo.so\" --seconds 1");
    assert_contains(result->err, "wrong answer");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_store_is_timed_beside_its_reference),
        SHELL_TEST(a_reference_store_stands_alone),
        SHELL_TEST(a_store_in_another_language_is_timed_too),
        SHELL_TEST(a_wrong_answer_is_not_timed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
