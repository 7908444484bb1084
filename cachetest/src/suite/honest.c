/* The interface's own rules. Every case polices them; these see that each is put to the test. */
#include "suite/cases.h"

static void give_every_answer(ct_case *t)
{
    expect_miss(t, KEY);
    expect_delete(t, KEY);
    expect_set(t, KEY, "a", after(t, -CT_SECOND - t->traits->clock_grain_ms));
    expect_miss(t, KEY);
    ct_scene(t);
    const size_t sizes[] = {1, 0, CT_MIN(200000, ct_max_value(t))};
    for (size_t i = 0; i < CT_COUNT(sizes); i++) {
        ct_value value = ct_with_noise(ct_text("b"), sizes[i]);
        expect_set(t, KEY, value, later(t));
        expect_hit(t, KEY, value);
        ct_scene(t);
    }
    expect_delete(t, KEY);
    if (ct_has(t, CT_ADD) && ct_has(t, CT_DELETE_IF)) {
        expect_add(t, KEY, "c", later(t), CACHE_OK);
        expect_add(t, KEY, "d", later(t), CACHE_NO);
        expect_delete_if(t, KEY, "d", CACHE_NO);
        expect_delete_if(t, KEY, "c", CACHE_OK);
        expect_delete_if(t, KEY, "c", CACHE_NO);
    }
    if (ct_has(t, CT_PRUNE))
        expect_prune(t);
}

static void no_timeout_is_no_limit(ct_case *t)
{
    t->manner.patient = true;
    give_every_answer(t);
}

static void a_refusal_says_why(ct_case *t)
{
    uint64_t limit = ct_max_value(t);
    ct_need(t, limit < (ct_depth_of(t) == CT_QUICK ? 2 : 32) * CT_MIB,
            "its largest value is more than this depth writes");
    try_set(t, KEY, ct_repeated(ct_text("a"), limit + 1), later(t));
    expect_set(t, KEY, "a", later(t));
    expect_hit(t, KEY, "a");
}

static void no_call_fails_without_cause(ct_case *t)
{
    for (size_t i = 0; i < ct_calls(t, 300, 4000, 70000) && ct_in_time(t); i++)
        ct_wander(t, ct_rows_up_to(t, 4));
}

const ct_case_def ct_honest_cases[] = {
    {"honest/every-answer", give_every_answer, "each answer is given as store.h says",
     "see the remark beside the call; a hit calls the sink once, and a miss never"},
    {"honest/no-timeout", no_timeout_is_no_limit, "a timeout_ms of 0 is no limit",
     "0 is taken for a deadline that has passed"},
    {"honest/refusal-says-why", a_refusal_says_why,
     "an error has a message, and the handle works after it",
     "CACHE_ERROR is returned without writing call->error, or with a lock still held"},
    {"honest/no-idle-errors", no_call_fails_without_cause, "no call fails without a cause",
     "something runs out or wraps around after many calls, or an old row's timer goes off"},
    {0},
};
