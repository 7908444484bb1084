#include "search/sketch.h"
#include "search/sweep.h"
#include "suite/cases.h"

#include <string.h>

static void expect_rows(ct_case *t, cache_key (*key_of)(uint64_t), uint64_t first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ct_scene(t);
        try_get(t, key_of(first + i));
    }
}

static void grow_and_shrink(ct_case *t, size_t most)
{
    uint64_t first = ct_random_next(&t->random) / 2;
    size_t rows = 0;
    for (; rows < ct_rows_up_to(t, most) && ct_in_time(t); rows++)
        expect_set(t, ct_hashed_key(first + rows), ct_numbered_value(rows), later(t));
    for (size_t i = 1; i < rows; i += 2)
        expect_delete(t, ct_hashed_key(first + i));
    expect_rows(t, ct_hashed_key, first, rows);

    /* And on down, for a table that shrinks. */
    for (size_t i = 0; i < rows; i += 2) {
        ct_scene(t);
        if (ct_has(t, CT_DELETE_IF))
            try_delete_if(t, ct_hashed_key(first + i), ct_numbered_value(i));
        else if (try_get(t, ct_hashed_key(first + i)) == CACHE_OK)
            expect_delete(t, ct_hashed_key(first + i));
    }
}

static void many_rows_stay(ct_case *t)
{
    /* Past 10,000 unless its writes wait, and past 65,536 in memory. */
    size_t most = ct_calls(t, 50, 10200, 66000);
    grow_and_shrink(t, most / 16); /* first, since so many calls would not fit in a replay file */
    ct_start_afresh(t, 0);
    grow_and_shrink(t, most);
}

/* Whichever bytes a table takes its hash from, most of these keys agree in them. */
static cache_key crowded_key(uint64_t number)
{
    cache_key key = KEY;
    key.bytes[number / 64 * 10 % CACHE_KEY_SIZE] = (uint8_t)('0' + number % 64 * 3 / 4);
    key.bytes[number / 64 * 10 % CACHE_KEY_SIZE + 1] = (uint8_t)('0' + number % 4);
    return key;
}

static void rows_that_collide_stay(ct_case *t)
{
    size_t rows = ct_rows_up_to(t, 256);
    for (size_t i = 0; i < rows; i++) {
        expect_set(t, crowded_key(i), ct_numbered_value(i), later(t));
        rows = ct_in_time(t) ? rows : i + 1;
    }
    for (size_t i = 0; i < rows; i += 3)
        expect_delete(t, crowded_key(i));
    expect_rows(t, crowded_key, 0, rows);

    /* A row written again past a hole must not leave its old self further on. */
    for (size_t i = 1; i < rows; i += 3) {
        ct_scene(t);
        if (ct_has(t, CT_ADD))
            try_add(t, crowded_key(i), "twin", later(t));
        expect_set(t, crowded_key(i), "again", later(t));
        expect_delete(t, crowded_key(i));
    }
    expect_rows(t, crowded_key, 0, rows);
}

static void awkward_rows_stay(ct_case *t)
{
    size_t rows = 0;
    for (; rows < ct_rows_up_to(t, ct_calls(t, 20, 1200, 3000)) && ct_in_time(t); rows++) {
        ct_value value = ct_awkward_values[rows / 2 % ct_awkward_value_count];
        bool empty = rows % 2 == 0 || value.size > ct_max_value(t);
        expect_set(t, ct_plain_key(rows), empty ? ct_text("") : value, later(t));
    }
    expect_rows(t, ct_plain_key, 0, rows);
}

static void large_rows_stay(ct_case *t)
{
    ct_need(t, ct_capacity(t) == UINT64_MAX, "a bounded store is sure to hold only small rows");
    size_t size = CT_MIN(ct_max_value(t), 256 * CT_KIB);
    size_t rows = 0;
    for (; rows < ct_calls(t, 4, 96, ct_depth_of(t) == CT_QUICK ? 8 : 160) && ct_in_time(t); rows++)
        expect_set(t, ct_plain_key(rows), ct_with_noise(ct_numbered_value(rows), size), later(t));
    expect_rows(t, ct_plain_key, 0, rows);
}

static void an_idle_row_stays(ct_case *t)
{
    ct_need(t, ct_capacity(t) > 1, "the store holds too few rows");
    expect_set(t, KEY, "idle", after(t, CT_YEAR));
    for (size_t i = 0; i < ct_calls(t, 50, 8000, 70000) && ct_in_time(t); i++)
        expect_set(t, OTHER_KEY, ct_numbered_value(i), after(t, CT_YEAR));
    if (ct_clock_jumps(t))
        ct_move_to(t, after(t, 60 * CT_DAY));
    try_get(t, OTHER_KEY);
    expect_delete(t, OTHER_KEY);
    ct_bustle(t);
    expect_hit(t, KEY, "idle");
}

/* So many bytes go through one key that a log or an arena is compacted, and more than once. */
static void rows_stay_through_compaction(ct_case *t)
{
    const ct_value values[] = {BYTES("a"), BYTES(""), BYTES("a\0b\xff\n"), BYTES("newest")};
    ct_need(t, ct_capacity(t) > CT_COUNT(values), "the store holds too few rows");
    cache_time expiries[CT_COUNT(values)];
    for (size_t i = 0; i < CT_COUNT(values); i++) {
        expiries[i] = later(t) + (int64_t)i * (CT_MINUTE + 251 + t->traits->clock_grain_ms);
        expect_set(t, ct_plain_key(1 + i), values[i], expiries[i]);
    }
    size_t size = ct_claims(t, CACHE_EVICTS) ? CT_SMALL_VALUE : 100 * CT_KIB;
    size = CT_MIN(size, ct_max_value(t));
    for (size_t i = 0; i < ct_calls(t, 4, 300 * (size < 4 * CT_KIB ? 16 : 1),
                                    (ct_depth_of(t) == CT_QUICK ? 4 : 40) * CT_MIB / size) &&
                       ct_in_time(t);
         i++)
        try_set(t, KEY, ct_with_noise(ct_numbered_value(i), size), later(t));
    if (ct_claims(t, CACHE_DURABLE))
        ct_close_all(t);

    expect_rows(t, ct_plain_key, 0, 1 + CT_COUNT(values));
    for (size_t i = 0; ct_clock_jumps(t) && i < CT_COUNT(values); i++) {
        ct_approach(t, expiries[i]);
        expect_rows(t, ct_plain_key, 1 + i, 1);
        outlive(t, expiries[i]);
        expect_rows(t, ct_plain_key, 1 + i, 1);
    }
}

/* Every other one is near the machine's time, which a store may read to tell what has expired. */
static void wear_changes_no_row(ct_case *t)
{
    EACH_PROGRAM (t, i,
                  CT_PLAIN_WEARS + ct_races(t, 0, 3, ct_depth_of(t) == CT_DEEP ? SIZE_MAX : 6)) {
        const ct_sketch sketch = {
            {CT_LIVE, .new_space = true, .wear = ct_draw_wear(t, i, ct_calls(t, 40, 1100, 2200))},
            1,
            {{ct_claims(t, CACHE_DURABLE) ? CT_CLOSE : CT_GET}}};
        ct_program *program = ct_draft(t, &sketch, CT_ON_ONE_HANDLE);
        program->origin = i % 2 ? ct_lapsed_by_machine(t) : 0;
        ct_try(t, program);
    }
}

static void live_rows_outlast_their_neighbours(ct_case *t)
{
    size_t rows = 0;
    cache_time last = 0;
    for (; rows < ct_rows_up_to(t, ct_calls(t, 20, 1500, 3000)) && ct_in_time(t); rows++) {
        last = soon(t);
        expect_set(t, ct_plain_key(rows), ct_numbered_value(rows), rows % 3 ? last : later(t));
    }
    outlive(t, last);
    expect_rows(t, ct_plain_key, 0, rows);
    for (size_t i = rows; i < ct_rows_up_to(t, 2 * rows); i++)
        expect_set(t, ct_plain_key(i), ct_numbered_value(i), later(t));
    expect_rows(t, ct_plain_key, 0, 2 * rows);
}

static void rows_stay_through_churn(ct_case *t)
{
    size_t keys = ct_rows_up_to(t, 300);
    for (size_t i = 0; i < ct_calls(t, 200, 6000, 40000) && ct_in_time(t); i++)
        ct_wander(t, keys);
    expect_rows(t, ct_plain_key, 0, keys);
}

/* Every other value is about the size of the hole that was just left. */
static void rows_stay_whatever_fits_beside_them(ct_case *t)
{
    size_t keys = ct_rows_up_to(t, 8);
    size_t largest = CT_MIN(ct_max_value(t), ct_capacity(t) == UINT64_MAX ? 4200 : CT_SMALL_VALUE);
    size_t sizes[8] = {0};
    for (size_t i = 0; i < ct_calls(t, 20, 250, 20000) && ct_in_time(t); i++) {
        size_t leaving = ct_pick(t, keys), coming = ct_pick(t, keys);
        size_t slack = 1 + ct_pick(t, 40);
        size_t size = i % 2 ? CT_MAX(sizes[leaving] + ct_pick(t, 2 * slack + 1), slack) - slack
                            : ct_pick(t, 1 + ct_pick(t, largest));
        expect_delete(t, ct_plain_key(leaving));
        sizes[coming] = CT_MIN(size, largest);
        expect_set(t, ct_plain_key(coming), ct_with_noise(ct_numbered_value(i), sizes[coming]),
                   later(t));
        expect_rows(t, ct_plain_key, 0, keys);
    }
}

const ct_case_def ct_retain_cases[] = {
    {"retain/many-rows", many_rows_stay, "a live row stays, however many there are",
     "rows are evicted in silence, or lost when the table grows. A store with a bound declares "
     "its capacity"},
    {"retain/collisions", rows_that_collide_stay, "rows that collide in a table all stay",
     "a colliding row is overwritten, or a delete leaves a hole that ends a search early"},
    {"retain/awkward-rows", awkward_rows_stay, "a live row stays, whatever its value",
     "rows are copied when the table grows, and an empty value is taken for a free slot"},
    {"retain/large-rows", large_rows_stay, "a live row stays, however large the others are",
     "rows are evicted past a number of bytes. A store with a bound declares its capacity"},
    {"retain/idle-row", an_idle_row_stays, "a live row stays, however long nobody reads it",
     "idle rows are dropped, or a log wraps around or is compacted wrongly"},
    {"retain/compaction", rows_stay_through_compaction,
     "a live row stays as it is, however much is written to another",
     "compaction drops an empty value or the last row, or rounds an expiry"},
    {"retain/housekeeping", wear_changes_no_row,
     "no sweep or compaction loses a row, or brings one back",
     "a merge drops the record of a delete while an older file has the row, or a sweep misreads "
     "the time",
     .needs = CT_PLANS},
    {"retain/among-expired", live_rows_outlast_their_neighbours,
     "a live row stays when others expire", "clearing away expired rows takes live ones too"},
    {"retain/mixed-sizes", rows_stay_whatever_fits_beside_them,
     "a live row stays, whatever the sizes of those that come and go",
     "a ring, a slab or a page is off by one for a value that just fits a hole"},
    {"retain/churn", rows_stay_through_churn, "a live row stays while others come and go",
     "slots are reused wrongly after deletes and expiries"},
    {0},
};
