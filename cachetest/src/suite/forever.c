/* CACHE_NEVER, through each method that takes an expiry. */
#include "execute/calls.h"
#include "suite/cases.h"

/* Each has the key of its own number. */
static const ct_operation writers[] = {CT_SET, CT_ADD, CT_EXTEND, CT_TOUCH, CT_INCREMENT};

static void call_on(ct_case *t, ct_operation writer, ct_operation method, cache_time expires)
{
    t->manner.by = 1;
    try(t, method, ct_plain_key(writer), ct_text("a"), expires);
}

static void make_endless_rows(ct_case *t)
{
    for (size_t i = 0; i < CT_COUNT(writers); i++) {
        if (!ct_has(t, writers[i]))
            continue;
        /* One that add takes over, or that is renewed. */
        if (writers[i] != CT_INCREMENT)
            call_on(t, writers[i], CT_SET,
                    writers[i] == CT_ADD ? after(t, -CT_SECOND - t->traits->clock_grain_ms)
                                         : later(t));
        call_on(t, writers[i], writers[i], CACHE_NEVER);
    }
}

static void look_at_each(ct_case *t)
{
    if (ct_has(t, CT_PRUNE))
        expect_prune(t);
    for (size_t i = 0; i < CT_COUNT(writers); i++) {
        if (!ct_has(t, writers[i]))
            continue;
        if (writers[i] != CT_SET)
            call_on(t, writers[i], writers[i], writers[i] == CT_ADD ? CT_LAST_TIME : CACHE_NEVER);
        if (writers[i] != CT_INCREMENT)
            call_on(t, writers[i], CT_GET, 0);
    }
}

static void let_it_sweep(ct_case *t)
{
    ct_bustle(t);
    ct_need_client(t, CT_FIRST_THREAD);
    if (t->shared->settings.out_of_process ||
        ct_pool_has_background_threads(&t->host->pool, CT_FIRST_THREAD))
        ct_sleep_us(ct_depth_of(t) == CT_QUICK ? 10000 : 110000);
}

static void it_is_live_at_every_now(ct_case *t)
{
    make_endless_rows(t);
    let_it_sweep(t);
    look_at_each(t);
    const cache_time times[] = {after(t, 31 * CT_DAY), (INT64_C(1) << 31) * CT_SECOND + CT_HOUR,
                                CT_LAST_TIME - (ct_claims(t, CACHE_OWN_CLOCK) ? CT_DAY : 1)};
    for (size_t i = 0; i < CT_COUNT(times) && ct_clock_jumps(t); i++) {
        ct_move_to(t, CT_MAX(times[i], ct_now(t)));
        look_at_each(t);
    }
}

static void it_can_be_given_an_end(ct_case *t)
{
    static const ct_operation enders[] = {CT_SET, CT_EXTEND, CT_TOUCH, CT_DELETE, CT_DELETE_IF};
    cache_time expires = soon(t);
    for (size_t i = 0; i < CT_COUNT(enders); i++) {
        call_on(t, enders[i], a_write(t), CACHE_NEVER);
        if (ct_has(t, enders[i]))
            call_on(t, enders[i], enders[i], expires);
    }
    if (ct_has(t, CT_INCREMENT)) {
        call_on(t, CT_INCREMENT, CT_INCREMENT, expires);
        call_on(t, CT_INCREMENT, CT_INCREMENT, CACHE_NEVER);
    }
    outlive(t, expires);
    for (size_t i = 0; i < CT_COUNT(enders); i++)
        call_on(t, enders[i], CT_GET, 0);
    if (ct_has(t, CT_INCREMENT))
        call_on(t, CT_INCREMENT, CT_INCREMENT, later(t));
}

const ct_case_def ct_forever_cases[] = {
    {"forever/every-method", it_is_live_at_every_now,
     "a row with CACHE_NEVER is live at every now, on every path",
     "never is a default or a long lifetime, or one method or a sweeper takes its mark for the "
     "past",
     .needs = CT_WITH_FOREVER},
    {"forever/ends", it_can_be_given_an_end, "a row with CACHE_NEVER can be given an end",
     "the mark is a flag that a later write leaves set, or such rows are kept apart",
     .needs = CT_WITH_FOREVER},
    {0},
};
