#include "suite/cases.h"

static void set_replaces_the_value(ct_case *t)
{
    cache_time expires = later(t);
    expect_set(t, KEY, "old", expires);
    expect_hit(t, KEY, "old");
    expect_set(t, KEY, "new", expires);
    expect_hit(t, KEY, "new");
    expect_set(t, KEY, "old", later(t) + 1);
    expect_hit(t, KEY, "old");
}

static void a_like_value_is_still_written(ct_case *t)
{
    static const size_t sizes[] = {4, 40, 5000};
    cache_time expires = later(t);
    for (size_t i = 0; i < CT_COUNT(sizes); i++) {
        ct_value old = ct_with_noise(ct_text("a"), CT_MIN(sizes[i], ct_max_value(t)));
        ct_value like = ct_flipped(old, old.size - 1);
        ct_scene(t);
        expect_set(t, KEY, old, expires);
        expect_set(t, KEY, like, expires);
        expect_hit(t, KEY, like);
    }
}

static void set_brings_the_expiry_forward(ct_case *t)
{
    const char *value = t->def->variant ? "old" : "new";
    expect_set(t, KEY, "old", later(t));
    cache_time expires = soon(t);
    expect_set(t, KEY, value, expires);
    expect_until(t, KEY, value, expires);
}

static void set_puts_the_expiry_back(ct_case *t)
{
    const char *value = t->def->variant ? "old" : "new";
    cache_time old_expiry = soon(t);
    cache_time expires = later(t);
    expect_set(t, KEY, "old", old_expiry);
    expect_set(t, KEY, value, expires);
    outlive(t, old_expiry);
    expect_hit(t, KEY, value);
    expect_until(t, KEY, value, expires);
}

static void a_long_value_takes_its_new_expiry(ct_case *t)
{
    static const size_t sizes[] = {300, 70000};
    for (size_t i = 0; i < CT_COUNT(sizes); i++) {
        ct_value value = ct_with_noise(ct_text("a"), CT_MIN(sizes[i], ct_max_value(t)));
        ct_scene(t);
        expect_set(t, KEY, value, later(t));
        cache_time expires = soon(t);
        expect_set(t, KEY, value, expires);
        expect_until(t, KEY, value, expires);
    }
}

static void a_past_expiry_replaces_the_row(ct_case *t)
{
    const int64_t ago[] = {CT_SECOND, 0, 2 * CT_YEAR};
    for (size_t i = 0; i < CT_COUNT(ago); i++) {
        ct_scene(t);
        expect_set(t, KEY, "old", later(t));
        expect_hit(t, KEY, "old");
        expect_set(t, KEY, "new", after(t, -ago[i] - t->traits->clock_grain_ms));
        expect_miss(t, KEY);
    }
}

static void set_replaces_an_expired_row(ct_case *t)
{
    cache_time old_expiry = soon(t);
    expect_set(t, KEY, "old", old_expiry);
    outlive(t, old_expiry);
    expect_set(t, KEY, "new", later(t));
    expect_hit(t, KEY, "new");
}

static void set_follows_a_miss(ct_case *t)
{
    cache_time old_expiry = soon(t);
    expect_miss(t, KEY);
    expect_set(t, KEY, "old", old_expiry);
    expect_until(t, KEY, "old", old_expiry);
    expect_set(t, KEY, "new", later(t));
    expect_hit(t, KEY, "new");
}

static void set_replaces_a_lock(ct_case *t)
{
    expect_add(t, KEY, "holder", later(t), CACHE_OK);
    cache_time expires = soon(t);
    expect_set(t, KEY, "new", expires);
    expect_until(t, KEY, "new", expires);
}

static void the_old_deadline_does_not_fire(ct_case *t)
{
    cache_time old_expiry = soon(t);
    expect_set(t, KEY, "old", old_expiry);
    if (t->def->variant)
        expect_delete(t, KEY);
    expect_set(t, KEY, "new", later(t));
    outlive(t, old_expiry);
    ct_bustle(t);
    expect_hit(t, KEY, "new");
}

const ct_case_def ct_set_cases[] = {
    {"set/replaces-value", set_replaces_the_value, "set replaces the value",
     "an insert is ignored when the key exists, or a copy of the old row is served"},
    {"set/like-value", a_like_value_is_still_written,
     "set replaces a value that is nearly the same",
     "a write is skipped because part of the value, or its size, is unchanged"},
    {"set/earlier-expiry", set_brings_the_expiry_forward, "set may shorten a row's life",
     "the later of the two expiries is kept, or the old one"},
    {"set/earlier-expiry-same-value", set_brings_the_expiry_forward,
     "set changes the expiry of an unchanged value", "a write of the same value is skipped", true},
    {"set/later-expiry", set_puts_the_expiry_back, "set may lengthen a row's life",
     "the old deadline survives an overwrite"},
    {"set/later-expiry-same-value", set_puts_the_expiry_back,
     "set changes the expiry of an unchanged value", "a write of the same value is skipped", true},
    {"set/same-long-value", a_long_value_takes_its_new_expiry,
     "set changes the expiry of an unchanged long value", "a write of the same value is skipped"},
    {"set/past-expiry", a_past_expiry_replaces_the_row,
     "set with an expiry already past still replaces the row",
     "a write that is already expired is skipped, which leaves the old value"},
    {"set/over-expired", set_replaces_an_expired_row, "set replaces an expired row",
     "the expired row stays in front of the new one, or is cleared away after the write"},
    {"set/after-miss", set_follows_a_miss, "a miss does not hide a later set",
     "misses are remembered"},
    {"set/over-lock", set_replaces_a_lock, "set replaces a row that add made",
     "locks and values are kept in different places"},
    {"set/old-deadline", the_old_deadline_does_not_fire, "nothing of the old row acts on the new",
     "the old row's timer, or its place in a queue of deadlines, removes the new row"},
    {"set/old-deadline-after-delete", the_old_deadline_does_not_fire,
     "nothing of a deleted row acts on a new one", "delete leaves the row's timer running", true},
    {0},
};
