#include "suite/cases.h"

static void the_store_has_delete_if(ct_case *t)
{
    if (!ct_has(t, CT_DELETE_IF) && !t->shared->settings.partial)
        ct_fail(t, CT_MISSING_METHOD, "the driver's delete_if is NULL");
    ct_need_method(t, CT_DELETE_IF);
}

static void take(ct_case *t, ct_value owner, cache_time expires)
{
    expect(t, a_write(t), KEY, owner, expires, CACHE_OK);
}

static void only_the_owner_releases(ct_case *t, ct_value owner, ct_value stranger)
{
    ct_scene(t);
    take(t, owner, later(t));
    if (t->def->variant == CT_EXTEND) {
        expect_renewal(t, KEY, stranger, later(t), CACHE_NO);
        expect_renewal(t, KEY, owner, later(t), CACHE_OK);
        expect_delete(t, KEY);
        return;
    }
    expect_delete_if(t, KEY, stranger, CACHE_NO);
    expect_hit(t, KEY, owner);
    expect_delete_if(t, KEY, owner, CACHE_OK);
    expect_miss(t, KEY);
}

static void a_stranger_is_refused(ct_case *t)
{
    only_the_owner_releases(t, ct_text("mine"), ct_text("your"));
}

static void a_missing_row_is_a_no(ct_case *t)
{
    expect_delete_if(t, KEY, "mine", CACHE_NO);
    expect_delete_if(t, KEY, "", CACHE_NO);
    take(t, ct_text("mine"), later(t));
    expect_delete_if(t, KEY, "mine", CACHE_OK);
    expect_delete_if(t, KEY, "mine", CACHE_NO);
    take(t, ct_text("next"), later(t));
}

static void a_like_owner_is_a_stranger(ct_case *t)
{
    static const ct_value pairs[][2] = {
        {BYTES("ab"), BYTES("a")},
        {BYTES("ab"), BYTES("b")},
        {BYTES("ab"), BYTES("ba")},
        {BYTES("a"), BYTES("")},
        {BYTES("a"), BYTES("A")},
        {BYTES("a"), BYTES("a ")},
        {BYTES("a"), BYTES(" a")},
        {BYTES("a"), BYTES("a\n")},
        {BYTES("a"), BYTES("a\0")},
        {BYTES("a\0b"), BYTES("a\0c")},
        {BYTES(""), BYTES("\0")},
        {BYTES(""), BYTES("0")},
        {BYTES("1"), BYTES("01")},
        {BYTES("1"), BYTES("1.0")},
        {BYTES("0e1"), BYTES("0e2")},
        {BYTES("1a"), BYTES("1b")},
        {BYTES("a"), BYTES("%")},
        {BYTES("a"), BYTES("_")},
        {BYTES("a"), BYTES("*")},
        {BYTES("a"), BYTES(".")},
        {BYTES("a"), BYTES("\"a\"")},
        {BYTES("a"), BYTES("61")},
        {BYTES("a"), BYTES("\xe1")},
        {BYTES("\xfe"), BYTES("\xff")},
        {BYTES("e"), BYTES("\xc3\xa9")},
        {BYTES("e\xcc\x81"), BYTES("\xc3\xa9")},
        {BYTES("Aa"), BYTES("BB")},
        {BYTES("Ez"), BYTES("FY")},
        {BYTES("aca"), BYTES("bab")},           /* the same Adler-32, */
        {BYTES("plumless"), BYTES("buckeroo")}, /* CRC-32 */
        {BYTES("0335786"), BYTES("1074240")},   /* and FNV-1a */
        {BYTES("9007199254740992"), BYTES("9007199254740993")},
    };
    for (size_t i = 0; i < CT_COUNT(pairs); i++) {
        only_the_owner_releases(t, pairs[i][0], pairs[i][1]);
        only_the_owner_releases(t, pairs[i][1], pairs[i][0]);
    }
}

static void every_byte_of_the_owner_counts(ct_case *t)
{
    ct_value owner = ct_repeated(ct_text("owner"), CT_MIN(70, ct_max_value(t)));
    for (size_t at = 0; at < owner.size; at++)
        only_the_owner_releases(t, owner, ct_flipped(owner, at));
}

static void a_long_owner_is_compared_whole(ct_case *t)
{
    static const size_t sizes[] = {300, 5000, 70000};
    for (size_t i = 0; i < CT_COUNT(sizes); i++) {
        size_t size = CT_MIN(sizes[i], ct_max_value(t));
        ct_value owner = ct_repeated(ct_text("owner"), size);
        only_the_owner_releases(t, owner, ct_flipped(owner, size - 1));
        only_the_owner_releases(t, owner, ct_flipped(owner, size / 2));
        only_the_owner_releases(t, owner, ct_repeated(owner, size - 1));
        only_the_owner_releases(t, owner, ct_repeated(owner, size % 256 - (size < 256)));
    }
}

static void owners_are_compared_whole(ct_case *t)
{
    a_like_owner_is_a_stranger(t);
    every_byte_of_the_owner_counts(t);
    a_long_owner_is_compared_whole(t);
}

static void any_value_can_own(ct_case *t)
{
    for (size_t i = 0; i < ct_awkward_value_count; i++) {
        only_the_owner_releases(t, ct_awkward_values[i], ct_text("?!"));
        ct_scene(t);
        expect_set(t, KEY, ct_awkward_values[i], later(t));
        expect_delete_if(t, KEY, ct_awkward_values[i], CACHE_OK);
    }
}

static void a_late_holder_leaves_its_successor_alone(ct_case *t)
{
    cache_time expires = soon(t);
    expect_add(t, KEY, "late", expires, CACHE_OK);
    outlive(t, expires);
    expect_add(t, KEY, "next", later(t), CACHE_OK);
    expect_delete_if(t, KEY, "late", CACHE_NO);
    expect_hit(t, KEY, "next");
    expect_delete_if(t, KEY, "next", CACHE_OK);
}

static void the_row_decides_who_owns_it(ct_case *t)
{
    take(t, ct_text("first"), later(t));
    expect_set(t, KEY, "second", later(t));
    if (ct_has(t, CT_ADD))
        expect_add(t, KEY, "loser", later(t), CACHE_NO);
    expect_delete_if(t, KEY, "loser", CACHE_NO);
    expect_delete_if(t, KEY, "first", CACHE_NO);
    expect_delete_if(t, KEY, "second", CACHE_OK);
    expect_miss(t, KEY);
}

static void one_owner_may_hold_two_locks(ct_case *t)
{
    ct_need(t, ct_capacity(t) > 1, "the store holds too few rows");
    expect_set(t, OTHER_KEY, "mine", later(t));
    expect_delete_if(t, KEY, "mine", CACHE_NO);
    take(t, ct_text("mine"), later(t));
    expect_delete_if(t, KEY, "mine", CACHE_OK);
    expect_hit(t, OTHER_KEY, "mine");
}

static void a_lapsed_lock_is_gone_either_way(ct_case *t)
{
    ct_need_injected_clock(t);
    cache_time start = ct_now(t);
    cache_time expires = soon(t);
    take(t, ct_text("mine"), expires);
    outlive(t, expires);
    expect_miss(t, OTHER_KEY);
    expect_delete_if(t, KEY, "your", CACHE_NO);
    try_delete_if(t, KEY, "mine");
    ct_move_to(t, start);
    expect_miss(t, KEY);
}

const ct_case_def ct_owner_cases[] = {
    {"owner/present", the_store_has_delete_if, "a store has delete_if",
     "the store is only meant as a cache; then run with --partial"},
    {"owner/stranger", a_stranger_is_refused, "only the holder lets a lock go",
     "the value is not compared, or the answer does not say what was done"},
    {"owner/missing-row", a_missing_row_is_a_no, "delete_if on no row says no",
     "a missing row counts as deleted, or as holding an empty value"},
    {"owner/like-owners", a_like_owner_is_a_stranger, "owners are compared byte for byte",
     "owners are compared as a prefix, as text, as numbers, padded, by pattern or by checksum"},
    {"owner/every-byte", every_byte_of_the_owner_counts, "every byte of an owner counts",
     "only part of the owner is compared"},
    {"owner/long-owners", a_long_owner_is_compared_whole, "a long owner is compared whole",
     "only the start of the owner is compared, or a large value is kept in another form"},
    {"owner/any-value", any_value_can_own, "any value can let its own lock go",
     "the owner is compared in another encoding than it was stored in"},
    {"owner/late-holder", a_late_holder_leaves_its_successor_alone,
     "a holder whose time ran out leaves its successor alone",
     "the owner is remembered apart from the row, and a takeover does not change it"},
    {"owner/current-value", the_row_decides_who_owns_it, "the row's value now is its owner",
     "the owner is remembered apart from the row"},
    {"owner/two-locks", one_owner_may_hold_two_locks, "delete_if removes that row alone",
     "rows are deleted by their value, whatever their key"},
    {"owner/lapsed-lock", a_lapsed_lock_is_gone_either_way,
     "after delete_if with its value, a lapsed row is gone",
     "delete_if passes over a row that looks expired, and leaves it there"},
    EXTRA("extend/like-owners", owners_are_compared_whole, "extend compares owners byte for byte",
          "owners are compared as a prefix, as text, as numbers, padded, or only in part",
          CT_EXTEND),
    {0},
};
