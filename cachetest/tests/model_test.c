/* The model, a sentence of the contract at a time. */
#include "testing.h"

#include "base/base.h"
#include "contract/model.h"

enum {
    A = 1,
    B = 2
};

typedef enum effect {
    UNLAWFUL,
    KEPT,
    GONE,
    WRITTEN
} effect;

/* Each call meets a row that holds A until 100, written with no grace unless one is given. */
static const struct {
    const char *rule;
    ct_op op;
    effect effect;
    int64_t grace;
} table[] = {
    {"a live row is hit", {CT_GET, CACHE_OK, A, .now = 99}, KEPT, 0},
    {"with its own value", {CT_GET, CACHE_OK, B, .now = 99}, UNLAWFUL, 0},
    {"and never missed", {CT_GET, CACHE_NO, .now = 99, .lapsed_through = 99}, UNLAWFUL, 0},
    {"an expired row is not hit", {CT_GET, CACHE_OK, A, .now = 100}, UNLAWFUL, 0},
    {"missing it proves nothing", {CT_GET, CACHE_NO, .now = 100}, KEPT, 0},
    {"a lapsed row may be hit", {CT_GET, CACHE_OK, A, .now = 99, .lapsed_through = 100}, KEPT, 0},
    {"or proved gone", {CT_GET, CACHE_NO, .now = 99, .lapsed_through = 100}, GONE, 0},

    {"set takes an earlier expiry", {CT_SET, CACHE_OK, B, .expires = 1}, WRITTEN, 0},
    {"set never says no", {CT_SET, CACHE_NO, B, .expires = 200}, UNLAWFUL, 0},
    {"a full set changes nothing", {CT_SET, CACHE_FULL, B, .expires = 200}, KEPT, 0},
    {"get is never full", {CT_GET, CACHE_FULL, .now = 99}, UNLAWFUL, 0},

    {"add loses to a live row", {CT_ADD, CACHE_NO, B, 200, .now = 99}, KEPT, 0},
    {"even with its value", {CT_ADD, CACHE_OK, A, 200, .now = 99}, UNLAWFUL, 0},
    {"add wins at the expiry", {CT_ADD, CACHE_OK, B, 200, .now = 100}, WRITTEN, 0},
    {"and must", {CT_ADD, CACHE_NO, B, 200, .now = 100}, UNLAWFUL, 0},
    {"add may beat a lapsed row",
     {CT_ADD, CACHE_OK, B, 200, 99, .lapsed_through = 100},
     WRITTEN,
     0},
    {"or lose to it", {CT_ADD, CACHE_NO, B, 200, 99, .lapsed_through = 100}, KEPT, 0},

    {"delete removes", {CT_DELETE, .result = CACHE_OK}, GONE, 0},
    {"the owner releases", {CT_DELETE_IF, CACHE_OK, .value = A}, GONE, 0},
    {"and is not refused", {CT_DELETE_IF, CACHE_NO, A, .lapsed_through = 99}, UNLAWFUL, 0},
    {"unless the row lapsed", {CT_DELETE_IF, CACHE_NO, A, .lapsed_through = 100}, GONE, 0},
    {"a stranger is refused", {CT_DELETE_IF, CACHE_NO, B, .lapsed_through = 100}, KEPT, 0},
    {"always", {CT_DELETE_IF, CACHE_OK, B, .lapsed_through = 100}, UNLAWFUL, 0},

    {"prune keeps a live row", {CT_PRUNE, CACHE_OK, .now = 99}, KEPT, 0},
    {"and removes an expired one", {CT_PRUNE, CACHE_OK, .now = 100}, GONE, 0},

    {"the owner moves the expiry", {CT_EXTEND, CACHE_OK, A, 200, .now = 99}, WRITTEN, 0},
    {"to an earlier one too", {CT_EXTEND, CACHE_OK, A, 50, .now = 1}, WRITTEN, 0},
    {"or to none", {CT_EXTEND, CACHE_OK, A, CACHE_NEVER, .now = 1}, WRITTEN, 0},
    {"and is not turned down", {CT_EXTEND, CACHE_NO, A, 200, .now = 99}, UNLAWFUL, 0},
    {"but revives nothing", {CT_EXTEND, CACHE_OK, A, 200, .now = 100}, UNLAWFUL, 0},
    {"that refusal proves nothing", {CT_EXTEND, CACHE_NO, A, 200, .now = 100}, KEPT, 0},
    {"an earlier one does", {CT_EXTEND, CACHE_NO, A, 200, 99, .lapsed_through = 100}, GONE, 0},
    {"but not a stranger's", {CT_EXTEND, CACHE_NO, B, 200, 99, .lapsed_through = 100}, KEPT, 0},
    {"who never extends", {CT_EXTEND, CACHE_OK, B, 200, .now = 99}, UNLAWFUL, 0},
    {"extend is never full", {CT_EXTEND, CACHE_FULL, A, 200, .now = 99}, UNLAWFUL, 0},
    {"touch keeps the value", {CT_TOUCH, CACHE_OK, 0, 200, .now = 99}, WRITTEN, 0},
    {"finds a live row", {CT_TOUCH, CACHE_NO, 0, 200, .now = 99}, UNLAWFUL, 0},
    {"and no other", {CT_TOUCH, CACHE_OK, 0, 200, .now = 100}, UNLAWFUL, 0},
    {"clear removes", {CT_CLEAR, .result = CACHE_OK}, GONE, 0},

    {"an own clock may be read late", {CT_GET, CACHE_NO, .now = 98, .drift = 2}, KEPT, 0},
    {"but no row dies early", {CT_GET, CACHE_NO, .now = 98, .drift = 1}, UNLAWFUL, 5},
    {"a row may use its grace", {CT_GET, CACHE_OK, A, .now = 104}, KEPT, 5},
    {"need not", {CT_ADD, CACHE_OK, B, 200, .now = 100}, WRITTEN, 5},
    {"and gets no more", {CT_ADD, CACHE_NO, B, 200, .now = 105}, UNLAWFUL, 5},
};

static effect effect_of(const ct_op *op, int64_t grace)
{
    ct_row row = {A, 100, 100 + grace};
    if (!ct_model_step(&row, op))
        return UNLAWFUL;
    if (!row.value)
        return GONE;
    if (row.value == A && row.expires == 100 && row.dead_by == 100 + grace)
        return KEPT;
    assert_int_equal(row.value, op->method == CT_TOUCH ? A : op->value);
    assert_int_equal(row.expires, op->expires);
    return WRITTEN;
}

TEST(each_rule_holds_on_a_row)
{
    for (size_t i = 0; i < CT_COUNT(table); i++) {
        if (effect_of(&table[i].op, table[i].grace) != table[i].effect)
            fail_msg("row %zu: %s", i + 1, table[i].rule);
    }
}

TEST(no_row_is_never_found)
{
    ct_row row = {0};
    assert_false(ct_model_step(&row, &(ct_op){CT_GET, CACHE_OK, A, .now = 1}));
    assert_false(ct_model_step(&row, &(ct_op){CT_ADD, CACHE_NO, A, 2, .now = 1}));
    assert_false(ct_model_step(&row, &(ct_op){CT_DELETE_IF, CACHE_OK, .value = A}));
    assert_true(ct_model_step(&row, &(ct_op){CT_DELETE, .result = CACHE_OK}));
}

/* Adds 2 to a counter that has 5 until 100. Returns the expiry that it is left with, or 0. */
static cache_time expiry_after_counting(int64_t total, cache_time now, cache_time lapsed_through)
{
    ct_row row = {ct_counter(5), 100, 100};
    const ct_op op = {CT_INCREMENT, CACHE_OK, ct_counter(total), 200, now, lapsed_through, .by = 2};
    if (!ct_model_step(&row, &op))
        return 0;
    assert_int_equal(ct_total_of(row.value), total);
    return row.expires;
}

TEST(a_counter_goes_on_while_it_is_live_and_then_starts_anew)
{
    assert_int_equal(expiry_after_counting(7, 99, 0), 100);
    assert_int_equal(expiry_after_counting(2, 99, 0), 0);
    assert_int_equal(expiry_after_counting(7, 100, 0), 0);
    assert_int_equal(expiry_after_counting(2, 100, 0), 200);
    assert_int_equal(expiry_after_counting(7, 99, 100), 100);
    assert_int_equal(expiry_after_counting(2, 99, 100), 200);
    assert_int_equal(expiry_after_counting(INT64_MIN + 7, 99, 0), 0);
}

/* The checker leaves out orders by these traits, so each has to be true of the model. */
TEST(the_table_of_operations_agrees_with_the_model)
{
    const ct_value_id one = ct_counter(1);
    const ct_row rows[] = {{0},         {A, 50, 50},   {A, 100, 100},
                           {B, 50, 50}, {B, 100, 100}, {one, 100, 100}};
    for (ct_operation method = 0; method < CT_METHOD_COUNT; method++) {
        const ct_op yes = {method, CACHE_OK, ct_is_on_a_value(method) ? A : 0, 200, 70, .by = 1};
        bool always_lawful = true, finds = true, writes = true, removes = true, makes = false;
        for (size_t i = 0; i < CT_COUNT(rows); i++) {
            ct_row row = rows[i];
            bool lawful = ct_model_step(&row, &yes);
            always_lawful &= lawful;
            finds &= !lawful || (rows[i].value && (!yes.value || rows[i].value == yes.value));
            writes &= !lawful || row.expires == yes.expires || row.value == ct_counter(2);
            makes |= !rows[i].value && row.value;
            removes &= !lawful || !row.value;
        }
        assert_int_equal(ct_is(method, CT_FINDS), finds);
        assert_int_equal(ct_is(method, CT_TAKES_EXPIRY), writes);
        assert_int_equal(ct_is(method, CT_STORES), makes);
        assert_int_equal(ct_is(method, CT_CHANGES), writes || removes);
        assert_int_equal(ct_is(method, CT_BLIND), always_lawful && (writes || removes));
        assert_int_not_equal(ct_is(method, CT_EVERY_KEY), ct_is(method, CT_TAKES_KEY));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_holds_on_a_row),
        cmocka_unit_test(no_row_is_never_found),
        cmocka_unit_test(a_counter_goes_on_while_it_is_live_and_then_starts_anew),
        cmocka_unit_test(the_table_of_operations_agrees_with_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
