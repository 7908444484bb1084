/* For a store that goes by its machine's clock: never early, and at most a grain late. */
#include "suite/cases.h"

enum {
    ROW_LIMIT = 12
};

static void it_ignores_now(ct_case *t)
{
    ct_need_claim(t, CACHE_OWN_CLOCK);
    expect_set(t, KEY, "a", later(t));
    t->manner.skew = (int32_t)CT_DAY;
    ct_note(t, "from here now is a day ahead of the machine");
    expect_hit(t, KEY, "a");
    if (ct_has(t, CT_ADD))
        expect_add(t, KEY, "b", after(t, 2 * CT_DAY), CACHE_NO);
    ct_expect_renewals(t, KEY, ct_text("a"), after(t, 2 * CT_DAY), CACHE_OK);
    for (int64_t total = 1; total <= 2 && ct_has(t, CT_INCREMENT); total++)
        ct_expect_total(t, OTHER_KEY, 1, after(t, total == 1 ? CT_HOUR : 2 * CT_DAY), total);
    if (ct_has(t, CT_PRUNE))
        expect_prune(t);
    expect_hit(t, KEY, "a");

    ct_scene(t);
    t->manner.skew = (int32_t)-CT_DAY;
    ct_note(t, "from here now is a day behind the machine");
    cache_time expires = soon(t);
    expect_set(t, KEY, "c", expires);
    outlive(t, expires);
    ct_expect_renewals(t, KEY, ct_text("c"), later(t), CACHE_NO);
    expect_miss(t, KEY);
    if (ct_has(t, CT_ADD))
        expect_add(t, KEY, "d", later(t), CACHE_OK);
}

static void probe(ct_case *t, size_t row)
{
    ct_scene(t);
    if (t->def->variant == CT_ADD)
        try_add(t, ct_plain_key(row), "waiter", later(t));
    else
        try_get(t, ct_plain_key(row));
}

/* The rows' expiries are spread over a second, and their waits overlap. */
static void watch_rows_die(ct_case *t, int64_t shortest)
{
    size_t rows = ct_rows_up_to(t, ROW_LIMIT);
    int64_t early = ct_may_die_early(t);
    cache_time expiries[ROW_LIMIT];
    for (size_t i = 0; i < rows; i++) {
        expiries[i] = after(t, early + shortest + (int64_t)(i * (CT_SECOND / rows) + i % 3));
        expect_delete(t, ct_plain_key(i));
        expect(t, (ct_operation)t->def->variant, ct_plain_key(i), ct_text("a"), expiries[i],
               CACHE_OK);
    }
    for (size_t alive = 0, dead = 0; dead < rows;) {
        if (alive < rows &&
            (alive == dead || expiries[alive] - early - 10 < ct_dead_by(t, expiries[dead]))) {
            ct_approach(t, expiries[alive]);
            probe(t, alive++);
        } else {
            outlive(t, expiries[dead]);
            probe(t, dead++);
        }
    }
}

static void rows_die_on_time(ct_case *t)
{
    ct_need_claim(t, CACHE_OWN_CLOCK);
    ct_need_method(t, (ct_operation)t->def->variant);
    watch_rows_die(t, 40);
    for (int round = 0; ct_clock_jumps(t) && round < 8; round++) {
        ct_move_to(t, after(t, (int64_t)ct_random_below(&t->random, CT_SECOND)));
        watch_rows_die(t, 40 + (int64_t)ct_random_below(&t->random, 5 * CT_SECOND));
    }
}

static void a_far_expiry_is_kept(ct_case *t)
{
    ct_need_claim(t, CACHE_OWN_CLOCK);
    const cache_time expiries[] = {after(t, 31 * CT_DAY), (INT64_C(1) << 31) * CT_SECOND + CT_HOUR};
    for (size_t i = 0; i < CT_COUNT(expiries); i++) {
        ct_scene(t);
        expect_set(t, KEY, "a", expiries[i]);
        expect_until(t, KEY, "a", expiries[i]);
    }
    ct_need(t, ct_clock_jumps(t), "the store's own clock cannot be moved that far");
}

#define ROUNDING "the lifetime is rounded down, or rounded up by more than clock_grain_ms says"

const ct_case_def ct_own_clock_cases[] = {
    {"clock/ignores-now", it_ignores_now, "a store with its own clock ignores now",
     "one method goes by now and the others by the machine"},
    {"clock/on-time-for-get", rows_die_on_time,
     "a row is never dead early, and is dead within a grain", ROUNDING, CT_SET},
    {"clock/on-time-for-add", rows_die_on_time,
     "a lock is never free early, and is free within a grain", ROUNDING, CT_ADD},
    {"clock/far-expiry", a_far_expiry_is_kept, "its clock runs for a month, and on past 2038",
     "a long lifetime is read as a date, or seconds are kept in 32 bits"},
    {0},
};
