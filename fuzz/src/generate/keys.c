/* Keys that a store may take for one another, for text, or for a mark of its own. */
#include "generate/draft.h"
#include "search/naming.h"

#include <string.h>

static const uint8_t awkward_bytes[] = {0,   0xff, ' ', '/',  '.',  '_',  '\n', '\r', '\\', '\'',
                                        '%', ':',  '*', 0x80, 0x7f, 0x01, '0',  'A',  '?',  '"'};

static size_t draw_place(fuzz_draft *d)
{
    unsigned byte = draw_byte(d);
    return byte < 48 ? 0 : byte < 96 ? CACHE_KEY_SIZE - 1 : byte % CACHE_KEY_SIZE;
}

static cache_key draw_spelled_out(fuzz_draft *d, cache_key key)
{
    size_t size = 1 + draw_below(d, CACHE_KEY_SIZE);
    for (size_t i = 0; i < size; i++)
        key.bytes[i] = (uint8_t)draw_byte(d);
    return key;
}

static cache_key draw_with_a_bit_flipped(fuzz_draft *d, cache_key key)
{
    size_t place = draw_place(d);
    key.bytes[place] ^= (uint8_t)(1U << draw_below(d, 8));
    return key;
}

/* Often in place of another awkward byte, which is what a store may have turned it into. */
static cache_key draw_with_an_awkward_byte(fuzz_draft *d, cache_key key)
{
    size_t place = draw_place(d);
    for (size_t i = draw_below(d, 2) * CACHE_KEY_SIZE; i < CACHE_KEY_SIZE; i++) {
        if (memchr(awkward_bytes, key.bytes[i], sizeof awkward_bytes))
            place = i;
    }
    key.bytes[place] = DRAW_FROM(d, awkward_bytes);
    return key;
}

static cache_key draw_with_a_word(fuzz_draft *d, cache_key key)
{
    static const char *const words[] = {"\r\n", "../",  "//", "%20", "\xc3\xa9", "\xc3\x89",
                                        "{a}",  "null", "00", "1e0", "\x01\x23", "\x01\x0b"};
    const char *word = DRAW_FROM(d, words);
    size_t place = draw_place(d);
    for (size_t i = 0; word[i] && place + i < CACHE_KEY_SIZE; i++)
        key.bytes[place + i] = (uint8_t)word[i];
    return key;
}

static cache_key draw_padded(fuzz_draft *d, cache_key key)
{
    size_t place = draw_place(d);
    uint8_t padding = awkward_bytes[draw_below(d, 4)];
    memset(key.bytes + place, padding, CACHE_KEY_SIZE - place);
    return key;
}

/* The same sum, the same exclusive or, or the same digits. */
static cache_key draw_rearranged(fuzz_draft *d, cache_key key)
{
    size_t width = 1U << draw_below(d, 5);
    size_t first = draw_place(d) / (2 * width) * (2 * width);
    uint8_t *left = key.bytes + first;
    uint8_t *right = left + width;
    uint8_t saved[CACHE_KEY_SIZE / 2];
    if (width == 1 && *left < 0x10) {
        *left = (uint8_t)(*left << 4 | *right >> 4);
        *right &= 0x0f;
        return key;
    }
    memcpy(saved, left, width);
    memcpy(left, right, width);
    memcpy(right, saved, width);
    return key;
}

cache_key ct_draw_key(fuzz_draft *d)
{
    unsigned kind = draw_kind(d, d->style.muted_keys);
    cache_key near = draw_slot(d)->key;
    /* Such a store never sees the bytes. */
    if (d->terms->flags & CT_TEXT_KEYS && kind < 6)
        return ct_key_with_like_name(&near, draw_below(d, 1U << 16));
    switch (kind) {
    case 0:
        return draw_with_a_bit_flipped(d, near);
    case 1:
        return draw_spelled_out(d, near);
    case 2:
        return draw_with_an_awkward_byte(d, near);
    case 3:
        return draw_with_a_word(d, near);
    case 4:
        return draw_padded(d, near);
    case 5:
        return draw_rearranged(d, near);
    case 6:
        return ct_hashed_key(draw_byte(d));
    default:
        return ct_plain_key(draw_byte(d));
    }
}
