#include "suite/cases.h"

#include <string.h>

enum {
    STRANGERS_KEPT = 13000 /* in the history. Forgetting the rest at once is faster than later */
};

static cache_key filled_with(uint8_t byte)
{
    cache_key key;
    memset(key.bytes, byte, sizeof key.bytes);
    return key;
}

static cache_key with_byte(cache_key key, size_t at, uint8_t byte)
{
    key.bytes[at] = byte;
    return key;
}

static cache_key with_bit_flipped(cache_key key, size_t bit)
{
    key.bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
    return key;
}

/* The keys, all different, hold different values at once. */
static void expect_apart(ct_case *t, const cache_key *keys, size_t count)
{
    size_t batch = ct_rows_up_to(t, count);
    for (size_t first = 0; first < count && (first == 0 || ct_in_time(t)); first += batch) {
        size_t end = CT_MIN(first + batch, count);
        for (size_t i = first; i < end; i++) {
            ct_scene(t);
            expect_miss(t, keys[i]);
            expect_set(t, keys[i], ct_numbered_value(i), later(t));
            if (i > first && !ct_in_time(t))
                end = i + 1;
        }
        if (end < count)
            expect_miss(t, keys[end]);
        for (size_t i = first; i < end; i++) {
            ct_scene(t);
            expect_hit(t, keys[i], ct_numbered_value(i));
            expect_delete(t, keys[i]);
        }
    }
}

static void every_bit_counts(ct_case *t)
{
    const cache_key keys[] = {KEY, ct_hashed_key(ct_random_next(&t->random)), filled_with(0)};
    for (size_t i = 0; i < CT_COUNT(keys); i++) {
        expect_set(t, keys[i], "mine", later(t));
        for (size_t bit = 0; bit < 8 * CACHE_KEY_SIZE; bit++) {
            ct_scene(t);
            expect_miss(t, with_bit_flipped(keys[i], bit));
        }
        expect_hit(t, keys[i], "mine");
        expect_delete(t, keys[i]);
    }
}

static void writes_leave_a_near_key_alone(ct_case *t, cache_key key, cache_key near)
{
    ct_scene(t);
    if (ct_has(t, CT_DELETE_IF))
        expect_delete_if(t, near, "mine", CACHE_NO);
    ct_expect_renewals(t, near, ct_text("mine"), later(t), CACHE_NO);
    if (ct_has(t, CT_ADD) && ct_capacity(t) > 1)
        expect_add(t, near, "near", later(t), CACHE_OK);
    if (ct_capacity(t) > 1)
        expect_set(t, near, "next", later(t));
    expect_delete(t, near);
    expect_hit(t, key, "mine");
}

static void every_method_tells_keys_apart(ct_case *t)
{
    const cache_key keys[] = {KEY, with_byte(KEY, 0, 0)};
    for (size_t i = 0; i < CT_COUNT(keys); i++) {
        expect_set(t, keys[i], "mine", later(t));
        for (size_t at = 0; at < CACHE_KEY_SIZE && ct_in_time(t); at++) {
            /* Bit 5 is the one that case folding loses. */
            writes_leave_a_near_key_alone(t, keys[i], with_bit_flipped(keys[i], 8 * at + 5));
            writes_leave_a_near_key_alone(t, keys[i], with_bit_flipped(keys[i], 8 * at + 7));
        }
        expect_delete(t, keys[i]);
    }
}

static void a_zero_byte_does_not_end_a_key(ct_case *t)
{
    for (size_t at = 0; at + 1 < CACHE_KEY_SIZE; at++) {
        cache_key key = with_byte(KEY, at, 0);
        const cache_key pair[] = {key, with_byte(key, CACHE_KEY_SIZE - 1, '!')};
        expect_apart(t, pair, CT_COUNT(pair));
    }
}

static void any_byte_goes_anywhere(ct_case *t)
{
    const size_t places[] = {0, CACHE_KEY_SIZE - 1, 1 + ct_random_below(&t->random, 30)};
    cache_key keys[256];
    for (size_t i = 0; i < ct_calls(t, 1, 32, CT_COUNT(places)) && ct_in_time(t); i++) {
        for (size_t byte = 0; byte < CT_COUNT(keys); byte++)
            keys[byte] = with_byte(KEY, places[i], (uint8_t)byte);
        expect_apart(t, keys, CT_COUNT(keys));
    }
}

static void no_key_is_special(ct_case *t)
{
    static const char *const beginnings[] = {
        ".",    "..",        "./a",      "a",         "A",        "a/",           "a//b",  "a/b",
        "/a",   "b/../a",    "a\\b",     "a b",       "a_b",      "a+b",          "a%20b", "a\r\nb",
        " a",   "a'b",       "a\"b",     "a*",        "a?",       "a%",           "{a}",   "a:b",
        "0",    "00",        "1",        "01",        "1.0",      "1e0",          "-1",    "null",
        "lock", "__proto__", "\xc3\xa9", "e\xcc\x81", "\xc3\x89", "\xef\xbf\xbd", "\xfe",
    };
    static const uint8_t paddings[] = {0, ' '};
    cache_key keys[CT_COUNT(beginnings) * 2 + 256];
    size_t count = 0;
    keys[count++] = filled_with(0);
    keys[count++] = filled_with(0xff);
    for (size_t i = 0; i < 2 * CT_COUNT(beginnings); i++) {
        keys[count] = filled_with(paddings[i % 2]);
        memcpy(keys[count++].bytes, beginnings[i / 2], strlen(beginnings[i / 2]));
    }
    for (uint8_t byte = 1; byte < 0xff; byte++)
        keys[count++] = filled_with(byte);
    expect_apart(t, keys, count);
}

static cache_key with_spans_swapped(cache_key key, size_t first, size_t second, size_t width)
{
    cache_key swapped = key;
    memcpy(swapped.bytes + first, key.bytes + second, width);
    memcpy(swapped.bytes + second, key.bytes + first, width);
    return swapped;
}

static cache_key starting_with(uint8_t first, uint8_t second)
{
    return with_byte(with_byte(KEY, 0, first), 1, second);
}

/* Adding a CRC's polynomial to a message leaves its CRC as it was. */
static cache_key with_the_same_crc(cache_key key, size_t width, uint64_t polynomial, bool reflected)
{
    for (size_t i = 0; i <= width; i++) {
        if (i == 0 || polynomial >> (width - i) & 1)
            key = with_bit_flipped(key, reflected ? i : i ^ 7);
    }
    return key;
}

static cache_key with_bytes_moved_by(cache_key key, int first, int second, int third)
{
    const int changes[] = {first, second, third};
    for (size_t i = 0; i < CT_COUNT(changes); i++)
        key.bytes[i] = (uint8_t)(key.bytes[i] + changes[i]);
    return key;
}

/* Each comes straight after a hit, since a checksum may also be what finds the latest row again. */
static void keys_with_one_checksum_differ(ct_case *t)
{
    const cache_key twins[] = {
        with_the_same_crc(KEY, 16, 0x1021, false),
        with_the_same_crc(KEY, 32, 0x04c11db7, true),
        with_the_same_crc(KEY, 32, 0x04c11db7, false),
        with_the_same_crc(KEY, 32, 0x1edc6f41, true),
        with_the_same_crc(KEY, 64, 0x42f0e1eba9ea3693, true),
        with_the_same_crc(KEY, 64, 0xad93d23594c935a9, true),
        with_the_same_crc(KEY, 64, 0x1b, true),
        with_bytes_moved_by(KEY, 1, -31, 0),
        with_bytes_moved_by(KEY, 1, -33, 0),
        with_bytes_moved_by(KEY, 1, -2, 1), /* Adler's and Fletcher's */
    };
    for (size_t i = 0; i < CT_COUNT(twins); i++) {
        ct_scene(t);
        expect_set(t, KEY, "mine", later(t));
        expect_hit(t, KEY, "mine");
        expect_miss(t, twins[i]);
        writes_leave_a_near_key_alone(t, KEY, twins[i]);
    }
}

static void keys_that_add_up_alike_differ(ct_case *t)
{
    const cache_key keys[] = {
        KEY,
        with_spans_swapped(KEY, 0, 16, 16),
        with_spans_swapped(KEY, 0, 8, 8),
        with_spans_swapped(KEY, 16, 24, 8),
        with_spans_swapped(KEY, 8, 12, 4),
        with_bit_flipped(with_bit_flipped(KEY, 0), 64),
        with_bit_flipped(with_bit_flipped(KEY, 0), 128),
        with_bit_flipped(with_bit_flipped(KEY, 191), 255),
        starting_with(0x01, 0x23), /* in hex with no leading zeros, "123" twice */
        starting_with(0x12, 0x03),
        starting_with(1, 11), /* and in decimal, "111" */
        starting_with(11, 1),
        starting_with('A', 'a'), /* alike when hashed by 31 */
        starting_with('B', 'B'),
        starting_with('E', 'z'), /* and by 33 */
        starting_with('F', 'Y'),
    };
    expect_apart(t, keys, CT_COUNT(keys));
}

/* In memory, enough pairs of a row and a stranger to meet in a 32-bit hash, or if deep in 40. */
static void meet_strangers(ct_case *t, cache_key (*key_of)(uint64_t number))
{
    uint64_t next = ct_random_next(&t->random);
    bool is_deep = ct_depth_of(t) == CT_DEEP;
    size_t most = ct_rows_up_to(t, ct_calls(t, 50, 3200, is_deep ? 500000 : 80000));
    size_t rows = 0;
    for (; rows < most && ct_in_time(t); rows++)
        expect_set(t, key_of(next++), ct_numbered_value(rows), later(t));
    size_t strangers = (is_deep && ct_is_in_memory(t) ? 20 : 4) * rows;
    for (size_t i = 0; i < strangers && ct_in_time(t); i++) {
        ct_scene(t);
        expect_miss(t, key_of(next++));
        if (i > STRANGERS_KEPT)
            ct_history_forget_read(t->history);
    }
}

static cache_key key_with_one_start(uint64_t number)
{
    cache_key key = ct_hashed_key(number);
    memset(key.bytes, 'k', CACHE_KEY_SIZE - sizeof number);
    return key;
}

static void a_short_hash_is_not_the_key(ct_case *t)
{
    meet_strangers(t, ct_hashed_key);
    /* Behind such a hash, comparing only the start of a key is as bad. */
    if (ct_depth_of(t) == CT_DEEP && ct_is_in_memory(t) && ct_in_time(t)) {
        ct_start_afresh(t, 0);
        meet_strangers(t, key_with_one_start);
    }
}

const ct_case_def ct_key_cases[] = {
    {"key/every-bit", every_bit_counts, "keys one bit apart are different keys",
     "the key is cut short, case-folded, or compared only in part"},
    {"key/every-method", every_method_tells_keys_apart, "a write touches its own key alone",
     "one method compares keys more loosely than the others do"},
    {"key/zero-byte", a_zero_byte_does_not_end_a_key, "a zero byte does not end a key",
     "the key is handled as a C string"},
    {"key/every-byte", any_byte_goes_anywhere, "any byte may stand anywhere in a key",
     "the key goes as text into a path, a protocol or a column; write it in hex"},
    {"key/none-reserved", no_key_is_special, "any 32 bytes are a key",
     "one key marks an empty slot, or the key is used raw in a path or a protocol"},
    {"key/rearranged", keys_that_add_up_alike_differ, "keys with like sums are different keys",
     "a fold of the key stands in for it, or its hex has no leading zeros"},
    {"key/checksums", keys_with_one_checksum_differ, "keys with one checksum are different keys",
     "a CRC or a simple hash stands in for the key, in the table or in a memo of the latest row"},
    {"key/strangers", a_short_hash_is_not_the_key, "a key that was never written misses",
     "a short hash of the key, alone or with the start of the key, stands in for the key"},
    {0},
};
