/* What a call may do, and the judge that holds a history to it. The answers are made up here. */
#include "oracle/leeway.h"
#include "oracle/oracle.h"
#include "programs.h"

enum {
    ROOMY = false,
    AT_CAPACITY = true,
    ORIGIN = 1000 * 1000,
    FAILS = 1 << 0,
    CLEANLY = 1 << 1,
    IS_FULL = 1 << 2,
    DOES_LESS = 1 << 3
};

static const cache_traits unbounded = {.max_value_size = 1000};
static const cache_traits refuses = {.max_value_size = 1000, .capacity = 2};
static const cache_traits evicts = {CACHE_EVICTS, .max_value_size = 1000, .capacity = 2};
static const cache_traits own_clock = {CACHE_OWN_CLOCK, .clock_grain_ms = 10};

static unsigned leeway(ct_call call, const cache_traits *traits, bool at_capacity,
                       bool has_live_row)
{
    ct_leeway may = ct_leeway_of(&call, traits, at_capacity, has_live_row);
    return may.may_fail * FAILS | may.failure_is_clean * CLEANLY | may.may_be_full * IS_FULL |
           may.may_do_less * DOES_LESS;
}

static ct_call set_of(uint32_t size)
{
    return (ct_call){{CT_SET, .value.size = size}};
}

static ct_call meeting(ct_action fault, ct_io_kind io, ct_operation op)
{
    return (ct_call){
        {op, .injection = {fault, .point.io = io}}, .may_fail = true, .injected = true};
}

TEST(an_ordinary_call_has_no_leeway)
{
    for (ct_operation op = 0; op < CT_METHOD_COUNT; op++)
        assert_int_equal(leeway((ct_call){{op}}, &evicts, ROOMY, false), 0);
    assert_int_equal(leeway(set_of(1000), &refuses, ROOMY, false), 0);
}

TEST(too_large_a_value_may_be_refused_cleanly)
{
    assert_int_equal(leeway(set_of(1001), &unbounded, ROOMY, false), FAILS | CLEANLY);
    assert_int_equal(leeway(set_of(1001), &refuses, ROOMY, false), FAILS | CLEANLY | IS_FULL);
    ct_call after_a_fault = set_of(1001);
    after_a_fault.may_fail = true;
    assert_int_equal(leeway(after_a_fault, &unbounded, ROOMY, false), FAILS);
}

TEST(out_of_room_only_a_new_row_may_be_full)
{
    assert_int_equal(leeway(set_of(1), &refuses, AT_CAPACITY, false), FAILS | IS_FULL);
    assert_int_equal(leeway(set_of(1), &refuses, AT_CAPACITY, true), FAILS);
    assert_int_equal(leeway(set_of(1), &evicts, AT_CAPACITY, false), FAILS | IS_FULL);
}

TEST(a_fault_gives_leeway_by_its_kind_and_only_once_it_is_met)
{
    ct_call call = meeting(CT_FAULT_ENOSPC, CT_IO_FILE_WRITE, CT_SET);
    assert_int_equal(leeway(call, &unbounded, ROOMY, false), FAILS | IS_FULL);
    call.injected = false;
    assert_int_equal(leeway(call, &unbounded, ROOMY, false), FAILS);
    call = meeting(CT_FAULT_EIO, CT_IO_FILE_READ, CT_PRUNE);
    assert_int_equal(leeway(call, &unbounded, ROOMY, false), FAILS | DOES_LESS);
    call = meeting(CT_FAULT_EIO, CT_IO_FILE_WRITE, CT_PRUNE);
    assert_int_equal(leeway(call, &unbounded, ROOMY, false), FAILS);
    call = meeting(CT_FAULT_EIO, CT_IO_FILE_READ, CT_GET);
    assert_int_equal(leeway(call, &unbounded, ROOMY, false), FAILS);
}

TEST(an_add_may_fail_once_a_real_clock_has_passed_its_expiry)
{
    ct_call add = {{CT_ADD, .expires = 100}, .clock = 98, .drift = 1};
    assert_int_equal(leeway(add, &own_clock, ROOMY, false), 0);
    add.drift = 2;
    assert_int_equal(leeway(add, &own_clock, ROOMY, false), FAILS);
    assert_int_equal(leeway(add, &unbounded, ROOMY, false), 0);
}

static ct_history history;
static ct_tolerance tolerance;
static ct_blame blame; /* for the latest violation */

/* An answer is a letter: Yes, No, Full, Error, or for a get that hits, its one-letter value. */
static void add_call(const ct_step *step, char answer)
{
    ct_call *call = ct_history_add(&history, step, false);
    call->step.at += ORIGIN;
    call->step.expires += ct_is(step->op, CT_TAKES_EXPIRY) ? ORIGIN : 0;
    call->now = ct_is(step->op, CT_TAKES_NOW) ? call->step.at : 0;
    call->clock = call->step.at;
    call->io_failed = call->may_fail = call->injected =
        ct_effect_of(&step->injection) == CT_FAILS_IT;
    call->progress = ct_step_kills(step) ? CT_STARTED : CT_RETURNED;
    call->result = answer == 'N'   ? CACHE_NO
                   : answer == 'F' ? CACHE_FULL
                   : answer == 'E' ? CACHE_ERROR
                                   : CACHE_OK;
    ct_value delivered = ct_bytes(&answer, 1);
    if (ct_is(step->op, CT_TAKES_VALUE))
        call->seen = ct_digest_of(&step->value);
    else if (step->op == CT_GET && call->result == CACHE_OK)
        call->seen = ct_digest_of(&delivered);
}

static bool take_turns;

/* The calls of an overlap all begin before any of them ends, unless they take turns. */
static ct_violation judge_next(ct_oracle *oracle, const ct_step *steps, size_t count,
                               const char *answers)
{
    ct_call *calls = &history.calls[history.count];
    for (size_t i = 0; i < count; i++) {
        add_call(&steps[i], answers[i]);
        calls[i].start = history.sequence + 1;
        calls[i].end = history.sequence + 2;
        history.sequence += take_turns ? 2 : 0;
    }
    history.sequence += 2;
    ct_verdict verdict = ct_oracle_judge(oracle, calls, count);
    blame = verdict.blame;
    return verdict.violation;
}

static ct_violation settle(ct_oracle *oracle)
{
    ct_refutation proof;
    ct_ruling ruling = ct_oracle_settle(oracle, &proof);
    assert_int_not_equal(ruling, CT_UNDECIDED);
    if (ruling == CT_LAWFUL)
        return CT_NO_VIOLATION;
    ct_refutation_free(&proof);
    blame = proof.blame;
    return proof.violation;
}

static ct_violation judge(const cache_traits *traits, const char *steps, const char *answers)
{
    const ct_program *program = steps_of(steps);
    assert_int_equal(program->count, strlen(answers));
    ct_oracle oracle = {traits, &history, tolerance};
    ct_history_clear(&history, ORIGIN);
    ct_violation found = CT_NO_VIOLATION;
    for (size_t i = 0, size; i < program->count; i += size) {
        assert_int_equal(found, CT_NO_VIOLATION); /* only the last answer may be refused */
        size = ct_overlap_size(program, &program->steps[i]);
        found = judge_next(&oracle, &program->steps[i], size, &answers[i]);
    }
    found = found ? found : settle(&oracle);
    for (unsigned space = 0; space < CT_SPACES; space++)
        ct_rows_free(&oracle.spaces[space].rows);
    return found;
}

static void expect(const cache_traits *traits, const char *steps, const char *answers,
                   ct_violation expected)
{
    ct_violation found = judge(traits, steps, answers);
    if (found != expected)
        fail_msg("%s\nanswered %s: %s", steps, answers,
                 found ? ct_violation_name(found) : "lawful");
}

#define SET(key, value) "set " #key " \"" #value "\" until T+1s "
#define ADD(key, value) "add " #key " \"" #value "\" until T+1s "

TEST(a_wrong_answer_is_typed_by_what_it_says_of_the_row)
{
    const char *rewritten = SET(k1, a) "\n" SET(k1, b) "\nget k1";
    expect(&unbounded, rewritten, "YYb", CT_NO_VIOLATION);
    expect(&unbounded, rewritten, "YYN", CT_MISSING_ROW);
    expect(&unbounded, rewritten, "YYa", CT_PHANTOM_ROW);
    expect(&unbounded, rewritten, "YYz", CT_GARBLED_VALUE);
    expect(&unbounded, rewritten, "YYE", CT_NEEDLESS_ERROR);
    expect(&unbounded, SET(k1, a), "F", CT_NEEDLESS_FULL);
    expect(&unbounded, SET(k1, a) "\n" ADD(k1, b), "YY", CT_MISSING_ROW);
    expect(&unbounded, ADD(k1, b), "N", CT_PHANTOM_ROW);
    expect(&unbounded, SET(k1, a) "\ndelete_if k1 \"a\"", "YN", CT_MISSING_ROW);
    expect(&unbounded, SET(k1, a) "\ndelete_if k1 \"b\"", "YY", CT_PHANTOM_ROW);
    expect(&unbounded, SET(k1, a) "\nget k1 space 2", "Ya", CT_PHANTOM_ROW);
}

TEST(a_later_now_on_any_key_lets_a_row_lapse_and_a_prune_removes_it)
{
    const char *looks_back = SET(k1, a) "\nget k2 at T+1s\nget k1 at T\nget k1";
    expect(&unbounded, looks_back, "YNaN", CT_NO_VIOLATION);
    expect(&unbounded, looks_back, "YNNa", CT_PHANTOM_ROW);
    expect(&unbounded, SET(k1, a) "\nget k2 at T+1s space 2\nget k1 at T", "YNN", CT_MISSING_ROW);
    expect(&unbounded, SET(k1, a) "\nprune at T+1s\nget k1 at T", "YYa", CT_PHANTOM_ROW);
}

TEST(a_row_may_outlive_its_expiry_by_the_grain_of_a_real_clock)
{
    expect(&own_clock, SET(k1, a) "\nget k1 at T+1s+9ms", "Ya", CT_NO_VIOLATION);
    expect(&own_clock, SET(k1, a) "\nget k1 at T+1s+10ms", "Ya", CT_PHANTOM_ROW);
    expect(&own_clock, SET(k1, a) "\nget k1 at T+1s-1ms", "YN", CT_MISSING_ROW);
}

#define TWO_ROWS SET(k1, a) "\n" SET(k2, b) "\n"

TEST(capacity_counts_live_rows_across_keys)
{
    expect(&refuses, TWO_ROWS, "YF", CT_NEEDLESS_FULL);
    expect(&refuses, TWO_ROWS SET(k3, c) "\nget k3", "YYFN", CT_NO_VIOLATION);
    expect(&refuses, TWO_ROWS SET(k3, c) "\nget k3", "YYFc", CT_PHANTOM_ROW);
    expect(&refuses, TWO_ROWS SET(k1, c), "YYF", CT_NEEDLESS_FULL);
    expect(&refuses, TWO_ROWS "delete k1\n" SET(k3, c), "YYYF", CT_NEEDLESS_FULL);
    expect(&refuses, TWO_ROWS "add k3 \"c\" until T+2s at T+1s", "YYF", CT_NEEDLESS_FULL);
}

TEST(eviction_takes_a_claim_and_a_write_past_capacity)
{
    expect(&evicts, TWO_ROWS SET(k3, c) "\nget k1", "YYYN", CT_NO_VIOLATION);
    expect(&refuses, TWO_ROWS SET(k3, c) "\nget k1", "YYYN", CT_MISSING_ROW);
    expect(&evicts, TWO_ROWS "get k1", "YYN", CT_MISSING_ROW);
    expect(&evicts, TWO_ROWS SET(k3, c) "\nget k3", "YYYN", CT_MISSING_ROW);
    expect(&evicts, TWO_ROWS SET(k3, c) "\nget k1\nget k1", "YYYNa", CT_PHANTOM_ROW);
}

TEST(a_clean_refusal_leaves_the_old_row)
{
    const char *steps = SET(k1, a) "\nset k1 \"b\" noise 1001 until T+1s\nget k1";
    expect(&unbounded, steps, "YEa", CT_NO_VIOLATION);
    expect(&unbounded, steps, "YEN", CT_MISSING_ROW);
}

TEST(a_failed_or_killed_write_lands_once_or_never)
{
    static const char *const programs[] = {
        SET(k1, a) "\n" SET(k1, b) "eio\nget k1\nget k1",
        SET(k1, a) "\n" SET(k1, b) "process 1 kill\nget k1\nget k1"};
    for (size_t i = 0; i < CT_COUNT(programs); i++) {
        expect(&unbounded, programs[i], "YEaa", CT_NO_VIOLATION);
        expect(&unbounded, programs[i], "YEab", CT_NO_VIOLATION);
        expect(&unbounded, programs[i], "YEba", CT_PHANTOM_ROW);
        expect(&unbounded, programs[i], "YEaN", CT_MISSING_ROW);
    }
}

TEST(overlapping_calls_need_some_order_from_the_row_that_was_there)
{
    const char *two_adds = ADD(k1, a) "\n&" ADD(k1, b) "\nget k1";
    expect(&unbounded, two_adds, "YNa", CT_NO_VIOLATION);
    expect(&unbounded, two_adds, "NYb", CT_NO_VIOLATION);
    expect(&unbounded, two_adds, "NYa", CT_PHANTOM_ROW);
    expect(&unbounded, two_adds, "YYb", CT_MISSING_ROW);
    const char *rewrite = SET(k1, a) "\n" SET(k1, b) "\n& get k1";
    expect(&unbounded, rewrite, "YYa", CT_NO_VIOLATION);
    expect(&unbounded, rewrite, "YYN", CT_MISSING_ROW);
    expect(&unbounded, rewrite, "YEa", CT_NEEDLESS_ERROR);
}

TEST(a_clear_that_ends_before_the_rest_of_its_overlap_has_taken_the_row)
{
    const char *race = SET(k1, a) "\nclear\n& get k1";
    expect(&unbounded, race, "YYa", CT_NO_VIOLATION);
    take_turns = true;
    expect(&unbounded, race, "YYN", CT_NO_VIOLATION);
    expect(&unbounded, race, "YYa", CT_PHANTOM_ROW);
    expect(&unbounded, SET(k2, a) "eio\nclear\n" SET(k1, a) "\nget k1\n& get k1", "YYYaa",
           CT_NO_VIOLATION);
    take_turns = false;
}

TEST(a_race_at_capacity_has_the_same_leeway_as_a_sequence)
{
    const char *last_place = SET(k1, a) "\n" SET(k2, b) "\n&" SET(k3, c) "\nget k1";
    expect(&refuses, last_place, "YFYa", CT_NO_VIOLATION);
    expect(&refuses, last_place, "YYFa", CT_NO_VIOLATION);
    expect(&refuses, last_place, "YYYN", CT_MISSING_ROW);
    expect(&evicts, last_place, "YYYN", CT_NO_VIOLATION);
    expect(&refuses, SET(k1, a) "\n&" SET(k2, b), "YF", CT_NEEDLESS_FULL);
}

#define KEPT(key, value) "set " #key " \"" #value "\" until T+1h "
#define HELD(key, value) "add " #key " \"" #value "\" until T+1h "

/* The history is lawful with the deviation tolerated, and without that it is blamed on it. */
static void expect_deviation(const cache_traits *traits, const char *steps, const char *answers,
                             ct_deviation deviation)
{
    tolerance = (ct_tolerance){0};
    if (!judge(traits, steps, answers) || blame.deviation != deviation)
        fail_msg("%s\nanswered %s: deviation %d", steps, answers, blame.deviation);
    tolerance.tolerated = deviation ? CT_JUST(deviation) : CT_ALL_DEVIATIONS;
    assert_int_equal(!judge(traits, steps, answers), deviation != CT_NO_DEVIATION);
    tolerance = (ct_tolerance){0};
}

TEST(a_row_may_die_a_second_early_or_late_and_no_more)
{
    const cache_traits coarse = {CACHE_OWN_CLOCK, .clock_grain_ms = 3000};
    expect_deviation(&unbounded, KEPT(k1, a) "\nget k1 at T+1h-1s", "YN", CT_EARLY_EXPIRY);
    expect_deviation(&unbounded, KEPT(k1, a) "\nget k1 at T+1h-1001ms", "YN", CT_NO_DEVIATION);
    expect_deviation(&coarse, KEPT(k1, a) "\nget k1 at T+1h-3s", "YN", CT_EARLY_EXPIRY);
    expect_deviation(&coarse, KEPT(k1, a) "\nget k1 at T+1h-3001ms", "YN", CT_NO_DEVIATION);
    expect_deviation(&unbounded, KEPT(k1, a) "\nget k1 at T+1h+999ms", "Ya", CT_LATE_EXPIRY);
    expect_deviation(&unbounded, KEPT(k1, a) "\nget k1 at T+1h+1s", "Ya", CT_NO_DEVIATION);
}

TEST(what_was_proved_gone_may_have_died_early_or_late)
{
#define LAPSED KEPT(k1, a) "\nget k1 at T+1h\n"
    expect_deviation(&unbounded, LAPSED "get k1 at T+1h-1ms\nget k1 at T", "YNNa", CT_EARLY_EXPIRY);
    expect_deviation(&unbounded, LAPSED "get k1 at T+1h-2s\nget k1 at T", "YNNa", CT_NO_DEVIATION);
    expect_deviation(&unbounded, LAPSED "prune at T+1h\nget k1 at T", "YNYa", CT_LATE_EXPIRY);
    expect_deviation(&unbounded, LAPSED "prune at T+1h\ndelete k1\nget k1 at T", "YNYYa",
                     CT_NO_DEVIATION);
}

TEST(an_error_is_hidden_only_by_a_call_whose_io_failed)
{
    expect_deviation(&unbounded, KEPT(k1, a) "\nget k1 eio\nget k1", "YNa", CT_ERROR_AS_MISS);
    expect_deviation(&unbounded, KEPT(k1, a) "\nget k1 eio\nget k1\nget k1", "YNNa",
                     CT_NO_DEVIATION);
    expect_deviation(&unbounded, HELD(k1, a) "eio\nget k1", "NN", CT_ERROR_AS_NO);
    expect_deviation(&unbounded, HELD(k1, a) "eio\nget k1", "Na", CT_ERROR_AS_NO);
    expect_deviation(&unbounded, HELD(k1, a), "N", CT_NO_DEVIATION);
}

TEST(a_row_is_lost_only_in_a_disturbance_and_never_for_an_older_value)
{
    const char *killed = KEPT(k1, a) "\n" KEPT(k1, b) "\n" KEPT(k1, c) "eio\nget k1\nget k1";
    expect_deviation(&unbounded, killed, "YYENN", CT_LOST_ROW);
    expect_deviation(&unbounded, killed, "YYEaa", CT_NO_DEVIATION);
    expect_deviation(&unbounded, killed, "YYENb", CT_NO_DEVIATION);
    expect_deviation(&unbounded, KEPT(k1, a) "\n" KEPT(k2, b) "\n& get k3\nget k1", "YYNN",
                     CT_LOST_ROW);
    expect_deviation(&unbounded, KEPT(k2, b) "\n& get k1\n" KEPT(k1, a) "\nget k1", "YNYN",
                     CT_NO_DEVIATION);
#define REFUSED KEPT(k1, a) "\n" KEPT(k2, a) "\nset k1 \"b\" noise 1001 until T+1h\n"
    expect_deviation(&unbounded, REFUSED "get k1", "YYEN", CT_LOST_ROW);
    expect_deviation(&unbounded, REFUSED "get k2", "YYEN", CT_NO_DEVIATION);
}

TEST(each_deviation_of_add_has_its_bounds)
{
    expect_deviation(&unbounded, HELD(k1, a) "\n&" HELD(k1, b), "YY", CT_RACY_ADD);
    judge(&unbounded, HELD(k1, a) "\n&" HELD(k1, b), "YY");
    assert_int_equal(blame.alternatives, 0);
    expect_deviation(&unbounded, HELD(k1, a) "\n" HELD(k1, b), "YY", CT_NO_DEVIATION);
    expect_deviation(&unbounded, HELD(k1, c) "\n" HELD(k1, a) "\n&" HELD(k1, b), "YYN",
                     CT_NO_DEVIATION);
    expect_deviation(&unbounded, HELD(k1, a) "\n" HELD(k1, a), "YY", CT_REENTRANT_ADD);
#define LATER "add k1 \"b\" until T+2h at T+1h"
    expect_deviation(&unbounded, SET(k1, a) "\n" LATER, "YN", CT_EXPIRED_BLOCKS_ADD);
    expect_deviation(&unbounded, SET(k1, a) "\nprune at T+1h\n" LATER, "YYN", CT_NO_DEVIATION);
}

TEST(plain_eviction_takes_an_expired_row_that_holds_a_place)
{
#define CROWDED KEPT(k1, a) "\n" SET(k2, b) "\nget k4 at T+1m\n"
    expect_deviation(&evicts, CROWDED KEPT(k3, c) "\nget k1", "YYNYN", CT_PLAIN_EVICTION);
    expect_deviation(&evicts, CROWDED KEPT(k3, c) "\nget k3", "YYNYN", CT_NO_DEVIATION);
    expect_deviation(&refuses, CROWDED KEPT(k3, c) "\nget k1", "YYNYN", CT_NO_DEVIATION);
    expect_deviation(&evicts, CROWDED "delete k2\n" KEPT(k3, c) "\nget k1", "YYNYYN",
                     CT_NO_DEVIATION);
}

TEST(blame_goes_to_the_fewest_and_first_to_those_that_are_allowed)
{
    const char *at_its_expiry = SET(k1, a) "\nadd k1 \"b\" until T+1h at T+1s";
    judge(&unbounded, at_its_expiry, "YN");
    assert_int_equal(blame.deviation, CT_LATE_EXPIRY);
    assert_int_equal(blame.alternatives, CT_JUST(CT_EXPIRED_BLOCKS_ADD));
    tolerance.allowed = CT_JUST(CT_EXPIRED_BLOCKS_ADD);
    judge(&unbounded, at_its_expiry, "YN");
    assert_int_equal(blame.deviation, CT_EXPIRED_BLOCKS_ADD);

    const char *two = HELD(k1, a) "\n&" HELD(k1, b) "\nget k1 at T+1h";
    tolerance.allowed = CT_JUST(CT_RACY_ADD);
    judge(&unbounded, two, "YYa");
    assert_int_equal(blame.deviation, CT_LATE_EXPIRY);
    tolerance = (ct_tolerance){CT_JUST(CT_LATE_EXPIRY)};
    judge(&unbounded, two, "YYa");
    assert_int_equal(blame.deviation, CT_RACY_ADD);
    tolerance = (ct_tolerance){0};
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ordinary_call_has_no_leeway),
        cmocka_unit_test(too_large_a_value_may_be_refused_cleanly),
        cmocka_unit_test(out_of_room_only_a_new_row_may_be_full),
        cmocka_unit_test(a_fault_gives_leeway_by_its_kind_and_only_once_it_is_met),
        cmocka_unit_test(an_add_may_fail_once_a_real_clock_has_passed_its_expiry),
        cmocka_unit_test(a_wrong_answer_is_typed_by_what_it_says_of_the_row),
        cmocka_unit_test(a_later_now_on_any_key_lets_a_row_lapse_and_a_prune_removes_it),
        cmocka_unit_test(a_row_may_outlive_its_expiry_by_the_grain_of_a_real_clock),
        cmocka_unit_test(capacity_counts_live_rows_across_keys),
        cmocka_unit_test(eviction_takes_a_claim_and_a_write_past_capacity),
        cmocka_unit_test(a_clean_refusal_leaves_the_old_row),
        cmocka_unit_test(a_failed_or_killed_write_lands_once_or_never),
        cmocka_unit_test(overlapping_calls_need_some_order_from_the_row_that_was_there),
        cmocka_unit_test(a_clear_that_ends_before_the_rest_of_its_overlap_has_taken_the_row),
        cmocka_unit_test(a_race_at_capacity_has_the_same_leeway_as_a_sequence),
        cmocka_unit_test(a_row_may_die_a_second_early_or_late_and_no_more),
        cmocka_unit_test(what_was_proved_gone_may_have_died_early_or_late),
        cmocka_unit_test(an_error_is_hidden_only_by_a_call_whose_io_failed),
        cmocka_unit_test(a_row_is_lost_only_in_a_disturbance_and_never_for_an_older_value),
        cmocka_unit_test(each_deviation_of_add_has_its_bounds),
        cmocka_unit_test(plain_eviction_takes_an_expired_row_that_holds_a_place),
        cmocka_unit_test(blame_goes_to_the_fewest_and_first_to_those_that_are_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
