#include "suite/cases.h"

static void the_store_has_add(ct_case *t)
{
    if (!ct_has(t, CT_ADD) && !t->shared->settings.partial)
        ct_fail(t, CT_MISSING_METHOD, "the driver's add is NULL");
    ct_need_method(t, CT_ADD);
}

static void add_takes_a_free_key(ct_case *t)
{
    cache_time expires = soon(t);
    expect_add(t, KEY, "holder", expires, CACHE_OK);
    expect_until(t, KEY, "holder", expires);
}

static void a_losing_add_leaves_the_value_alone(ct_case *t)
{
    expect_add(t, KEY, "holder", later(t), CACHE_OK);
    expect_add(t, KEY, "waiter", later(t) + CT_HOUR, CACHE_NO);
    expect_hit(t, KEY, "holder");
    expect_add(t, KEY, "third", later(t), CACHE_NO);
}

static void a_waiter_never_wears_the_holder_down(ct_case *t)
{
    expect_add(t, KEY, "holder", later(t), CACHE_OK);
    for (size_t tries = 0; tries < ct_calls(t, 110, 1500, 1100) && ct_in_time(t); tries++) {
        if (ct_clock_jumps(t))
            ct_move_to(t, after(t, 3 * CT_SECOND));
        expect_add(t, KEY, "waiter", later(t), CACHE_NO);
    }
    expect_hit(t, KEY, "holder");
}

static void a_losing_add_leaves_the_expiry_alone(ct_case *t)
{
    cache_time expires = soon(t);
    expect_add(t, KEY, "holder", expires, CACHE_OK);
    expect_add(t, KEY, "waiter", later(t), CACHE_NO);
    outlive(t, expires);
    expect_miss(t, KEY);
}

static void a_losing_add_does_not_cut_the_lock_short(ct_case *t)
{
    expect_add(t, KEY, "holder", later(t), CACHE_OK);
    cache_time shorter = soon(t);
    expect_add(t, KEY, "waiter", shorter, CACHE_NO);
    outlive(t, shorter);
    expect_hit(t, KEY, "holder");
}

static void the_holder_cannot_win_twice(ct_case *t)
{
    cache_time expires = soon(t);
    expect_add(t, KEY, "holder", expires, CACHE_OK);
    expect_add(t, KEY, "holder", expires, CACHE_NO);
    expect_add(t, KEY, "holder", later(t), CACHE_NO);
    outlive(t, expires);
    expect_miss(t, KEY);
}

static void any_live_row_blocks_it(ct_case *t)
{
    const ct_value values[] = {
        BYTES("value"), BYTES(""),
        BYTES("0"),     BYTES("\0"),
        BYTES("null"),  ct_with_noise(ct_text("big"), CT_MIN(70000, ct_max_value(t)))};
    for (size_t i = 0; i < CT_COUNT(values); i++) {
        ct_scene(t);
        expect_set(t, KEY, values[i], later(t));
        expect_add(t, KEY, "waiter", later(t), CACHE_NO);
        expect_hit(t, KEY, values[i]);
    }
}

static void the_lock_holds_to_its_last_moment(ct_case *t)
{
    cache_time expires = soon(t);
    expect_add(t, KEY, "holder", expires, CACHE_OK);
    ct_approach(t, expires);
    expect_add(t, KEY, "early", later(t), CACHE_NO);
    outlive(t, expires);
    expect_add(t, KEY, "next", later(t), CACHE_OK);
    expect_hit(t, KEY, "next");
}

/* No get comes in between: a store that clears expired rows on reading would hide the fault. */
static void expect_takeover(ct_case *t, ct_value old, ct_value value)
{
    ct_scene(t);
    cache_time old_expiry = soon(t);
    expect_add(t, KEY, old, old_expiry, CACHE_OK);
    outlive(t, old_expiry);
    cache_time expires = soon(t);
    expect_add(t, KEY, value, expires, CACHE_OK);
    expect_add(t, KEY, "late", later(t), CACHE_NO);
    expect_until(t, KEY, value, expires);
}

static void add_takes_over_an_expired_row(ct_case *t)
{
    expect_takeover(t, ct_text("old"), ct_text("new"));
}

static void the_old_holder_may_take_it_again(ct_case *t)
{
    expect_takeover(t, ct_text("same"), ct_text("same"));
}

static void a_takeover_of_another_size_is_whole(ct_case *t)
{
    ct_value large = ct_with_noise(ct_text("big"), CT_MIN(5000, ct_max_value(t)));
    expect_takeover(t, large, ct_text("s"));
    if (ct_clock_jumps(t)) {
        expect_takeover(t, ct_text("s"), large);
        expect_takeover(t, ct_text("s"), ct_text(""));
    }
}

static void a_row_set_expired_does_not_block(ct_case *t)
{
    expect_set(t, KEY, "old", after(t, -CT_SECOND - t->traits->clock_grain_ms));
    expect_add(t, KEY, "new", later(t), CACHE_OK);
    expect_hit(t, KEY, "new");
}

static void a_freed_key_can_be_taken_again(ct_case *t)
{
    expect_miss(t, KEY);
    expect_add(t, KEY, "first", later(t), CACHE_OK);
    expect_add(t, KEY, "waiter", later(t), CACHE_NO);
    expect_delete(t, KEY);
    expect_add(t, KEY, "waiter", later(t), CACHE_OK);
    expect_hit(t, KEY, "waiter");
}

static void the_old_deadline_spares_the_successor(ct_case *t)
{
    cache_time old_expiry = soon(t);
    expect_add(t, KEY, "old", old_expiry, CACHE_OK);
    outlive(t, old_expiry);
    expect_add(t, KEY, "new", later(t), CACHE_OK);
    ct_bustle(t);
    expect_hit(t, KEY, "new");
}

const ct_case_def ct_add_cases[] = {
    {"add/present", the_store_has_add, "a store has add",
     "the store is only meant as a cache; then run with --partial"},
    {"add/free-key", add_takes_a_free_key, "add keeps its value and expiry on a free key",
     "the result is inverted, or the expiry is not written"},
    {"add/loser-leaves-value", a_losing_add_leaves_the_value_alone, "a refused add changes nothing",
     "add writes first and reports afterwards, or does not look for a live row"},
    {"add/patient-waiter", a_waiter_never_wears_the_holder_down,
     "add answers no for as long as the row is live",
     "a lock is taken to be stale after so long, or so many tries"},
    {"add/loser-leaves-expiry", a_losing_add_leaves_the_expiry_alone,
     "a refused add changes nothing", "the expiry is written whether or not the add won"},
    {"add/loser-does-not-shorten", a_losing_add_does_not_cut_the_lock_short,
     "a refused add changes nothing", "the expiry is written whether or not the add won"},
    {"add/holder-again", the_holder_cannot_win_twice, "add says no even to the same value",
     "add reads the row back and takes its own value for a win, or counts rows found, not changed"},
    {"add/any-live-row", any_live_row_blocks_it, "any live row makes add say no",
     "locks are kept apart from values, or an empty or false value is taken for none"},
    {"add/last-moment", the_lock_holds_to_its_last_moment, "a lock is held until it expires",
     "add compares times differently from get, or never looks at the expiry"},
    {"add/takeover", add_takes_over_an_expired_row, "add replaces an expired row, whole",
     "an expired row blocks the insert, or only its value or its expiry is replaced"},
    {"add/takeover-same-value", the_old_holder_may_take_it_again,
     "add replaces an expired row that holds the same value",
     "a win is told from whether the value changed"},
    {"add/takeover-resized", a_takeover_of_another_size_is_whole,
     "add replaces an expired row, whole", "the old row's size or tail survives a takeover"},
    {"add/over-past-expiry", a_row_set_expired_does_not_block, "an expired row does not block add",
     "add looks at whether the key exists, not at whether it is live"},
    {"add/after-delete", a_freed_key_can_be_taken_again, "a deleted row does not block add",
     "a tombstone, or the memory of a miss or a no, outlasts the row"},
    {"add/old-deadline", the_old_deadline_spares_the_successor,
     "nothing of an expired row acts on its successor", "the old row's timer removes the new row"},
    {0},
};
