/* What a run plans: the same for a seed, split by --shard, and said when it is cut short. */
#include "running.h"

#define QUICKLY "--depth quick --seed 7 --format json "

/* Adds the latest report's planned programs to the counts, which are by case. */
static void add_plan(json_t *counts)
{
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(shell_json(), "cases"), i, each) {
        const char *id = text_at(each, "id");
        json_int_t so_far = json_integer_value(json_object_get(counts, id));
        json_object_set_new(counts, id,
                            json_integer(so_far + number_at(each, "programs", "planned")));
    }
}

static json_t *plan_of(const char *command, int shards)
{
    json_t *counts = json_object();
    for (int shard = 1; shard <= shards; shard++) {
        expect_exit(0, "%s " QUICKLY "--shard %d/%d", command, shard, shards);
        add_plan(counts);
    }
    return counts;
}

/* Frees both. */
static void assert_same_plan(json_t *plan, json_t *expected)
{
    const char *id;
    json_t *count;
    json_object_foreach (expected, id, count) {
        if (!json_equal(json_object_get(plan, id), count))
            fail_msg("%s plans %lld programs, not %lld", id,
                     json_integer_value(json_object_get(plan, id)), json_integer_value(count));
    }
    assert_int_equal(json_object_size(plan), json_object_size(expected));
    json_decref(plan);
    json_decref(expected);
}

static void assert_shards_add_up(const char *command)
{
    assert_same_plan(plan_of(command, 3), plan_of(command, 1));
}

TEST(the_shards_of_a_plan_add_up_to_it)
{
    assert_shards_add_up("cachetest run memory");
    assert_shards_add_up(ZOO("lawful/lock-free") "--only atomic");
    assert_shards_add_up(ZOO("lawful/files") "--only honest --only durable");
}

TEST(the_same_seed_plans_the_same_on_one_core)
{
    json_t *plan = plan_of("cachetest run memory", 1);
    assert_true(number_at(reported_case("atomic/overtake-add"), "programs", "planned") > 1);
    json_t *again =
        plan_of("taskset -c \"$(taskset -cp $$ | grep -oE '[0-9]+$')\" cachetest run memory", 1);
    assert_same_plan(again, plan);
}

TEST(a_shard_says_that_it_is_one_and_gives_no_fitness)
{
    assert_contains(expect_exit(0, "cachetest run memory --only set --shard 2/3")->out,
                    " planned for shard 2 of 3\n");
    expect_exit(0, "cachetest run memory " QUICKLY "--shard 2/9");
    assert_string_equal(fitness_for("cache"), "unknown");
}

TEST(a_fault_is_found_in_the_one_shard_that_has_its_case)
{
    const shell_result *result = shell("for i in 1 2 3; do " RUN_WITH(
        "deletes-nothing") "--only add/after-delete "
                           "--shard $i/3 >/dev/null; echo $?; done | sort | xargs");
    assert_string_equal(result->out, "1 2 2\n");
    assert_contains(result->err, "is in another shard");
}

TEST(a_bad_shard_is_refused)
{
    static const char *const mistakes[] = {"",    "1",    "0/2",   "3/2",    "1/0", "-1/2",
                                           "a/b", "1/2x", "1/2/3", "1/1001", "/",   "1.5/2"};
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        assert_contains(expect_exit(2, "cachetest run memory --shard='%s'", mistakes[i])->err,
                        "--shard takes I/N, with I from 1 to N");
    }
}

/* Its sleeps alone take several times the cap, however fast the machine. */
TEST(a_search_that_is_cut_short_says_so_in_every_report)
{
    const char *out =
        expect_exit(0, RUN_WITH("dawdles") "--only retain/collisions --depth "
                                           "quick --format json --output json --html page")
            ->out;
    assert_contains(out, "the time cap cut short retain/collisions");
    assert_contains(expect_exit(0, "cat page")->out, "the time cap cut short retain/collisions");
    expect_exit(0, "cat json");
    json_t *cut = reported_case("retain/collisions");
    assert_true(number_at(cut, "programs", "ran") < number_at(cut, "programs", "planned"));
    json_t *cache = json_object_get(json_object_get(shell_json(), "fit_for"), "cache");
    assert_contains(json_string_value(json_array_get(json_object_get(cache, "unchecked"), 0)),
                    "cut short the search of retain/collisions");
}

TEST(a_plan_that_ran_whole_has_no_such_remark)
{
    const char *out = expect_exit(0, "cachetest run memory --only add/present")->out;
    assert_contains(out, "Programs: 1 of 1 planned\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(the_shards_of_a_plan_add_up_to_it),
        SHELL_TEST(the_same_seed_plans_the_same_on_one_core),
        SHELL_TEST(a_shard_says_that_it_is_one_and_gives_no_fitness),
        SHELL_TEST(a_fault_is_found_in_the_one_shard_that_has_its_case),
        SHELL_TEST(a_bad_shard_is_refused),
        SHELL_TEST(a_search_that_is_cut_short_says_so_in_every_report),
        SHELL_TEST(a_plan_that_ran_whole_has_no_such_remark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
