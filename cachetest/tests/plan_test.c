/* Which programs a case runs, and what it says of those that it does not. */
#include "execute/plan.h"
#include "testing.h"

enum {
    PROGRAMS = 50
};

static ct_shared shared;
static const ct_coverage *const coverage = &shared.outcome.programs;

/* With no cap, so that a slow machine changes nothing. */
static ct_case *begin(const char *id, uint64_t seed, uint32_t shard, uint32_t shards)
{
    static ct_case_def def;
    static ct_case t;
    def = (ct_case_def){id};
    t = (ct_case){&def, .shared = &shared};
    shared.settings = (ct_settings){.seed = seed, .shard = shard, .shards = shards};
    shared.outcome.programs = (ct_coverage){0};
    ct_plan_begin(&t);
    t.deadline_us = INT64_MAX;
    return &t;
}

/* Each program's first draw stands for it. It then makes so many more. */
static void draw_programs(ct_case *t, size_t count, size_t more, uint64_t programs[PROGRAMS])
{
    EACH_PROGRAM (t, index, count) {
        assert_int_equal(t->program, index);
        assert_int_equal(programs[index], 0);
        programs[index] = ct_random_next(&t->random);
        for (size_t i = 0; i < more; i++)
            ct_random_next(&t->random);
    }
}

TEST(a_program_depends_on_neither_the_others_nor_their_number)
{
    uint64_t all[PROGRAMS] = {0};
    uint64_t few[PROGRAMS] = {0};
    draw_programs(begin("add/one", 7, 0, 0), PROGRAMS, 0, all);
    assert_int_equal(coverage->planned, PROGRAMS);
    assert_int_equal(coverage->ran, PROGRAMS);
    assert_false(coverage->is_split || coverage->cut_short);
    draw_programs(begin("add/one", 7, 0, 0), 10, 33, few);
    assert_memory_equal(all, few, 10 * sizeof *all);
}

TEST(another_seed_case_or_index_is_another_program)
{
    uint64_t programs[3 * PROGRAMS] = {0};
    uint64_t *next = programs;
    draw_programs(begin("add/one", 7, 0, 0), PROGRAMS, 0, next);
    draw_programs(begin("add/one", 8, 0, 0), PROGRAMS, 0, next += PROGRAMS);
    draw_programs(begin("add/two", 7, 0, 0), PROGRAMS, 0, next + PROGRAMS);
    for (size_t i = 0; i < CT_COUNT(programs); i++) {
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(programs[i], programs[j]);
    }
}

TEST(shards_split_the_same_programs_evenly)
{
    uint64_t whole[PROGRAMS] = {0};
    draw_programs(begin("add/one", 7, 0, 0), PROGRAMS, 0, whole);
    for (uint32_t shards = 1; shards <= PROGRAMS + 2; shards++) {
        uint64_t joined[PROGRAMS] = {0};
        for (uint32_t shard = 0; shard < shards; shard++) {
            draw_programs(begin("add/one", 7, shard, shards), PROGRAMS, shard, joined);
            assert_in_range(coverage->planned, PROGRAMS / shards, (PROGRAMS + shards - 1) / shards);
            assert_int_equal(coverage->ran, coverage->planned);
            assert_int_equal(coverage->is_split, shards > 1);
        }
        assert_memory_equal(joined, whole, sizeof whole);
    }
}

TEST(cases_of_one_program_do_not_all_fall_to_one_shard)
{
    size_t taken = 0;
    for (int i = 0; i < 100; i++) {
        char id[16];
        CT_FORMAT(id, "add/%d", i);
        taken += ct_next_program(begin(id, 7, 0, 2), 0, 1) == 0;
    }
    assert_in_range(taken, 30, 70);
}

static void expect_cut_short_after(uint64_t ran)
{
    assert_true(coverage->cut_short);
    assert_int_equal(coverage->planned, PROGRAMS);
    assert_int_equal(coverage->ran, ran);
}

TEST(a_cap_ends_the_plan_and_is_reported)
{
    ct_case *t = begin("add/one", 7, 0, 0);
    EACH_PROGRAM (t, index, PROGRAMS)
        t->deadline_us = index < 4 ? INT64_MAX : 0;
    expect_cut_short_after(5);
}

TEST(the_first_program_runs_however_late_it_is)
{
    ct_case *t = begin("add/one", 7, 0, 0);
    t->deadline_us = 0;
    draw_programs(t, PROGRAMS, 0, (uint64_t[PROGRAMS]){0});
    expect_cut_short_after(1);
}

TEST(a_program_that_the_cap_interrupts_does_not_count)
{
    ct_case *t = begin("add/one", 7, 0, 0);
    EACH_PROGRAM (t, index, PROGRAMS) {
        t->deadline_us = index < 4 ? INT64_MAX : 0;
        for (int looks = 0; looks < 3; looks++)
            assert_int_equal(ct_in_time(t), index < 4);
    }
    expect_cut_short_after(4);
}

TEST(a_plan_that_ends_late_but_whole_is_not_cut_short)
{
    ct_case *t = begin("add/one", 7, 0, 0);
    EACH_PROGRAM (t, index, PROGRAMS)
        t->deadline_us = index < PROGRAMS - 1 ? INT64_MAX : 0;
    assert_false(coverage->cut_short);
    assert_int_equal(coverage->ran, PROGRAMS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_depends_on_neither_the_others_nor_their_number),
        cmocka_unit_test(another_seed_case_or_index_is_another_program),
        cmocka_unit_test(shards_split_the_same_programs_evenly),
        cmocka_unit_test(cases_of_one_program_do_not_all_fall_to_one_shard),
        cmocka_unit_test(a_cap_ends_the_plan_and_is_reported),
        cmocka_unit_test(the_first_program_runs_however_late_it_is),
        cmocka_unit_test(a_program_that_the_cap_interrupts_does_not_count),
        cmocka_unit_test(a_plan_that_ends_late_but_whole_is_not_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
