/* What a witness shows, and histories too long or too wide for brute force. */
#include "testing.h"

#include "base/base.h"
#include "checker/checker.h"

#include <stdlib.h>

enum {
    NOW = 1000,
    LATER = 9000,
    MANY = 3000
};

static ct_event events[4 * MANY];
static size_t count;

static int forget(void **state __attribute__((unused)))
{
    count = 0;
    return 0;
}

static ct_event *during(int64_t start, int64_t end, ct_operation method, ct_value_id value,
                        cache_result result)
{
    ct_op op = {method, result, value, ct_is(method, CT_TAKES_EXPIRY) ? LATER : 0,
                .now = ct_is(method, CT_TAKES_NOW) ? NOW : 0};
    events[count] = (ct_event){op, 0, start, end};
    return &events[count++];
}

/* A call that overlaps no other. */
static ct_event *then(ct_operation method, ct_value_id value, cache_result result)
{
    return during(10 * (int64_t)count, 10 * (int64_t)count + 5, method, value, result);
}

static void take_turns_with_a_lock(size_t turns)
{
    while (turns--) {
        ct_value_id holder = 100 + count;
        then(CT_ADD, holder, CACHE_OK);
        then(CT_DELETE_IF, holder, CACHE_OK);
    }
}

static void expect_ruling(uint64_t budget, ct_ruling ruling)
{
    ct_witness witness;
    assert_int_equal(ct_check_history(events, count, budget, &witness), ruling);
}

/* The calls come by start, and the last is the failing call. */
static void expect_witness(const ct_event *const *calls)
{
    ct_witness witness;
    assert_int_equal(ct_check_history(events, count, 0, &witness), CT_UNLAWFUL);
    size_t i = 0;
    for (; calls[i]; i++)
        assert_int_equal(witness.events[i], calls[i] - events);
    assert_int_equal(witness.count, i);
    assert_int_equal(witness.omitted, 0);
    assert_int_equal(witness.failing, calls[i - 1] - events);
}

#define EXPECT_WITNESS(...) expect_witness((const ct_event *[]){__VA_ARGS__, NULL})

TEST(two_holders_are_shown_alone)
{
    take_turns_with_a_lock(MANY / 2);
    ct_event *first = then(CT_ADD, 1, CACHE_OK);
    for (int i = 0; i < MANY; i++)
        then(CT_ADD, 3, CACHE_NO);
    ct_event *second = then(CT_ADD, 2, CACHE_OK);
    take_turns_with_a_lock(MANY / 2);
    EXPECT_WITNESS(first, second);
}

TEST(a_stale_read_is_shown_with_its_write_and_what_replaced_it)
{
    ct_event *write = then(CT_SET, 1, CACHE_OK);
    for (ct_value_id value = 2; value < MANY; value++)
        then(CT_SET, value, CACHE_OK);
    ct_event *read = then(CT_GET, 1, CACHE_OK);
    EXPECT_WITNESS(write, read - 1, read);
}

TEST(a_prune_is_shown_when_a_row_outlives_it)
{
    ct_event *write = then(CT_SET, 1, CACHE_OK);
    for (int i = 0; i < MANY; i++)
        then(CT_PRUNE, 0, CACHE_OK);
    ct_event *read = then(CT_GET, 1, CACHE_OK);
    expect_ruling(0, CT_LAWFUL);
    events[MANY / 3].op.now = LATER;
    EXPECT_WITNESS(write, &events[MANY / 3], read);
}

TEST(a_failed_write_lands_at_any_later_time_but_only_once)
{
    then(CT_DELETE, 0, CACHE_ERROR);
    take_turns_with_a_lock(MANY);
    ct_event *first = then(CT_ADD, 1, CACHE_OK);
    then(CT_ADD, 2, CACHE_OK);
    expect_ruling(0, CT_LAWFUL);
    then(CT_ADD, 3, CACHE_OK);
    EXPECT_WITNESS(first, first + 1, first + 2);
}

TEST(many_failed_writes_can_all_land_late)
{
    for (int i = 0; i < 40; i++)
        then(CT_DELETE, 0, CACHE_ERROR);
    take_turns_with_a_lock(100);
    for (ct_value_id holder = 1; holder <= 41; holder++)
        then(CT_ADD, holder, CACHE_OK);
    expect_ruling(0, CT_LAWFUL);

    then(CT_ADD, 42, CACHE_OK);
    ct_witness witness;
    assert_int_equal(ct_check_history(events, count, 0, &witness), CT_UNLAWFUL);
    assert_int_equal(witness.count, CT_WITNESS_LIMIT);
    assert_int_equal(witness.count + witness.omitted, 42);
}

TEST(a_failed_call_on_another_key_lapses_rows)
{
    then(CT_SET, 1, CACHE_OK);
    ct_event *other = then(CT_GET, 0, CACHE_ERROR);
    other->key = 1;
    then(CT_GET, 0, CACHE_NO);
    expect_ruling(0, CT_UNLAWFUL);
    other->op.now = LATER;
    expect_ruling(0, CT_LAWFUL);
}

TEST(a_thousand_contenders_have_one_winner)
{
    for (ct_value_id value = 1; value <= 1000; value++)
        during((int64_t)value, 5000, CT_ADD, value, value == 700 ? CACHE_OK : CACHE_NO);
    expect_ruling(0, CT_LAWFUL);
    events[900].op.result = CACHE_OK;
    EXPECT_WITNESS(&events[699], &events[900]);
}

static ct_event *count_to(int64_t total)
{
    ct_event *event = then(CT_INCREMENT, ct_counter(total), CACHE_OK);
    event->op.by = 1;
    return event;
}

/* One increment in forty fails, and two in three of those land. Returns the total. */
static int64_t count_through_failures(void)
{
    int64_t total = 0;
    for (int i = 1; i <= MANY; i++) {
        if (i % 40 != 1) {
            count_to(++total);
            continue;
        }
        ct_event *failed = then(CT_INCREMENT, 0, CACHE_ERROR);
        failed->op.by = 1;
        failed->op.expires += i;
        total += i % 3 != 0;
    }
    return total;
}

TEST(a_lost_increment_is_shown_among_many_that_failed)
{
    int64_t total = count_through_failures();
    expect_ruling(0, CT_LAWFUL);
    ct_event *again = count_to(total);
    EXPECT_WITNESS(again - 1, again);
}

TEST(each_failed_increment_lands_at_most_once)
{
    count_to(1);
    for (int i = 0; i < 30; i++)
        then(CT_INCREMENT, 0, CACHE_ERROR)->op.by = 1;
    ct_event *last = count_to(32);
    expect_ruling(0, CT_LAWFUL);
    last->op.value = ct_counter(33);
    expect_ruling(0, CT_UNLAWFUL);
}

TEST(a_clear_is_shown_when_a_row_outlives_it)
{
    ct_event *write = then(CT_SET, 1, CACHE_OK);
    for (int i = 0; i < MANY; i++)
        then(CT_CLEAR, 0, CACHE_OK);
    ct_event *read = then(CT_GET, 1, CACHE_OK);
    EXPECT_WITNESS(write, write + 1, read);
}

/* Each value is written once and read twice, with every other value read in between. */
static void tangle(void)
{
    for (ct_value_id value = 1; value <= 40; value++) {
        during(0, 1000, CT_SET, value, CACHE_OK);
        during(0, 100, CT_GET, value, CACHE_OK);
        during(200, 300, CT_GET, value, CACHE_OK);
    }
}

TEST(a_spent_budget_is_undecided)
{
    tangle();
    expect_ruling(100000, CT_UNDECIDED);
}

TEST(a_hard_key_hides_no_fault_in_another)
{
    tangle();
    then(CT_GET, 1, CACHE_OK)->key = 1;
    expect_ruling(100000, CT_UNLAWFUL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(two_holders_are_shown_alone, forget),
        cmocka_unit_test_setup(a_stale_read_is_shown_with_its_write_and_what_replaced_it, forget),
        cmocka_unit_test_setup(a_prune_is_shown_when_a_row_outlives_it, forget),
        cmocka_unit_test_setup(a_failed_write_lands_at_any_later_time_but_only_once, forget),
        cmocka_unit_test_setup(many_failed_writes_can_all_land_late, forget),
        cmocka_unit_test_setup(a_failed_call_on_another_key_lapses_rows, forget),
        cmocka_unit_test_setup(a_thousand_contenders_have_one_winner, forget),
        cmocka_unit_test_setup(a_lost_increment_is_shown_among_many_that_failed, forget),
        cmocka_unit_test_setup(each_failed_increment_lands_at_most_once, forget),
        cmocka_unit_test_setup(a_clear_is_shown_when_a_row_outlives_it, forget),
        cmocka_unit_test_setup(a_spent_budget_is_undecided, forget),
        cmocka_unit_test_setup(a_hard_key_hides_no_fault_in_another, forget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
