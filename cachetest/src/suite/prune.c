#include "execute/calls.h"
#include "suite/cases.h"

/* Only a look back in time can tell a pruned row from one that has merely expired. */
static void prune_removes_a_row_at_its_expiry(ct_case *t)
{
    ct_need_injected_clock(t);
    cache_time start = ct_now(t);
    cache_time expires = soon(t);
    expect_set(t, KEY, "a", expires);
    outlive(t, expires);
    expect_prune(t);
    ct_move_to(t, start);
    expect_miss(t, KEY);
}

static void prune_spares_a_row_at_its_last_moment(ct_case *t)
{
    ct_need_method(t, CT_PRUNE);
    expect_prune(t);
    cache_time expires = soon(t);
    expect_set(t, KEY, "a", expires);
    ct_approach(t, expires);
    expect_prune(t);
    expect_until(t, KEY, "a", expires);
}

/* One that works in steps may stop at its timeout, and then has to say so. */
static void hurry_a_prune(ct_case *t)
{
    const ct_step prune = {CT_PRUNE, CT_FIRST_THREAD, .at = ct_now(t), .hasty = true};
    ct_run_together(t, &prune, 1, NULL, CT_UNWATCHED);
    try_get(t, KEY);
    ct_expect_recovery(t); /* so the next prune gets its full time */
}

/* Wherever in the table a prune begins, it has more than a batch of 10,000 ahead or behind. */
static void sort_many_rows(ct_case *t, void (*prune)(ct_case *t))
{
    cache_time start = after(t, 0);
    cache_time last = start;
    size_t rows = 0;
    for (; rows < ct_rows_up_to(t, ct_calls(t, 50, 20500, 20500)) && ct_in_time(t); rows++) {
        last = soon(t);
        expect_set(t, ct_plain_key(rows), "a", rows % 16 == 1 ? later(t) : last - (int)(rows % 50));
    }
    hurry_a_prune(t);
    expect_prune(t);
    outlive(t, last);
    prune(t);
    ct_move_to(t, start);
    for (size_t i = 0; i < rows; i++)
        try_get(t, ct_plain_key(i));
}

static void prune_sorts_many_rows(ct_case *t)
{
    ct_need_method(t, CT_PRUNE);
    sort_many_rows(t, expect_prune);
    for (int round = 0; ct_depth_of(t) == CT_DEEP && round < 8 && ct_in_time(t); round++) {
        ct_start_afresh(t, 0);
        sort_many_rows(t, hurry_a_prune);
    }
}

static void prune_goes_by_the_current_expiry(ct_case *t)
{
    ct_need_method(t, CT_PRUNE);
    ct_need(t, ct_capacity(t) > 1, "the store holds too few rows");
    cache_time start = after(t, 0);
    cache_time expires = soon(t);
    expect_set(t, KEY, "short", expires);
    expect_set(t, KEY, "long", later(t));
    expect_set(t, OTHER_KEY, "long", later(t));
    expect_set(t, OTHER_KEY, "short", expires);
    outlive(t, expires);
    expect_prune(t);
    ct_move_to(t, start);
    expect_hit(t, KEY, "long");
    expect_miss(t, OTHER_KEY);
}

static void every_prune_does_its_work(ct_case *t)
{
    ct_need_injected_clock(t);
    expect_prune(t);
    cache_time start = ct_now(t);
    for (int64_t i = 0; i < 3; i++) {
        ct_scene(t);
        expect(t, i ? a_write(t) : CT_SET, KEY, ct_text("a"), start + 1, CACHE_OK);
        ct_move_to(t, start + 1);
        expect_prune(t);
        ct_move_to(t, start);
        expect_miss(t, KEY);
    }
}

/* Nothing is written between the prunes, so each has only what the last one left to go by. */
static void prune_comes_back_for_the_rest(ct_case *t)
{
    ct_need_injected_clock(t);
    ct_need_method(t, CT_PRUNE);
    const size_t waves = 7;
    cache_time start = after(t, 0);
    size_t rows = 0;
    for (; rows < ct_rows_up_to(t, ct_calls(t, waves, 500, 500)) && ct_in_time(t); rows++)
        expect_set(t, ct_plain_key(rows), "a", start + (int64_t)(waves - rows % waves));
    for (size_t wave = 1; wave <= waves; wave++) {
        ct_move_to(t, start + (int64_t)wave);
        expect_prune(t);
        ct_move_to(t, start);
        for (size_t i = waves - wave; i < rows; i += waves)
            expect_miss(t, ct_plain_key(i));
    }
}

const ct_case_def ct_prune_cases[] = {
    {"prune/removes-expired", prune_removes_a_row_at_its_expiry,
     "prune removes a row that has expired by now", "< in place of <=, or prune does nothing"},
    {"prune/spares-live", prune_spares_a_row_at_its_last_moment, "prune takes no live row",
     "prune rounds its time up, or compares it the wrong way"},
    {"prune/replaced-rows", prune_goes_by_the_current_expiry, "prune goes by a row's expiry now",
     "an index of deadlines is not kept up when a row is replaced"},
    {"prune/every-time", every_prune_does_its_work, "every prune does its work",
     "prune is skipped when it ran a moment ago, or does not know of rows that add made"},
    {"prune/in-waves", prune_comes_back_for_the_rest,
     "a row that one prune spares is removed by a later one",
     "prune loses track of the rows that it spares, or of which expires next"},
    {"prune/many-rows", prune_sorts_many_rows, "prune removes every expired row, and no other",
     "prune stops after a batch or at the first live row, or skips the row after one it removed"},
    {0},
};
