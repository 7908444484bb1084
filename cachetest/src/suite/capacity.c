#include "suite/cases.h"

static ct_value filler(const ct_case *t)
{
    return ct_with_noise(ct_text("a"), CT_MIN(CT_SMALL_VALUE, ct_max_value(t)));
}

/* Fills the store to its capacity, with keys numbered from 0, and returns that. */
static size_t fill(ct_case *t, int64_t lifetime)
{
    uint64_t capacity = ct_capacity(t);
    ct_need(t, capacity != UINT64_MAX, "the store claims no capacity");
    ct_need(t, capacity <= 200000, "its capacity is more than the kit writes");
    ct_need(t, capacity <= ct_calls(t, 200, 50000, capacity),
            "filling it takes too long at this depth");
    for (size_t i = 0; i < capacity; i++) {
        ct_need(t, ct_in_time(t), "filling it takes too long at this depth");
        expect_set(t, ct_plain_key(i), filler(t), after(t, lifetime));
    }
    ct_scene(t);
    ct_note(t, "the store holds %zu rows, its capacity", (size_t)capacity);
    return capacity;
}

static void read_all(ct_case *t, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        try_get(t, ct_plain_key(i));
}

static void write_new_key(ct_case *t, size_t number)
{
    cache_key key = ct_plain_key(number);
    try(t, number % 2 ? a_write(t) : CT_SET, key, ct_text("new"), later(t));
    try_get(t, key);
}

static void it_holds_what_it_claims(ct_case *t)
{
    read_all(t, fill(t, CT_HOUR));
}

static void past_it_a_write_is_kept_or_full(ct_case *t)
{
    size_t rows = fill(t, CT_HOUR);
    /* A store may hold more than it claims, so go well past the claim. */
    size_t end = rows;
    for (; end < rows + ct_calls(t, 4, 2000, rows + 300) && ct_in_time(t); end++) {
        write_new_key(t, end);
        ct_scene(t);
    }
    read_all(t, end);
}

static void overfill(ct_case *t, size_t rows)
{
    for (size_t i = rows; i < rows + ct_calls(t, 1, 4000, rows + 300) && ct_in_time(t); i++) {
        if (ct_claims(t, CACHE_EVICTS) || try_set(t, ct_plain_key(i), "x", later(t)) != CACHE_OK)
            break;
    }
}

static void a_full_store_replaces_a_row(ct_case *t)
{
    size_t rows = fill(t, CT_HOUR);
    overfill(t, rows);
    for (size_t i = 0; i < CT_MIN(rows, 20); i++) {
        cache_key key = ct_plain_key(rows - 1 - i);
        if (ct_has(t, CT_ADD))
            try_add(t, key, "lock", later(t));
        try_set(t, key, "new", later(t));
        try_get(t, key);
        ct_scene(t);
    }
    read_all(t, rows);
}

static void expired_rows_take_no_place(ct_case *t)
{
    ct_operation write = (ct_operation)t->def->variant;
    ct_need_method(t, write);
    size_t rows = 0;
    for (int round = 0; round < (ct_clock_jumps(t) ? 3 : 1); round++) {
        size_t first = rows;
        rows += round ? ct_capacity(t) : fill(t, ct_moment(t));
        outlive(t, soon(t));
        if (write == CT_SET)
            expect_miss(t, ct_plain_key(UINT32_MAX));
        for (size_t i = rows; i < 2 * rows - first; i++)
            try(t, write, ct_plain_key(i), ct_text("new"), soon(t));
    }
    read_all(t, rows + ct_capacity(t));
}

static void one_expired_row_makes_room(ct_case *t)
{
    size_t rows = fill(t, CT_HOUR);
    cache_time expires = soon(t);
    expect_set(t, ct_plain_key(rows / 2), "short", expires);
    outlive(t, expires);
    expect_miss(t, ct_plain_key(rows));
    write_new_key(t, rows);
    read_all(t, rows);
}

/* The rows are written afterwards, so that the call cannot clear them away itself. */
static void any_call_tells_the_time(ct_case *t)
{
    ct_need_injected_clock(t);
    expect_miss(t, KEY);
    outlive(t, soon(t));
    if (t->def->variant == CT_PRUNE) {
        expect_prune(t);
    } else {
        const cache_key key = ct_plain_key(UINT32_MAX); /* it may be a counter's, so no other's */
        try(t, (ct_operation)t->def->variant, key, ct_text("a"), later(t));
        expect_delete(t, key);
    }
    size_t rows = fill(t, ct_now(t) - ct_dead_by(t, ct_now(t)));
    ct_note(t, "each has expired at the now of the last call that was given one");
    expect_set(t, ct_plain_key(rows), "new", later(t));
}

static void a_row_about_to_expire_keeps_its_place(ct_case *t)
{
    size_t rows = fill(t, CT_HOUR);
    overfill(t, rows);
    cache_time expires = soon(t);
    try_set(t, ct_plain_key(rows / 2), "short", expires);
    ct_approach(t, expires);
    try_get(t, ct_plain_key(UINT32_MAX - 1));
    write_new_key(t, UINT32_MAX - 1);
    write_new_key(t, UINT32_MAX);
    try_get(t, ct_plain_key(rows / 2));
}

static void a_deleted_row_makes_room(ct_case *t)
{
    size_t rows = fill(t, CT_HOUR);
    expect_set(t, ct_plain_key(rows - 1), "new", later(t));
    for (size_t i = rows; i < rows + ct_calls(t, 4, 1200, 300) && ct_in_time(t); i++) {
        if (i % 3 && ct_has(t, CT_DELETE_IF))
            try_delete_if(t, ct_plain_key(i - 1), "new");
        else
            expect_delete(t, ct_plain_key(i - 1));
        write_new_key(t, i);
        ct_scene(t);
    }
    read_all(t, rows);
}

static void its_count_does_not_drift(ct_case *t)
{
    ct_need(t, ct_capacity(t) != UINT64_MAX, "the store claims no capacity");
    size_t keys = ct_rows_up_to(t, 20);
    for (size_t i = 0; i < ct_calls(t, 100, 3000, 5000) && ct_in_time(t); i++)
        ct_wander(t, keys);
    read_all(t, fill(t, CT_HOUR));
}

static void its_bytes_do_not_drift(ct_case *t)
{
    ct_need(t, ct_capacity(t) != UINT64_MAX, "the store claims no capacity");
    size_t size = CT_MIN(ct_max_value(t), CT_MIB);
    for (size_t i = 0;
         i < ct_calls(t, 4, size > 4 * CT_KIB ? 80 : 1000, size > 4 * CT_KIB ? 300 : 2000) &&
         ct_in_time(t);
         i++) {
        expect_set(t, KEY, ct_repeated(ct_numbered_value(i), size - i % 2), later(t));
        if (i % 8 == 0)
            expect_delete(t, KEY);
    }
    expect_delete(t, KEY);
    read_all(t, fill(t, CT_HOUR));
}

/* Each row's old expiry passes, and one row's new one. Only the renewal says what time it is. */
static void room_goes_by_the_new_expiry(ct_case *t)
{
    ct_operation method = (ct_operation)t->def->variant;
    size_t rows = fill(t, ct_moment(t));
    for (size_t i = 0; i < rows; i++)
        try(t, method, ct_plain_key(i), filler(t), later(t));
    cache_time expires = soon(t);
    try(t, method, ct_plain_key(rows / 2), filler(t), expires);
    outlive(t, expires);
    try(t, method, ct_plain_key(UINT32_MAX), filler(t), later(t));
    try_set(t, ct_plain_key(rows), "new", later(t));
    read_all(t, rows);
}

static void count_on_each(ct_case *t, size_t first, size_t end)
{
    t->manner.by = 1;
    for (size_t i = first; i < end; i++)
        try(t, CT_INCREMENT, ct_plain_key(i), ct_text(""), later(t));
}

static void a_counter_takes_one_place(ct_case *t)
{
    size_t rows = fill(t, ct_moment(t));
    outlive(t, soon(t));
    count_on_each(t, rows, 2 * rows);
    count_on_each(t, rows, 2 * rows + 2);
    count_on_each(t, rows, 2 * rows + 2);
    for (size_t i = rows; i < 2 * rows + 2; i++)
        expect_delete(t, ct_plain_key(i));
    read_all(t, fill(t, CT_HOUR));
}

static void a_clear_gives_every_place_back(ct_case *t)
{
    fill(t, CT_HOUR);
    expect_clear(t);
    read_all(t, fill(t, CT_HOUR));
}

static void an_endless_row_keeps_its_place(ct_case *t)
{
    size_t rows = fill(t, CT_HOUR);
    expect_set(t, ct_plain_key(rows / 2), "endless", CACHE_NEVER);
    cache_time expires = soon(t);
    expect_set(t, ct_plain_key(0), "short", expires);
    outlive(t, expires);
    expect_miss(t, ct_plain_key(rows));
    for (size_t i = 0; i < 2; i++) {
        write_new_key(t, rows + i);
        try_get(t, ct_plain_key(rows / 2));
    }
}

#define BY_THE_NEW_EXPIRY(name, method)                        \
    EXTRA("capacity/after-" name, room_goes_by_the_new_expiry, \
          "room is made by the expiry that " name " gave",     \
          "an index of deadlines is not kept up, or " name     \
          " does not keep its now for set to go by",           \
          method)

const ct_case_def ct_capacity_cases[] = {
    {"capacity/holds-its-claim", it_holds_what_it_claims, "it holds as many rows as it claims",
     "the bound is off by one, is split unevenly over shards, or is really in bytes"},
    {"capacity/past-full", past_it_a_write_is_kept_or_full,
     "a write to a full store is kept, or answers CACHE_FULL",
     "a write that was dropped says ok or no, or rows are evicted without CACHE_EVICTS"},
    {"capacity/replace-when-full", a_full_store_replaces_a_row, "a full store still replaces a row",
     "room is checked before the key is looked up"},
    {"capacity/reclaims-for-set", expired_rows_take_no_place, "expired rows take no place",
     "expired rows are never reclaimed, or set does not go by the latest now", CT_SET},
    {"capacity/reclaims-for-add", expired_rows_take_no_place, "expired rows take no place",
     "expired rows are never reclaimed", CT_ADD},
    {"capacity/reclaims-any-row", one_expired_row_makes_room, "one expired row is room enough",
     "only some rows are looked at for room, or a live row is evicted before an expired one"},
    {"capacity/now-from-add", any_call_tells_the_time,
     "set makes room by the now that add was given", "only get keeps its now for set to go by",
     CT_ADD},
    {"capacity/now-from-prune", any_call_tells_the_time,
     "set makes room by the now that prune was given",
     "prune does not keep its now for set to go by", CT_PRUNE},
    {"capacity/reclaims-no-live-row", a_row_about_to_expire_keeps_its_place,
     "a row keeps its place until its last moment", "room is made from the row that expires next"},
    {"capacity/delete-frees", a_deleted_row_makes_room, "a deleted row takes no place",
     "delete_key or delete_if does not give the place back"},
    {"capacity/no-drift", its_count_does_not_drift, "only live rows count toward the bound",
     "overwrites, takeovers or refused adds are counted as new rows"},
    {"capacity/no-drift-in-bytes", its_bytes_do_not_drift, "values that are gone take no room",
     "the bytes of a value that is replaced or deleted are still counted"},
    BY_THE_NEW_EXPIRY("extend", CT_EXTEND),
    BY_THE_NEW_EXPIRY("touch", CT_TOUCH),
    EXTRA("capacity/now-from-increment", any_call_tells_the_time,
          "set makes room by the now that increment was given",
          "increment does not keep its now for set to go by", CT_INCREMENT),
    EXTRA("capacity/counters", a_counter_takes_one_place, "a counter takes one place, like any row",
          "increment reclaims no room, needs room for a counter that is there, or hides a refusal",
          CT_INCREMENT),
    EXTRA("capacity/after-clear", a_clear_gives_every_place_back, "a cleared row takes no place",
          "clear leaves the count of rows or of bytes as it was", CT_CLEAR),
    {"capacity/endless-rows", an_endless_row_keeps_its_place,
     "a row with CACHE_NEVER keeps its place", "its mark sorts first among the deadlines",
     .needs = CT_WITH_FOREVER},
    {0},
};
