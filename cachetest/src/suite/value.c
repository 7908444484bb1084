#include "suite/cases.h"

/* Past the largest limit that is common, a MEDIUMBLOB's, and inside what the kit may keep live. */
static size_t largest_to_try(const ct_case *t)
{
    return ct_depth_of(t) == CT_QUICK ? CT_MIB : 32 * CT_MIB;
}

static size_t largest_kept(const ct_case *t)
{
    return (size_t)CT_MIN(ct_max_value(t), largest_to_try(t));
}

static ct_value of_size(size_t size)
{
    return ct_with_noise(ct_numbered_value(size), size);
}

static void expect_round_trip(ct_case *t, ct_operation write, ct_value value)
{
    ct_scene(t);
    expect(t, write, KEY, value, later(t), CACHE_OK);
    expect_hit(t, KEY, value);
    expect_delete(t, KEY);
}

static void expect_round_trips(ct_case *t, ct_value value)
{
    expect_round_trip(t, CT_SET, value);
    if (ct_has(t, CT_ADD))
        expect_round_trip(t, CT_ADD, value);
}

static void the_store_keeps_its_own_copy(ct_case *t)
{
    expect_set(t, KEY, "first", later(t));
    expect_hit(t, KEY, "first");
    if (ct_capacity(t) > 1)
        expect_set(t, OTHER_KEY, "other", later(t));
    expect_hit(t, KEY, "first");
}

static void an_empty_value_is_a_hit(ct_case *t)
{
    expect_round_trips(t, ct_text(""));
    ct_scene(t);
    expect_set(t, KEY, "full", later(t));
    expect_set(t, KEY, "", later(t));
    expect_hit(t, KEY, "");
}

static void no_value_is_special(ct_case *t)
{
    for (size_t i = 0; i < ct_awkward_value_count; i++)
        expect_round_trips(t, ct_awkward_values[i]);
}

static void every_byte_comes_back(ct_case *t)
{
    for (unsigned byte = 0; byte < 256 && ct_in_time(t); byte++) {
        const uint8_t bytes[] = {(uint8_t)byte, 'a', (uint8_t)byte, 'b', (uint8_t)byte};
        expect_round_trip(t, CT_SET, ct_bytes(bytes, 1));
        expect_round_trip(t, CT_SET, ct_bytes(bytes, sizeof bytes));
    }
}

static void every_small_size_comes_back(ct_case *t)
{
    size_t last = CT_MIN(largest_kept(t), ct_calls(t, 300, 3000, 4200));
    for (size_t size = 1; size <= last && ct_in_time(t); size++)
        expect_round_trip(t, CT_SET, of_size(size));
}

static void sizes_at_boundaries_come_back(ct_case *t)
{
    size_t last = CT_MIN(largest_kept(t), ct_depth_of(t) == CT_QUICK ? 128 * CT_KIB : CT_MIB);
    for (size_t power = 16; power <= last; power *= 2) {
        for (size_t size = power - 1; size <= CT_MIN(power + 1, largest_kept(t)); size++)
            expect_round_trips(t, of_size(size));
    }
    static const size_t round_sizes[] = {1000, 4001, 8001, 10000, 100000, 1000001};
    for (size_t i = 0; i < CT_COUNT(round_sizes) && round_sizes[i] <= last; i++)
        expect_round_trip(t, CT_SET, of_size(round_sizes[i]));
}

static void the_largest_value_comes_back(ct_case *t)
{
    expect_round_trips(t, of_size(largest_kept(t)));
}

static void repetition_comes_back(ct_case *t)
{
    static const ct_value pieces[] = {BYTES("\0"), BYTES("\xff"), BYTES("a"),   BYTES("9"),
                                      BYTES(" "),  BYTES("'\\"),  BYTES("\r\n")};
    static const size_t sizes[] = {300, 70000};
    for (size_t i = 0; i < CT_COUNT(pieces); i++) {
        for (size_t j = 0; j < CT_COUNT(sizes); j++)
            expect_round_trip(t, CT_SET, ct_repeated(pieces[i], CT_MIN(sizes[j], largest_kept(t))));
    }
}

static void an_overwrite_of_another_size_is_whole(ct_case *t)
{
    static const size_t sizes[] = {8, 2, 9, 300, 299, 1, 5000, 40, 0, 70000, 4096, 3};
    for (size_t i = 0; i < CT_COUNT(sizes); i++) {
        ct_value value = of_size(CT_MIN(sizes[i], largest_kept(t)));
        ct_scene(t);
        try_get(t, KEY);
        expect_set(t, KEY, value, later(t));
        expect_hit(t, KEY, value);
    }
}

static void nothing_is_read_past_the_end(ct_case *t)
{
    t->manner.tight = true;
    for (size_t size = 0; size <= CT_MIN(largest_kept(t), 17); size++) {
        ct_value value = ct_repeated(ct_text("a"), size);
        expect_round_trips(t, value);
        expect_set(t, KEY, ct_repeated(ct_text("a"), CT_MIN(largest_kept(t), 40)), later(t));
        if (ct_has(t, CT_DELETE_IF))
            try_delete_if(t, KEY, value);
        expect_delete(t, KEY);
    }
}

static void too_large_is_kept_whole_or_refused(ct_case *t)
{
    uint64_t limit = ct_max_value(t);
    ct_need(t, limit <= largest_to_try(t), "its largest value is more than this depth writes");
    const size_t sizes[] = {limit + 1, CT_MAX(limit + limit / 2, 70000)};
    for (size_t i = 0; i < CT_COUNT(sizes); i++) {
        ct_scene(t);
        cache_time expires = soon(t);
        if (ct_capacity(t) == UINT64_MAX)
            expect_set(t, OTHER_KEY, "n", later(t));
        expect_set(t, KEY, "older", later(t));
        expect_set(t, KEY, "s", later(t));
        try_set(t, KEY, of_size(sizes[i]), expires);
        try_get(t, KEY);
        try_get(t, OTHER_KEY);
        if (ct_can_reach(t, ct_dead_by(t, expires))) {
            outlive(t, expires);
            try_get(t, KEY);
        }
        expect_delete(t, KEY);
        if (i == 0 && ct_has(t, CT_ADD)) {
            ct_scene(t);
            try_add(t, KEY, of_size(sizes[i]), later(t));
            try_get(t, KEY);
            try_add(t, KEY, "s", later(t));
            expires = soon(t);
            try_add(t, KEY, of_size(sizes[i]), expires);
            if (ct_clock_jumps(t))
                outlive(t, expires);
            try_get(t, KEY);
        }
    }
    static const ct_operation comparers[] = {CT_DELETE_IF, CT_EXTEND};
    for (size_t i = 0; i < CT_COUNT(comparers) && limit <= CT_MIB; i++) {
        if (!ct_has(t, comparers[i]))
            continue;
        ct_scene(t);
        expect_set(t, KEY, of_size(limit), later(t));
        try(t, comparers[i], KEY, ct_with_noise(of_size(limit), limit + 1), later(t));
        expect_hit(t, KEY, of_size(limit));
    }
}

const ct_case_def ct_value_cases[] = {
    {"value/own-copy", the_store_keeps_its_own_copy, "the store keeps no pointer that it was lent",
     "the caller's buffer is kept, not copied; the kit writes # over it after each call"},
    {"value/empty", an_empty_value_is_a_hit, "an empty value is a hit",
     "a size of 0, or a NULL blob, is taken for a missing row"},
    {"value/none-special", no_value_is_special, "a value comes back byte for byte",
     "the value is stored as text or a number, trimmed, or holds the store's own framing"},
    {"value/every-byte", every_byte_comes_back, "any byte may stand anywhere in a value",
     "one byte is the store's separator, escape or marker"},
    {"value/every-size", every_small_size_comes_back, "a value of any size comes back",
     "a buffer or a length field is too small, or off by one"},
    {"value/boundary-sizes", sizes_at_boundaries_come_back, "a value of any size comes back",
     "the value is clipped at a column's or a buffer's size"},
    {"value/largest", the_largest_value_comes_back, "a value of max_value_size is kept",
     "the store's own header counts against the limit, or describe claims too much"},
    {"value/repetitive", repetition_comes_back, "a long run of one byte comes back",
     "compression, escaping or trimming goes wrong on a long run"},
    {"value/resized", an_overwrite_of_another_size_is_whole, "nothing of the old value is left",
     "the old size or the old tail survives an overwrite"},
    {"value/no-overread", nothing_is_read_past_the_end, "keys and values end where they end",
     "a key or value is read as a C string, or compared for longer than it is"},
    {"value/too-large", too_large_is_kept_whole_or_refused,
     "too large a value is kept whole, or refused with the row left as it was",
     "the value is cut or dropped in silence, or the old row goes before the size is checked"},
    {0},
};
