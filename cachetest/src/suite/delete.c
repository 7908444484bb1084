#include "suite/cases.h"

static void delete_removes_the_row(ct_case *t)
{
    expect_set(t, KEY, "a", later(t));
    expect_hit(t, KEY, "a");
    expect_delete(t, KEY);
    expect_miss(t, KEY);
}

static void a_missing_row_is_no_error(ct_case *t)
{
    expect_delete(t, KEY);
    expect_set(t, KEY, "a", later(t));
    expect_hit(t, KEY, "a");
    expect_delete(t, KEY);
    expect_delete(t, KEY);
    expect_miss(t, KEY);
}

static void no_older_row_comes_back(ct_case *t)
{
    expect_set(t, KEY, "old", later(t));
    expect_set(t, KEY, ct_with_noise(ct_text("big"), CT_MIN(5000, ct_max_value(t))), later(t));
    expect_set(t, KEY, "new", later(t));
    expect_delete(t, KEY);
    expect_miss(t, KEY);
}

static void any_row_can_be_deleted(ct_case *t)
{
    expect_set(t, KEY, "", later(t));
    expect_delete(t, KEY);
    expect_miss(t, KEY);
    ct_scene(t);
    expect_add(t, KEY, "holder", later(t), CACHE_OK);
    expect_delete(t, KEY);
    expect_miss(t, KEY);
}

static void a_lapsed_row_is_deleted_too(ct_case *t)
{
    ct_need_injected_clock(t);
    cache_time start = ct_now(t);
    cache_time expires = soon(t);
    expect_set(t, KEY, "a", expires);
    outlive(t, expires);
    expect_miss(t, OTHER_KEY);
    expect_delete(t, KEY);
    ct_move_to(t, start);
    expect_miss(t, KEY);
}

static void other_rows_stay(ct_case *t)
{
    size_t rows = ct_rows_up_to(t, 200);
    for (size_t i = 0; i < rows; i++)
        expect_set(t, ct_plain_key(i), "same", later(t));
    for (size_t i = 0; i < rows; i += 2) {
        ct_scene(t);
        expect_delete(t, ct_plain_key(i));
        expect_delete(t, ct_plain_key(rows + i));
        if (i + 1 < rows)
            expect_hit(t, ct_plain_key(i + 1), "same");
    }
    for (size_t i = 0; i < rows; i++)
        try_get(t, ct_plain_key(i));
}

const ct_case_def ct_delete_cases[] = {
    {"delete/removes", delete_removes_the_row, "delete_key removes the row",
     "a copy of the row is still served"},
    {"delete/missing-row", a_missing_row_is_no_error, "a missing row is no error",
     "\"not found\" is passed on; delete_key answers CACHE_OK either way"},
    {"delete/no-older-row", no_older_row_comes_back, "no older row comes back after a delete",
     "set puts a new row in front of the old one"},
    {"delete/any-row", any_row_can_be_deleted, "delete_key removes locks and empty values too",
     "locks are kept apart from values, or an empty value is taken for none"},
    {"delete/lapsed-row", a_lapsed_row_is_deleted_too, "a deleted row never comes back",
     "delete_key passes over a row that looks expired"},
    {"delete/that-row-alone", other_rows_stay, "delete_key removes that row alone",
     "the rest of a bucket, or of a run of slots, is lost with the row"},
    {0},
};
