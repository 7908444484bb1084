/* increment. Its key is a counter's for good, so a counter is read by adding 0. */
#include "suite/cases.h"

static void only_the_first_sets_the_expiry(ct_case *t)
{
    cache_time expires = soon(t);
    ct_expect_total(t, KEY, 1, expires, 1);
    ct_expect_total(t, KEY, 1, later(t), 2);
    ct_expect_total(t, OTHER_KEY, 1, later(t), 1);
    ct_expect_total(t, OTHER_KEY, 1, expires, 2);
    outlive(t, expires);
    ct_expect_total(t, OTHER_KEY, 1, later(t), 3);

    /* One that takes an expired counter's place needs an expiry of its own. */
    expires = soon(t);
    ct_expect_total(t, KEY, 1, expires, 1);
    ct_approach(t, expires);
    ct_expect_total(t, KEY, 1, later(t), 2);
    outlive(t, expires);
    ct_expect_total(t, KEY, 1, later(t), 1);
}

/* A total of 0, of 1, or of what was just added, has each been taken for a new counter. */
static void zero_is_a_total_like_any_other(ct_case *t)
{
    cache_time expires = soon(t);
    ct_expect_total(t, KEY, 0, expires, 0);
    ct_expect_total(t, KEY, 1, later(t), 1);
    ct_expect_total(t, KEY, 0, later(t), 1);
    ct_expect_total(t, OTHER_KEY, -3, expires, -3);
    ct_expect_total(t, OTHER_KEY, 3, later(t), 0);
    ct_expect_total(t, OTHER_KEY, -1, later(t), -1);
    outlive(t, expires);
    ct_expect_total(t, KEY, 0, later(t), 0);
    ct_expect_total(t, OTHER_KEY, 0, later(t), 0);
}

static void expect_to_cross(ct_case *t, cache_key key, int64_t bound)
{
    int64_t step = bound < 0 ? -1 : 1;
    ct_scene(t);
    ct_expect_total(t, key, step, later(t), step);
    ct_expect_total(t, key, bound - 2 * step, later(t), bound - step);
    ct_expect_total(t, key, step, later(t), bound);
    ct_expect_total(t, key, -step, later(t), bound - step);
    ct_expect_total(t, key, step - bound, later(t), 0);
    expect_delete(t, key);
}

static void totals_are_exact(ct_case *t)
{
    /* Each is just past what some type holds, or some format prints in full. */
    static const int64_t bounds[] = {10,
                                     257,
                                     65537,
                                     1000001,
                                     (1 << 24) + 1,
                                     (INT64_C(1) << 31) + 1,
                                     (INT64_C(1) << 32) + 1,
                                     100000000000001,
                                     1000000000000001,
                                     CT_TOTAL_LIMIT};
    for (size_t i = 0; i < CT_COUNT(bounds); i++) {
        expect_to_cross(t, ct_plain_key(2 * i), bounds[i]);
        expect_to_cross(t, ct_plain_key(2 * i + 1), -bounds[i]);
    }
}

static void a_busy_counter_misses_none(ct_case *t)
{
    cache_time expires = later(t);
    int64_t total = 0;
    while (total < (int64_t)ct_calls(t, 110, 300, 5000) && ct_in_time(t))
        ct_expect_total(t, KEY, 1, expires, ++total);
    ct_bustle(t);
    ct_expect_total(t, KEY, 0, expires, total);
}

static void each_key_has_its_own(ct_case *t)
{
    cache_key key = {0};
    ct_expect_total(t, key, 100, later(t), 100);
    for (size_t at = 0; at < CACHE_KEY_SIZE; at++) {
        cache_key near = key;
        near.bytes[at] = (uint8_t)(1U << at % 8);
        ct_scene(t);
        ct_expect_total(t, near, 1, later(t), 1);
        expect_delete(t, near);
    }
    ct_use(t, CT_OTHER_SPACE_HANDLE);
    ct_expect_total(t, key, 1, later(t), 1);
    ct_use(t, 0);
    ct_expect_total(t, key, 0, later(t), 100);
}

static void a_counter_is_a_row(ct_case *t)
{
    ct_expect_total(t, KEY, 7, later(t), 7);
    expect_delete(t, KEY);
    cache_time start = ct_now(t);
    cache_time expires = soon(t);
    ct_expect_total(t, KEY, 1, expires, 1);
    bool touches = ct_has(t, CT_TOUCH);
    ct_expect_total(t, OTHER_KEY, 5, touches ? expires : later(t), 5);
    if (touches)
        expect(t, CT_TOUCH, OTHER_KEY, ct_text(""), later(t), CACHE_OK);
    outlive(t, expires);
    if (ct_has(t, CT_PRUNE)) {
        expect_prune(t);
        ct_move_to(t, start);
    }
    ct_expect_total(t, KEY, 1, later(t), 1);
    ct_expect_total(t, OTHER_KEY, 1, later(t), 6);
}

static void expect_lifetime(ct_case *t, int64_t lifetime)
{
    cache_time expires = after(t, lifetime);
    ct_expect_total(t, KEY, 1, expires, 1);
    ct_expect_total(t, KEY, 1, later(t), 2);
    if (ct_can_reach(t, ct_dead_by(t, expires))) {
        ct_approach(t, expires);
        ct_expect_total(t, KEY, 1, later(t), 3);
        outlive(t, expires);
        ct_expect_total(t, KEY, 1, later(t), 1);
    }
    expect_delete(t, KEY);
}

static void any_lifetime_is_kept(ct_case *t)
{
    ct_try_each_lifetime(t, expect_lifetime);
    if (!ct_claims(t, CACHE_OWN_CLOCK))
        expect_lifetime(t, CT_LAST_TIME - CT_DAY - ct_now(t));
}

#define COUNTER(name, run, claim, hint) EXTRA("counter/" name, run, claim, hint, CT_INCREMENT)

const ct_case_def ct_counter_cases[] = {
    COUNTER("first-sets-expiry", only_the_first_sets_the_expiry,
            "the first increment sets the expiry, and the others leave it",
            "each increment writes the expiry, or one just after expiry keeps the old one or none"),
    COUNTER("zero", zero_is_a_total_like_any_other, "a counter may start at 0, and pass through it",
            "by 0 is skipped, a total of 0 is deleted, or a new counter is told from its total"),
    COUNTER(
        "wide-totals", totals_are_exact, "totals are exact up to 2^53, either way",
        "the total or by is kept in 32 bits, unsigned, as a float, or printed with an exponent"),
    COUNTER("busy", a_busy_counter_misses_none, "no increment is lost or counted twice",
            "increments are batched, or the total is rewritten in a place that it has outgrown"),
    COUNTER("own-key", each_key_has_its_own, "each key of each space has a counter of its own",
            "counters are kept apart from rows, under a shorter key or with no space"),
    COUNTER("is-a-row", a_counter_is_a_row, "delete_key, touch and prune act on a counter",
            "counters are kept in a table of their own, which those pass over"),
    COUNTER("any-lifetime", any_lifetime_is_kept, "a counter lasts as long as it was started for",
            "the lifetime is rounded, capped, kept in too few bits or read as a date"),
    {0},
};
