/* Deviations, as a user meets them: --allow and --require, in each subcommand and each format. */
#include "running.h"

#define ON(name, command) "CACHETEST_SPECIMEN=" name " cachetest " command " \"$BUILD/zoo/zoo.so\" "
#define RACY ZOO("race/add-mutex") "--only atomic/overtake-add --no-shrink "

/* The findings' deviations, in the report's order, with - for none. */
static void expect_findings(const char *expected)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    size_t i;
    json_t *each;
    json_array_foreach (reported_findings(), i, each) {
        const char *name = json_string_value(json_object_get(each, "deviation"));
        g_ptr_array_add(names, (void *)(name ? name : "-"));
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *found = g_strjoinv(" ", (char **)names->pdata);
    assert_string_equal(found, expected);
}

TEST(one_deviation_takes_one_screen_and_prints_its_flag)
{
    const char *out = expect_exit(1, ZOO("time/seconds-rounded-down") "--depth quick")->out;
    g_auto(GStrv) lines = g_strsplit(out, "\n", -1);
    assert_in_range(g_strv_length(lines), 1, 25);
    assert_contains(out, "To accept it: --allow early-expiry\n");
    assert_contains(out, "a cache                 yes");
    assert_contains(out, "locks in one process    no: it has early-expiry\n");
}

TEST(an_allowed_deviation_is_reported_in_every_format)
{
    assert_contains(expect_exit(0, RACY "--allow racy-add --html page")->out, "ALLOWED atomic/");
    assert_contains(expect_exit(0, "cat page")->out, "--allow racy-add");
    assert_contains(expect_exit(0, RACY "--allow racy-add --format tap")->out, "--allow racy-add");
    const char *junit = expect_exit(0, RACY "--allow racy-add --format junit")->out;
    assert_contains(junit, "--allow racy-add");
    assert_lacks(junit, "<failure");

    expect_exit(0, RACY "--allow ' Racy-Add' --allow late-expiry --format json");
    expect_findings("racy-add");
    assert_string_equal(text_at(reported_case("atomic/overtake-add"), "status"), "allowed");
    assert_string_equal(fitness_for("locks-in-one-process"), "no");
}

TEST(another_deviation_does_not_stand_in_for_it)
{
    expect_exit(1, RACY "--allow lost-row --format json");
    expect_findings("racy-add");
    assert_contains(expect_exit(2, RACY "--allow racy")->err,
                    "error-as-miss, error-as-no, racy-add");
    expect_exit(2, RACY "--allow ''");
}

TEST(the_search_goes_on_within_a_case)
{
#define GARBLES ZOO("two-faults/misses-and-then-garbles") "--only honest/failing-get --no-shrink "
    expect_exit(1, GARBLES "--format json");
    expect_findings("- error-as-miss");
    expect_exit(1, GARBLES "--format json --allow error-as-miss");
    expect_findings("- error-as-miss");
    assert_int_equal(json_array_size(json_object_get(shell_json(), "cases")), 1);
}

TEST(a_worse_fault_is_not_reported_as_the_deviation_that_it_mimics)
{
#define RENEWS "--only add/loser-leaves-expiry --format json "
    expect_exit(1, ZOO("add/loser-renews") RENEWS "--allow late-expiry");
    expect_findings("-");
    expect_exit(1, ZOO("add/expired-row-blocks") "--only add/takeover --format json");
    expect_findings("expired-blocks-add");
    expect_exit(1, ZOO("two-faults/late-and-loser-renews") RENEWS "--only add/free-key");
    expect_findings("- late-expiry");
}

TEST(require_goes_by_what_the_store_is_fit_for)
{
    expect_exit(0, RACY "--require cache");
    expect_exit(1, RACY "--require locks-in-one-process --allow racy-add");
    expect_exit(1, RACY "--require cache --require locks-in-one-process");
    assert_contains(
        expect_exit(1, ZOO("lawful/rwlock") "--only add/free-key --require sessions")->out,
        "no: it does not claim CACHE_SHARED (required)");
    expect_exit(0, ZOO("claim/no-add") "--only add/present --only set --require cache");
    assert_contains(expect_exit(2, RACY "--require locks")->err, "locks-in-one-process");
}

TEST(require_is_undecided_without_a_technique_that_the_use_rests_on)
{
#define NO_FAKETIME "CACHETEST_FAKETIME= " ZOO("lawful/rwlock") "--only clock --only add/free-key "
    expect_exit(0, NO_FAKETIME);
    assert_contains(expect_exit(3, NO_FAKETIME "--require cache")->out, "libfaketime");
}

TEST(replay_allows_and_goes_on)
{
    write_file("late.replay", "cachetest replay 2\nadd k1 \"a\" until T+1m at T\nget k1 at T+1m\n");
    write_file(
        "worse.replay",
        "cachetest replay 2\nadd k1 \"a\" until T+1m at T\nget k1 at T+1m\nget k1 at T+1m+1s\n");
#define REPLAY(name) ON(name, "replay") "--format json "
    expect_exit(1, REPLAY("overstep/over-a-second-late") "late.replay");
    expect_findings("late-expiry");
    expect_exit(0, REPLAY("overstep/over-a-second-late") "late.replay --allow late-expiry");
    expect_findings("late-expiry");
    expect_exit(1, REPLAY("overstep/over-a-second-late") "worse.replay --allow late-expiry");
    expect_findings("-");
}

TEST(fuzz_allows_and_goes_on)
{
#define FUZZ(name) ON(name, "fuzz") "--seed 1 --jobs 1 --format json "
    expect_exit(0, FUZZ("time/seconds-rounded-up") "--seconds 1 --allow late-expiry");
    expect_findings("late-expiry");
    expect_exit(1, FUZZ("overstep/over-a-second-late") "--seconds 60 --allow late-expiry");
    expect_findings("-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(one_deviation_takes_one_screen_and_prints_its_flag),
        SHELL_TEST(an_allowed_deviation_is_reported_in_every_format),
        SHELL_TEST(another_deviation_does_not_stand_in_for_it),
        SHELL_TEST(the_search_goes_on_within_a_case),
        SHELL_TEST(a_worse_fault_is_not_reported_as_the_deviation_that_it_mimics),
        SHELL_TEST(require_goes_by_what_the_store_is_fit_for),
        SHELL_TEST(require_is_undecided_without_a_technique_that_the_use_rests_on),
        SHELL_TEST(replay_allows_and_goes_on),
        SHELL_TEST(fuzz_allows_and_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
