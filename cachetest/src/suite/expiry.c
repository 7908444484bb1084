#include "suite/cases.h"

static void expect_lifetime(ct_case *t, ct_operation write, cache_time expires)
{
    ct_scene(t);
    t->history->origin = ct_now(t);
    expect(t, write, KEY, ct_text("a"), expires, CACHE_OK);
    if (write == CT_ADD)
        expect_add(t, KEY, "b", later(t), CACHE_NO);
    else
        expect_hit(t, KEY, "a");
    expect_until(t, KEY, "a", expires);
    expect_delete(t, KEY);
}

static void a_row_lives_to_the_millisecond(ct_case *t)
{
    static const int64_t phases[] = {437, 1, 999, 0, 500};
    size_t count = ct_clock_jumps(t) ? CT_COUNT(phases) : 1;
    for (size_t i = 0; i < count; i++) {
        cache_time next_second = soon(t) / CT_SECOND * CT_SECOND + CT_SECOND;
        expect_lifetime(t, CT_SET, ct_clock_jumps(t) ? next_second + phases[i] : soon(t));
    }
}

static void write_for(ct_case *t, int64_t lifetime)
{
    expect_lifetime(t, (ct_operation)t->def->variant, after(t, lifetime));
}

static void any_lifetime_is_kept(ct_case *t)
{
    ct_try_each_lifetime(t, write_for);
}

static void expect_far_expiry(ct_case *t, cache_time expires)
{
    ct_need(t, ct_now(t) < expires, "that date has passed");
    expect_set(t, KEY, "a", expires);
    expect_hit(t, KEY, "a");
    if (ct_has(t, CT_ADD) && ct_capacity(t) > 1) {
        expect_add(t, OTHER_KEY, "b", expires, CACHE_OK);
        expect_add(t, OTHER_KEY, "c", later(t), CACHE_NO);
    }
    if (ct_has(t, CT_PRUNE))
        expect_prune(t);
    expect_hit(t, KEY, "a");
    /* The last look is so near the expiry that a slow call, or early-expiry, excuses a miss. */
    if (ct_claims(t, CACHE_OWN_CLOCK) && ct_clock_jumps(t)) {
        ct_move_to(t, CT_MAX(expires - CT_HOUR, ct_now(t)));
        expect_hit(t, KEY, "a");
    }
    ct_approach(t, expires);
    if (ct_has(t, CT_ADD))
        expect_add(t, KEY, "d", expires, CACHE_NO);
    expect_until(t, KEY, "a", expires);
}

static void time_goes_on_past_2038(ct_case *t)
{
    expect_far_expiry(t, (INT64_C(1) << 31) * CT_SECOND + 437);
}

static void time_goes_on_past_2106(ct_case *t)
{
    expect_far_expiry(t, (INT64_C(1) << 32) * CT_SECOND + 437);
}

static void time_goes_on_to_2200(ct_case *t)
{
    expect_far_expiry(t, CT_LAST_TIME);
}

static void milliseconds_do_not_wrap(ct_case *t)
{
    ct_need(t, ct_clock_jumps(t), "the store's own clock cannot be moved that far");
    const int64_t wrap = INT64_C(1) << 31;
    for (int i = 0; i < 2; i++) {
        cache_time boundary = (ct_now(t) / wrap + 1) * wrap;
        ct_move_to(t, CT_MAX(boundary - CT_SECOND, ct_now(t)));
        expect_lifetime(t, CT_SET, boundary + CT_SECOND);
    }
    ct_scene(t);
    cache_time expires = soon(t);
    expect_set(t, KEY, "a", expires);
    ct_move_to(t, ct_dead_by(t, expires) + 2 * wrap - CT_SECOND);
    expect_miss(t, KEY);
}

static void an_expiry_long_past_is_past(ct_case *t)
{
    /* Small numbers have been read as "never", and as a lifetime. */
    const cache_time expiries[] = {CT_FIRST_TIME, 999, CT_HOUR, 29 * CT_DAY,
                                   ct_machine_time() - CT_YEAR};
    for (size_t i = 0; i < CT_COUNT(expiries); i++) {
        ct_scene(t);
        expect_set(t, KEY, "a", expiries[i]);
        expect_miss(t, KEY);
    }
}

static void reading_does_not_move_the_expiry(ct_case *t)
{
    cache_time expires = soon(t);
    expect_set(t, KEY, "a", expires);
    expect_hit(t, KEY, "a");
    ct_move_to(t, expires - ct_moment(t) / 2);
    expect_hit(t, KEY, "a");
    expect_until(t, KEY, "a", expires);
    expect_miss(t, KEY);
}

static void much_reading_does_not_move_it(ct_case *t)
{
    cache_time expires = soon(t);
    expect_set(t, KEY, "a", expires);
    for (size_t i = 0; i < ct_calls(t, 20, 4400, 1100) && ct_in_time(t); i++)
        expect_hit(t, KEY, "a");
    expect_until(t, KEY, "a", expires);
}

static void a_refused_release_leaves_it(ct_case *t)
{
    cache_time expires = soon(t);
    expect_set(t, KEY, "a", expires);
    ct_move_to(t, expires - ct_moment(t) / 2);
    expect_delete_if(t, KEY, "b", CACHE_NO);
    expect_until(t, KEY, "a", expires);
}

static void each_row_has_its_own(ct_case *t)
{
    static const int64_t places[] = {3, 1, 4, 2};
    ct_need(t, ct_capacity(t) >= CT_COUNT(places), "the store holds too few rows");
    cache_time start = after(t, 0);
    for (size_t i = 0; i < CT_COUNT(places); i++)
        expect_set(t, ct_plain_key((uint64_t)places[i]), "a", start + places[i] * ct_moment(t));
    for (int64_t place = 1; place <= 4; place++) {
        outlive(t, start + place * ct_moment(t));
        for (uint64_t key = 1; key <= 4; key++)
            try_get(t, ct_plain_key(key));
    }
}

static void a_step_back_harms_no_live_row(ct_case *t)
{
    ct_need_injected_clock(t);
    cache_time start = ct_now(t);
    cache_time expires = later(t);
    expect_miss(t, KEY);
    expect(t, a_write(t), KEY, ct_text("a"), expires, CACHE_OK);
    ct_move_to(t, start - CT_MINUTE);
    expect_hit(t, KEY, "a");
    if (ct_has(t, CT_ADD))
        expect_add(t, KEY, "b", expires + CT_HOUR, CACHE_NO);
    expect_until(t, KEY, "a", expires);
}

static void a_row_proved_gone_stays_gone(ct_case *t)
{
    ct_need_injected_clock(t);
    cache_time start = ct_now(t);
    cache_time expires = soon(t);
    expect_set(t, KEY, "a", expires);
    outlive(t, expires);
    expect_miss(t, KEY);
    for (int64_t back = 1; back <= 1000; back *= 10) {
        ct_move_to(t, expires - back);
        try_get(t, KEY);
    }
    ct_move_to(t, start);
    if (ct_has(t, CT_ADD))
        try_add(t, KEY, "b", later(t));
    try_get(t, KEY);
}

/* For a clock so coarse that no other case can wait for it: all that one wait can show. */
static void rows_expire_at_last(ct_case *t)
{
    const cache_key lock = KEY, shortened = OTHER_KEY, read = ct_plain_key(2),
                    renewed = ct_plain_key(3);
    cache_time expires = soon(t) + CT_MIN(t->traits->clock_grain_ms, CT_SECOND);
    try(t, a_write(t), lock, ct_text("holder"), expires);
    try_set(t, shortened, "a", later(t));
    try_set(t, shortened, "b", expires);
    try(t, a_write(t), read, ct_text("holder"), expires);
    try_get(t, read);
    if (ct_has(t, CT_ADD))
        try_add(t, read, "waiter", later(t));
    if (ct_has(t, CT_DELETE_IF))
        try_delete_if(t, read, "waiter");
    try_set(t, renewed, "a", expires);
    try_set(t, renewed, "b", later(t));

    outlive(t, expires);
    try(t, a_write(t), lock, ct_text("next"), later(t));
    for (uint64_t key = 0; key < 4; key++)
        try_get(t, ct_plain_key(key));
}

/* Close to the machine's clock, where a store that goes by it has no other excuse. */
static void now_decides(ct_case *t)
{
    ct_need_injected_clock(t);
    t->history->origin = t->now = ct_lapsed_by_machine(t) / CT_HOUR * CT_HOUR + 2 * CT_HOUR;
    cache_time expires = soon(t);
    expect_set(t, KEY, "a", expires);
    ct_move_to(t, expires + CT_HOUR);
    if (t->def->variant == CT_ADD)
        expect_add(t, KEY, "b", soon(t), CACHE_OK);
    else
        expect_miss(t, KEY);
}

/* It runs before all others, since a store that fails it fails them too, for no clear reason. */
const ct_case_def ct_expiry_cases[] = {
    {"expiry/by-now", now_decides, "the now that is passed in decides what is live",
     CT_SECRET_CLOCK, CT_GET},
    {"expiry/at-last", rows_expire_at_last, "locks and rows expire, however coarse the clock",
     "add ignores the expiry, or a call that should not has moved it", .needs = CT_WAITS_LONG},
    {"expiry/add-by-now", now_decides, "the now that is passed in decides whether a lock is free",
     "any row blocks add; or " CT_SECRET_CLOCK, CT_ADD},
    {"expiry/to-the-millisecond", a_row_lives_to_the_millisecond,
     "a row is live while now < expires", "<= in place of <, or times kept in whole seconds"},
    {"expiry/any-lifetime-set", any_lifetime_is_kept, "a row lives as long as it was set for",
     "the lifetime is rounded, capped, kept in too few bits or read as a date", CT_SET},
    {"expiry/any-lifetime-add", any_lifetime_is_kept, "a lock lasts as long as it was taken for",
     "the lifetime is rounded, capped, kept in too few bits or read as a date", CT_ADD},
    {"expiry/year-2038", time_goes_on_past_2038, "times go on past 2038",
     "seconds are kept in a signed 32-bit number, or in floating point"},
    {"expiry/year-2106", time_goes_on_past_2106, "times go on past 2106",
     "seconds are kept in 32 bits"},
    {"expiry/year-2200", time_goes_on_to_2200, "times go on to the year 2200",
     "a far expiry is capped, or taken for never"},
    {"expiry/32-bit-milliseconds", milliseconds_do_not_wrap, "times do not wrap around",
     "milliseconds are kept or compared in 32 bits"},
    {"expiry/long-past", an_expiry_long_past_is_past, "an expiry long past is past",
     "a small or negative number is read as never, or as a lifetime"},
    {"expiry/read-leaves-it", reading_does_not_move_the_expiry, "no read changes a row's expiry",
     "a get renews the row"},
    {"expiry/hot-row", much_reading_does_not_move_it, "no read changes a row's expiry",
     "a row that is read often is renewed, or served from a copy that has no expiry"},
    {"expiry/refused-release", a_refused_release_leaves_it,
     "no refused write changes a row's expiry", "delete_if takes the row out and puts it back"},
    {"expiry/each-row-its-own", each_row_has_its_own, "each row expires at its own time",
     "rows share a deadline, or are taken to expire in the order that they came"},
    {"expiry/clock-steps-back", a_step_back_harms_no_live_row,
     "a row stays live when now steps back", "the row's age is worked out, and goes negative"},
    {"expiry/gone-stays-gone", a_row_proved_gone_stays_gone, "a row proved gone never comes back",
     "get and add disagree about a row that has lapsed"},
    {0},
};
