/* Keys: cut short, taken for text, squeezed into too few bits, or reserved. */
#include "bases/memory.h"

#include <ctype.h>

#define FAULT(name, ...) BROKEN("key/" name, "key", "sequence", __VA_ARGS__)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare */
#define EACH_BYTE(byte) for (uint8_t *byte = key->bytes; byte < key->bytes + sizeof *key; byte++)

static void first_half(cache_key *key)
{
    memset(key->bytes + 16, 0, 16);
}
FAULT("cut-to-16-bytes", .key = first_half);

static void room_for_a_terminator(cache_key *key)
{
    key->bytes[CACHE_KEY_SIZE - 1] = 0;
}
FAULT("last-byte-lost", .key = room_for_a_terminator);

static void in_use_flag_in_the_key(cache_key *key)
{
    key->bytes[7] |= 0x80;
}
FAULT("one-bit-borrowed", .key = in_use_flag_in_the_key);

static void up_to_a_zero(cache_key *key)
{
    size_t length = strnlen((const char *)key->bytes, sizeof *key);
    memset(key->bytes + length, 0, sizeof *key - length);
}
FAULT("ends-at-a-zero-byte", .key = up_to_a_zero);

static void lower_case(cache_key *key)
{
    EACH_BYTE (byte) {
        *byte = (uint8_t)tolower(*byte);
    }
}
FAULT("case-folded", .key = lower_case);

static void ascii_only(cache_key *key)
{
    EACH_BYTE (byte) {
        *byte = *byte < 0x80 ? *byte : '?';
    }
}
FAULT("decoded-as-text", .key = ascii_only);

static void without_trailing_spaces(cache_key *key)
{
    for (size_t i = sizeof *key; i > 0 && key->bytes[i - 1] == ' '; i--)
        key->bytes[i - 1] = 0;
}
FAULT("trailing-spaces-ignored", .key = without_trailing_spaces);

static void safe_for_a_file_name(cache_key *key)
{
    EACH_BYTE (byte) {
        *byte = *byte == '/' ? '_' : *byte;
    }
}
FAULT("slash-becomes-underscore", .key = safe_for_a_file_name);

static void replace_by_hash(cache_key *key, uint64_t hash)
{
    *key = (cache_key){0};
    memcpy(key->bytes, &hash, sizeof hash);
}

/* 01 23 and 12 03 both print as "123". */
static void hex_without_padding(cache_key *key)
{
    char text[2 * CACHE_KEY_SIZE + 1], *end = text;
    EACH_BYTE (byte) {
        end += snprintf(end, 3, "%x", *byte);
    }
    replace_by_hash(key, hash_bytes(text, (size_t)(end - text)));
}
FAULT("hex-without-padding", .key = hex_without_padding);

static void words_folded(cache_key *key)
{
    uint64_t words[4];
    memcpy(words, key, sizeof words);
    replace_by_hash(key, words[0] ^ words[1] ^ words[2] ^ words[3]);
}
FAULT("folded-by-xor", .key = words_folded);

/* Printed through a signed char, every high byte starts "ff", and only that much is kept. */
static void hex_of_signed_chars(cache_key *key)
{
    EACH_BYTE (byte) {
        *byte = *byte < 0x80 ? *byte : 0xff;
    }
}
FAULT("hex-of-signed-chars", .key = hex_of_signed_chars);

static bool is_all(const cache_key *key, uint8_t byte)
{
    return key->bytes[0] == byte && memcmp(key->bytes, key->bytes + 1, sizeof *key - 1) == 0;
}

static LOAD(zeros_mark_a_free_slot)
{
    return is_all(key, 0) ? CACHE_NO : memory_load(store, call, key, found);
}
FAULT("all-zeros-reserved", .load = zeros_mark_a_free_slot);

static LOAD(ones_mark_a_deleted_slot)
{
    return is_all(key, 0xff) ? CACHE_NO : memory_load(store, call, key, found);
}
FAULT("all-ones-reserved", .load = ones_mark_a_deleted_slot);

static SET(save_under_a_raw_path)
{
    if (memchr(key, '/', sizeof *key))
        return fail(call, "open: No such file or directory");
    return memory_save(store, call, key, value, expires);
}
BROKEN("key/raw-in-a-path", "key,honest", "sequence", .save = save_under_a_raw_path);

static void up_to_a_line_end(cache_key *key)
{
    uint8_t *end = memmem(key, sizeof *key, "\r\n", 2);
    if (end)
        memset(end, 0, (size_t)(key->bytes + sizeof *key - end));
}
FAULT("raw-in-a-protocol", .key = up_to_a_line_end);

static LOAD(load_unless_hidden)
{
    return key->bytes[0] == '.' ? CACHE_NO : memory_load(store, call, key, found);
}
FAULT("leading-dot-hides-it", .load = load_unless_hidden);

static ADD(add_checking_half_the_key)
{
    LOCKED(WRITING);
    for (const row *each = NULL; (each = table_next(rows_of(store), each));)
        if (memcmp(&each->key, key, 16) == 0 && now < each->expires)
            return CACHE_NO;
    return keep(store, call, key, value, expires);
}
BROKEN("key/cut-short-in-add", "key,add", "sequence", .add = add_checking_half_the_key);

static DELETE_IF(delete_if_by_half_the_key)
{
    LOCKED(WRITING);
    size_t before = rows_of(store)->count;
    REMOVE_WHERE(rows_of(store), !memcmp(&each->key, key, 16) && same_value(each->value, value));
    return rows_of(store)->count < before ? CACHE_OK : CACHE_NO;
}
BROKEN("key/cut-short-in-delete-if", "key,owner", "sequence",
       .delete_if = delete_if_by_half_the_key);

static uint32_t crc_of(const cache_key *key)
{
    uint32_t crc = ~0U;
    for (size_t bit = 0; bit < 8 * sizeof *key; bit++)
        crc = crc >> 1 ^ ((crc ^ key->bytes[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    return crc;
}

static AROUND(find_the_latest_row_by_its_crc)
{
    static _Thread_local cache_key latest;
    if (r->method == DO_GET && crc_of(&r->key) == crc_of(&latest))
        r->key = latest;
    latest = r->key;
    return proceed(r);
}
FAULT("latest-row-found-by-crc", .around = find_the_latest_row_by_its_crc);
