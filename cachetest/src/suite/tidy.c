/* Each outcome of each method is repeated on the same few keys, under the leak detector. */
#include "suite/cases.h"
#include "suite/leaks.h"

enum {
    LEAST_ROUNDS = 120, /* on files, even if nothing grows, for a leak that is rare */
    LEAST_OPENS = 8,
    CONVINCING_ROUNDS = 200000,
    CONVINCING_OPENS = 4000
};

static void leave_expired_row(ct_case *t)
{
    bool injected = !ct_claims(t, CACHE_OWN_CLOCK);
    cache_time expires = after(t, injected ? 1 : -CT_SECOND - t->oracle.longest_grace);
    expect_set(t, KEY, "old", expires);
    if (injected)
        outlive(t, expires);
}

static void hit(ct_case *t)
{
    if (!t->oracle.spaces[0].rows.keys.count)
        expect_set(t, KEY, "a", later(t));
    expect_hit(t, KEY, "a");
}

static void miss(ct_case *t)
{
    expect_miss(t, KEY);
}

static void overwrite(ct_case *t)
{
    expect_set(t, KEY, "a", later(t));
    expect_set(t, KEY, ct_repeated(ct_text("b"), CT_MIN(ct_max_value(t), 200)), later(t));
    expect_set(t, KEY, "", later(t));
}

static void use_values_of(ct_case *t, size_t size)
{
    size = CT_MIN(ct_max_value(t), size);
    ct_value old = ct_repeated(ct_text("a"), size);
    ct_value new = ct_repeated(ct_text("b"), size - 1);
    expect_set(t, KEY, old, later(t));
    expect_set(t, KEY, new, later(t));
    expect_hit(t, KEY, new);
    if (ct_has(t, CT_ADD))
        expect_add(t, KEY, old, later(t), CACHE_NO);
    if (ct_has(t, CT_DELETE_IF))
        expect_delete_if(t, KEY, old, CACHE_NO);
    expect_delete(t, KEY);
}

/* A store may have a path for each class of size. */
static void use_large_values(ct_case *t)
{
    ct_need(t, ct_max_value(t) > CT_SMALL_VALUE, "it keeps no large values");
    use_values_of(t, 70000);
    for (size_t size = 12000; size > CT_SMALL_VALUE; size /= 6)
        use_values_of(t, size);
}

static void miss_expired_row(ct_case *t)
{
    leave_expired_row(t);
    expect_miss(t, KEY);
}

static void delete_twice(ct_case *t)
{
    expect_set(t, KEY, "a", later(t));
    expect_delete(t, KEY);
    expect_delete(t, KEY);
}

static void win_and_lose(ct_case *t)
{
    expect_add(t, KEY, "a", later(t), CACHE_OK);
    expect_add(t, KEY, "b", later(t), CACHE_NO);
    expect_delete(t, KEY);
}

static void take_over(ct_case *t)
{
    leave_expired_row(t);
    expect_add(t, KEY, "a", later(t), CACHE_OK);
}

static void release_every_way(ct_case *t)
{
    expect_set(t, KEY, "a", later(t));
    expect_delete_if(t, KEY, "b", CACHE_NO);
    expect_delete_if(t, KEY, "a", CACHE_OK);
    expect_delete_if(t, KEY, "a", CACHE_NO);
}

static void prune_a_row(ct_case *t)
{
    leave_expired_row(t);
    expect_prune(t);
}

static void renew_every_way(ct_case *t)
{
    ct_operation method = (ct_operation)__builtin_ctz(ct_extras_of(t->def));
    leave_expired_row(t);
    try(t, method, KEY, ct_text("old"), later(t));
    expect_set(t, KEY, "a", later(t));
    try(t, method, KEY, ct_text("a"), later(t) + CT_HOUR);
    try(t, method, KEY, ct_text("b"), later(t));
    try(t, method, OTHER_KEY, ct_text("a"), later(t));
}

/* The first is never deleted, and the second begins anew after it expires or is deleted. */
static void count_every_way(ct_case *t)
{
    bool injected = !ct_claims(t, CACHE_OWN_CLOCK);
    ct_expect_total(t, KEY, 0, CT_LAST_TIME, 0);
    ct_expect_total(t, OTHER_KEY, 1, injected ? after(t, 1) : later(t), 1);
    if (injected)
        ct_move_to(t, after(t, 1));
    ct_expect_total(t, OTHER_KEY, 1, later(t), injected ? 1 : 2);
    ct_expect_total(t, OTHER_KEY, 1, later(t), injected ? 2 : 3);
    expect_delete(t, OTHER_KEY);
}

static void clear_twice(ct_case *t)
{
    expect_set(t, KEY, "a", later(t));
    expect_clear(t);
    expect_clear(t);
}

static void be_too_large(ct_case *t)
{
    ct_need(t, ct_max_value(t) <= 64 * CT_KIB, "its largest value is too large to repeat");
    ct_value value = ct_repeated(ct_text("a"), ct_max_value(t) + 1);
    try_set(t, KEY, value, later(t));
    expect_delete(t, KEY);
    if (ct_has(t, CT_ADD))
        try_add(t, KEY, value, later(t));
}

static void be_full(ct_case *t)
{
    uint64_t capacity = ct_capacity(t);
    ct_need(t, capacity != UINT64_MAX, "the store claims no capacity");
    ct_need(t, capacity <= 2000, "its capacity is too large to stay at");
    for (uint64_t i = t->oracle.spaces[0].rows.keys.count; i < capacity + 2; i++)
        try_set(t, ct_plain_key(i), "a", later(t));
    for (uint64_t i = 0; i < 2; i++) {
        cache_key key = ct_plain_key(capacity + 1 - ct_random_below(&t->random, capacity + 2) * i);
        try(t, i ? a_write(t) : CT_SET, key, ct_text("b"), later(t));
    }
}

static void reopen(ct_case *t)
{
    ct_open(t);
    expect_set(t, KEY, "a", later(t));
    expect_hit(t, KEY, "a");
    ct_close_all(t);
}

enum {
    REOPEN,
    HIT,
    MISS,
    OVERWRITE,
    USE_LARGE_VALUES,
    MISS_EXPIRED_ROW,
    DELETE_TWICE,
    WIN_AND_LOSE,
    TAKE_OVER,
    RELEASE_EVERY_WAY,
    PRUNE_A_ROW,
    RENEW_EVERY_WAY,
    COUNT_EVERY_WAY,
    CLEAR_TWICE,
    BE_TOO_LARGE,
    BE_FULL
};

static void (*const rounds[])(ct_case *t) = {
    [REOPEN] = reopen,
    [HIT] = hit,
    [MISS] = miss,
    [OVERWRITE] = overwrite,
    [USE_LARGE_VALUES] = use_large_values,
    [MISS_EXPIRED_ROW] = miss_expired_row,
    [DELETE_TWICE] = delete_twice,
    [WIN_AND_LOSE] = win_and_lose,
    [TAKE_OVER] = take_over,
    [RELEASE_EVERY_WAY] = release_every_way,
    [PRUNE_A_ROW] = prune_a_row,
    [RENEW_EVERY_WAY] = renew_every_way,
    [COUNT_EVERY_WAY] = count_every_way,
    [CLEAR_TWICE] = clear_twice,
    [BE_TOO_LARGE] = be_too_large,
    [BE_FULL] = be_full,
};

static void one_round(ct_case *t, void *unused)
{
    (void)unused;
    rounds[t->def->variant](t);
}

static void nothing_grows(ct_case *t)
{
    bool opens = t->def->variant == REOPEN;
    ct_expect_flat(
        t, &(ct_routine){
               one_round, NULL, 0,
               ct_calls(t, 8,
                        opens || t->def->variant == USE_LARGE_VALUES ? LEAST_OPENS : LEAST_ROUNDS,
                        CONVINCING_ROUNDS),
               opens ? CONVINCING_OPENS : CONVINCING_ROUNDS,
               t->def->variant == USE_LARGE_VALUES ? overwrite : NULL});
}

static void use_huge_values(ct_case *t, void *unused)
{
    (void)unused;
    use_values_of(t, CT_MIB);
}

/* Few rounds will do, since each would lose so much. */
static void huge_values_leak_nothing(ct_case *t)
{
    ct_need(t, ct_max_value(t) > 100 * CT_KIB, "it keeps no huge values");
    ct_expect_flat(t, &(ct_routine){use_huge_values, NULL, 0, 3, CONVINCING_ROUNDS, overwrite});
}

static void fill_and_close(ct_case *t, void *rows)
{
    for (size_t i = 0; i < *(const size_t *)rows; i++)
        expect_set(t, ct_plain_key(i), "a", later(t));
    ct_close_all(t);
}

/* Enough rows, in memory, that its tables grow and every part of them is used. */
static void close_frees_many_rows(ct_case *t)
{
    size_t rows = 0;
    for (; rows < ct_rows_up_to(t, ct_calls(t, 4, 80, 500)) && ct_in_time(t); rows++) {
        /* Twice, since a row may take longer to replace than to make. */
        expect_set(t, ct_plain_key(rows), "b", later(t));
        expect_set(t, ct_plain_key(rows), "a", later(t));
    }
    ct_expect_flat(t, &(ct_routine){fill_and_close, &rows, 0, LEAST_OPENS, CONVINCING_OPENS});
}

#define TIDY(name, round, what) TIDY_WITH(0, name, round, what)
#define TIDY_WITH(extra, name, round, what)                                                        \
    {                                                                                              \
        "tidy/" name, nothing_grows, what " leaks nothing", "one path returns without letting go", \
            round, CT_REAL_CLOCK | (extra)                                                         \
    }

const ct_case_def ct_tidy_cases[] = {
    TIDY("reopen", REOPEN, "opening and closing"),
    {"tidy/reopen-many-rows", close_frees_many_rows, "filling and closing leaks nothing",
     "a table that grows keeps its old array, or close passes over some of the rows",
     .needs = CT_REAL_CLOCK},
    TIDY("hit", HIT, "a hit"),
    TIDY("miss", MISS, "a miss"),
    TIDY("overwrite", OVERWRITE, "replacing a row"),
    TIDY("large-values", USE_LARGE_VALUES, "a call with a large value"),
    {"tidy/huge-values", huge_values_leak_nothing, "a call with a huge value leaks nothing",
     "values past some size take another path, which does not free them", .needs = CT_REAL_CLOCK},
    TIDY("expired", MISS_EXPIRED_ROW, "a miss on an expired row"),
    TIDY("delete", DELETE_TWICE, "a delete"),
    TIDY("add", WIN_AND_LOSE, "an add, won or lost,"),
    TIDY("takeover", TAKE_OVER, "an add in an expired row's place"),
    TIDY("delete-if", RELEASE_EVERY_WAY, "a delete_if, whatever it answers,"),
    TIDY("prune", PRUNE_A_ROW, "a prune"),
    TIDY_WITH(CT_WITH(CT_EXTEND), "extend", RENEW_EVERY_WAY, "an extend, whatever it answers,"),
    TIDY_WITH(CT_WITH(CT_TOUCH), "touch", RENEW_EVERY_WAY, "a touch, whatever it answers,"),
    TIDY_WITH(CT_WITH(CT_INCREMENT), "increment", COUNT_EVERY_WAY, "an increment"),
    TIDY_WITH(CT_WITH(CT_CLEAR), "clear", CLEAR_TWICE, "a clear"),
    TIDY("too-large", BE_TOO_LARGE, "refusing a value"),
    TIDY("full", BE_FULL, "a write to a full store"),
    {0},
};
