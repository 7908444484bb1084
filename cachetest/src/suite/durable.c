/* What a reopen shows. Kills are in kills.c. */
#include "suite/cases.h"

static void reopen(ct_case *t)
{
    ct_close_all(t);
    ct_open(t);
}

static void rows_outlive_their_handle(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    const ct_value values[] = {BYTES("one"), BYTES(""), BYTES("a\0b\r\n\xff "),
                               ct_with_noise(ct_text("big"), CT_MIN(70000, ct_max_value(t)))};
    for (size_t i = 0; i < CT_COUNT(values); i++) {
        ct_scene(t);
        expect_set(t, KEY, values[i], later(t));
        reopen(t);
        expect_hit(t, KEY, values[i]);
    }
    reopen(t);
    expect_hit(t, KEY, values[CT_COUNT(values) - 1]);
}

static void rows_outlive_their_process(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    ct_use(t, CT_AT_HOME);
    expect_set(t, KEY, "one", later(t));
    ct_close_all(t);
    ct_use(t, 0);
    expect_hit(t, KEY, "one");
}

static void expiries_outlive_their_handle(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    expect_set(t, KEY, "old", later(t));
    cache_time expires = soon(t);
    expect_set(t, KEY, "old", expires);
    reopen(t);
    expect_until(t, KEY, "old", expires);
    reopen(t);
    expect_miss(t, KEY);

    /* The disk may have fewer bits for it than memory has. */
    for (int bits = 31; bits <= 32; bits++) {
        expires = (INT64_C(1) << bits) * CT_SECOND + 437;
        ct_scene(t);
        expect_set(t, KEY, "far", expires);
        reopen(t);
        expect_until(t, KEY, "far", expires);
    }
}

static void deletes_outlive_their_handle(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    expect_set(t, KEY, "one", later(t));
    reopen(t);
    expect_delete(t, KEY);
    reopen(t);
    expect_miss(t, KEY);
}

static void locks_outlive_their_handle(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    expect_add(t, KEY, "holder", later(t), CACHE_OK);
    expect_add(t, KEY, "loser", later(t), CACHE_NO);
    expect_delete_if(t, KEY, "loser", CACHE_NO);
    reopen(t);
    expect_add(t, KEY, "waiter", later(t), CACHE_NO);
    expect_delete_if(t, KEY, "holder", CACHE_OK);
    reopen(t);
    expect_add(t, KEY, "waiter", later(t), CACHE_OK);
}

static void many_rows_outlive_their_handle(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    size_t rows = 0;
    for (; rows < ct_rows_up_to(t, ct_calls(t, 50, 3000, 3000)) && ct_in_time(t); rows++)
        expect_set(t, ct_hashed_key(rows), ct_awkward_values[rows % ct_awkward_value_count],
                   later(t));
    reopen(t);
    for (size_t i = 0; i < rows; i++)
        try_get(t, ct_hashed_key(i));
}

static void any_history_outlives_its_handle(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    size_t keys = ct_rows_up_to(t, 3);
    for (size_t round = 0; round < ct_calls(t, 3, 80, 100) && ct_in_time(t); round++) {
        for (int i = 0; i < 12; i++)
            ct_wander(t, keys);
        reopen(t);
        for (size_t i = 0; i < keys; i++)
            try_get(t, ct_plain_key(i));
    }
}

const ct_case_def ct_durable_cases[] = {
    {"durable/rows", rows_outlive_their_handle, "a row is there after a reopen",
     "rows are only in memory, or open clears them, or the file format cannot hold the value"},
    {"durable/other-process", rows_outlive_their_process, "a row is there for the next process",
     "rows are kept in a global of the process"},
    {"durable/expiries", expiries_outlive_their_handle, "a row keeps its expiry over a reopen",
     "the expiry is not saved, or is saved rounded or as a lifetime"},
    {"durable/deletes", deletes_outlive_their_handle, "a deleted row stays gone after a reopen",
     "deletes are not written down"},
    {"durable/locks", locks_outlive_their_handle, "a lock is held, or free, after a reopen",
     "add or delete_if is not written down, or is written down even when refused"},
    {"durable/many-rows", many_rows_outlive_their_handle, "every row is there after a reopen",
     "loading stops early, or trips over a key's or a value's bytes"},
    {"durable/any-history", any_history_outlives_its_handle, "a reopen changes nothing",
     "a log is replayed differently from how it was applied"},
    {0},
};
