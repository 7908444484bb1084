/* Every released field of a JSON report keeps its name and type. More may be added. */
#include "released.h"

#include <string.h>

/* Jansson's letters: s string, b boolean, I integer, F any number, n null, [] array, {} object. */
static void assert_fields(json_t *object, const char *type, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", 0);
    for (char **name = each; *name; name++) {
        if (json_unpack_ex(json_object_get(object, *name), NULL, JSON_VALIDATE_ONLY, type) != 0)
            fail_msg("\"%s\" is missing, or not of type %s", *name, type);
    }
}

static json_t *element_with(json_t *array, const char *key, const char *text)
{
    size_t i;
    json_t *each;
    json_array_foreach (array, i, each) {
        if (strcmp(text_at(each, key), text) == 0)
            return each;
    }
    fail_msg("no element has %s for its %s", text, key);
    return NULL;
}

static json_t *case_with_status(const char *status)
{
    json_t *found = element_with(json_object_get(shell_json(), "cases"), "status", status);
    assert_fields(found, "s", "id promise message");
    assert_fields(found, "F", "seconds");
    return found;
}

TEST(a_run_describes_itself_and_the_store)
{
    static const char *const uses[] = {"cache", "locks-in-one-process", "locks-across-instances",
                                       "sessions"};
    expect_exit(0, "cachetest run " LAWFUL " --only add/present --format json");
    json_t *report = shell_json();
    assert_string_equal(text_at(report, "verdict"), "pass");
    assert_fields(report, "s", "version");
    assert_fields(report, "I", "seed");
    assert_fields(report, "F", "seconds");

    json_t *store = json_object_get(report, "store");
    assert_fields(store, "s", "name");
    assert_fields(store, "b", "shared durable evicts own_clock");
    assert_fields(store, "I", "clock_grain_ms max_value_size capacity");

    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++)
        assert_fields(json_object_get(json_object_get(report, "fit_for"), uses[i]), "s",
                      "answer reason");

    size_t i;
    json_t *technique, *techniques = json_object_get(report, "techniques");
    assert_true(json_array_size(techniques) > 0);
    json_array_foreach (techniques, i, technique) {
        assert_fields(technique, "s", "name obstacle");
        assert_fields(technique, "b", "used");
    }
}

TEST(a_run_gives_each_case_its_status)
{
    expect_exit(1, "cachetest run " BROKEN " --only owner --only shared --depth quick "
                   "--format json");
    assert_string_equal(text_at(shell_json(), "verdict"), "fail");
    case_with_status("pass");
    case_with_status("skip");
    assert_fields(case_with_status("fail"), "s", "details again often");

    write_file("known", "owner");
    expect_exit(1, "cachetest run " BROKEN " --only owner --depth quick --known-failing known "
                   "--format json");
    case_with_status("known-failure");
    case_with_status("unexpected-pass");
}

TEST(check_gives_counts_and_a_witness)
{
    expect_exit(1, "cachetest check " FROZEN "/histories/two-winners.jsonl --format json");
    assert_fields(shell_json(), "s", "verdict message promise");
    assert_fields(shell_json(), "I", "calls clients keys");
    json_t *witness = json_object_get(shell_json(), "witness");
    assert_fields(witness, "[II]", "lines");
    assert_fields(witness, "I", "culprit omitted");
}

static void assert_timings(json_t *timings)
{
    assert_fields(timings, "s", "name");
    size_t i;
    json_t *result, *results = json_object_get(timings, "results");
    assert_true(json_array_size(results) > 0);
    json_array_foreach (results, i, result) {
        assert_fields(result, "s", "workload");
        assert_fields(result, "I", "threads");
        assert_fields(result, "F", "calls_per_second p50_us p99_us");
    }
}

TEST(bench_gives_timings_of_the_store_and_its_reference)
{
    expect_exit(0, "cachetest bench " LAWFUL " --seconds 1 --format json");
    assert_timings(json_object_get(shell_json(), "store"));
    assert_timings(json_object_get(shell_json(), "reference"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_run_describes_itself_and_the_store),
        SHELL_TEST(a_run_gives_each_case_its_status),
        SHELL_TEST(check_gives_counts_and_a_witness),
        SHELL_TEST(bench_gives_timings_of_the_store_and_its_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
