/* extend and touch. A case's variant is the method. Owners are compared in owner.c. */
#include "suite/cases.h"

static void an_expired_row_stays_so(ct_case *t)
{
    cache_time expires = soon(t);
    expect(t, a_write(t), KEY, ct_text("late"), expires, CACHE_OK);
    expect(t, a_write(t), OTHER_KEY, ct_text("in time"), expires, CACHE_OK);
    ct_approach(t, expires);
    expect_renewal(t, OTHER_KEY, "in time", later(t), CACHE_OK);
    /* No get comes in between: a store that clears expired rows on reading would hide the fault. */
    outlive(t, expires);
    expect_renewal(t, KEY, "late", later(t), CACHE_NO);
    expect_miss(t, KEY);
    expect(t, a_write(t), KEY, ct_text("next"), later(t), CACHE_OK);
    expect_hit(t, OTHER_KEY, "in time");
}

static void expect_to_stay_free(ct_case *t)
{
    expect_renewal(t, KEY, "mine", later(t), CACHE_NO);
    expect_renewal(t, KEY, "", later(t), CACHE_NO);
    expect_miss(t, KEY);
    expect(t, a_write(t), KEY, ct_text("mine"), later(t), CACHE_OK);
    expect_renewal(t, KEY, "mine", later(t) + CT_HOUR, CACHE_OK);
}

static void a_free_key_stays_so(ct_case *t)
{
    expect_to_stay_free(t);
    expect_delete(t, KEY);
    expect_to_stay_free(t);
    if (ct_has(t, CT_DELETE_IF)) {
        expect_delete_if(t, KEY, "mine", CACHE_OK);
        expect_to_stay_free(t);
    }
}

static void expect_to_keep(ct_case *t, ct_value value)
{
    ct_scene(t);
    expect_set(t, KEY, value, later(t));
    expect_renewal(t, KEY, value, later(t) + CT_HOUR, CACHE_OK);
    expect_hit(t, KEY, value);
}

static void the_value_stays_as_it_is(ct_case *t)
{
    static const size_t sizes[] = {0, 300, 5000, 70000, CT_MIB};
    for (size_t i = 0; i < ct_awkward_value_count && ct_in_time(t); i++)
        expect_to_keep(t, ct_awkward_values[i]);
    for (size_t i = 0; i < CT_COUNT(sizes); i++)
        expect_to_keep(t, ct_with_noise(ct_text("big"), CT_MIN(sizes[i], ct_max_value(t))));
}

/* As a heartbeat does. Each renewal leaves an old deadline behind. */
static void a_row_is_renewed_again_and_again(ct_case *t)
{
    cache_time expires = later(t);
    expect(t, a_write(t), KEY, ct_text("mine"), expires, CACHE_OK);
    expect_renewal(t, KEY, "mine", expires, CACHE_OK);
    for (size_t i = 0; i < ct_calls(t, 12, 120, 1100) && ct_in_time(t); i++) {
        if (ct_clock_jumps(t))
            ct_move_to(t, i % 4 ? after(t, 1) : expires - CT_MINUTE);
        expires = later(t);
        expect_renewal(t, KEY, "mine", expires, CACHE_OK);
    }
    ct_bustle(t);
    expect_until(t, KEY, "mine", expires);
}

static void prune_goes_by_the_new_expiry(ct_case *t)
{
    ct_need_method(t, CT_PRUNE);
    cache_time start = after(t, 0);
    cache_time expires = soon(t);
    expect_set(t, KEY, "longer", expires);
    expect_set(t, OTHER_KEY, "shorter", later(t));
    expect_renewal(t, KEY, "longer", later(t), CACHE_OK);
    expect_renewal(t, OTHER_KEY, "shorter", expires, CACHE_OK);
    outlive(t, expires);
    expect_prune(t);
    ct_move_to(t, start);
    expect_hit(t, KEY, "longer");
    expect_miss(t, OTHER_KEY);
}

static void expect_lifetime(ct_case *t, int64_t lifetime)
{
    expect_set(t, KEY, "a", after(t, 2 * CT_HOUR));
    cache_time expires = after(t, lifetime);
    expect_renewal(t, KEY, "a", expires, CACHE_OK);
    expect_until(t, KEY, "a", expires);
}

static void any_lifetime_is_kept(ct_case *t)
{
    ct_try_each_lifetime(t, expect_lifetime);
    if (!ct_claims(t, CACHE_OWN_CLOCK))
        expect_lifetime(t, CT_LAST_TIME - ct_now(t));
}

static void a_stranger_changes_nothing(ct_case *t)
{
    cache_time expires = soon(t);
    expect(t, a_write(t), KEY, ct_text("short"), expires, CACHE_OK);
    expect(t, a_write(t), OTHER_KEY, ct_text("long"), later(t), CACHE_OK);
    expect_renewal(t, KEY, "long", later(t), CACHE_NO);
    expect_renewal(t, OTHER_KEY, "short", expires, CACHE_NO);
    expect_until(t, KEY, "short", expires);
    expect_hit(t, OTHER_KEY, "long");

    ct_scene(t);
    expect(t, a_write(t), KEY, ct_text("next"), later(t), CACHE_OK);
    expect_renewal(t, KEY, "short", later(t), CACHE_NO);
    expect_set(t, KEY, "long", later(t));
    expect_renewal(t, KEY, "next", later(t), CACHE_NO);
}

static void one_row_is_renewed(ct_case *t)
{
    expect_set(t, OTHER_KEY, "mine", later(t));
    expect_set(t, KEY, "mine", later(t));
    ct_use(t, CT_OTHER_SPACE_HANDLE);
    expect_renewal(t, KEY, "mine", later(t), CACHE_NO);
    expect_set(t, KEY, "mine", later(t));
    cache_time expires = soon(t);
    expect_set(t, OTHER_KEY, "mine", later(t));
    expect_renewal(t, KEY, "mine", expires, CACHE_OK);
    outlive(t, expires);
    expect_hit(t, OTHER_KEY, "mine");
    ct_use(t, 0);
    expect_hit(t, KEY, "mine");
}

#define BOTH(name, run, claim, hint)                              \
    EXTRA("extend/" name, run, "extend " claim, hint, CT_EXTEND), \
        EXTRA("touch/" name, run, "touch " claim, hint, CT_TOUCH)

const ct_case_def ct_renewal_cases[] = {
    BOTH("no-revival", an_expired_row_stays_so, "renews a row until it expires, and not after",
         "it looks at whether the key exists and not at whether it is live, or by another clock"),
    BOTH("free-key", a_free_key_stays_so, "takes no free key",
         "it is an upsert, or answers yes without counting the rows that it changed"),
    BOTH("any-value", the_value_stays_as_it_is, "works on any value, and leaves it as it is",
         "the row is read and written back, as text or through a buffer; or empty is absent"),
    BOTH("heartbeat", a_row_is_renewed_again_and_again, "can keep a row live for good",
         "an old deadline's timer goes off, there is a cap on a row's age, or a renewal to the "
         "same expiry counts as no row changed"),
    BOTH("then-prune", prune_goes_by_the_new_expiry, "moves the expiry that prune goes by",
         "an index of deadlines is not kept up"),
    BOTH("any-lifetime", any_lifetime_is_kept, "gives a row any lifetime",
         "the lifetime is rounded, capped, kept in too few bits or read as a date"),
    BOTH("one-row", one_row_is_renewed, "moves one row's expiry",
         "the statement leaves out the key or the space"),
    EXTRA("extend/stranger", a_stranger_changes_nothing, "only the holder extends a lock",
          "the owner is not compared, or the expiry is written whatever the answer", CT_EXTEND),
    {0},
};
