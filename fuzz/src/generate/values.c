/* Values that a store may take for text, for nothing, or for one another; and awkward sizes. */
#include "generate/draft.h"
#include "suite/cases.h"

#include <string.h>

static ct_value draw_letter(fuzz_draft *d)
{
    return (ct_value){.size = 1, .head_size = 1, .head = {(uint8_t)('a' + draw_below(d, 4))}};
}

/* Straight from the input, where an engine that sees the store's comparisons can aim. */
static ct_value draw_spelled_out(fuzz_draft *d)
{
    size_t size = draw_below(d, 48);
    size = CT_MIN(size, (size_t)(d->end - d->next));
    d->next += size;
    return ct_bytes(d->next - size, size);
}

static ct_value draw_awkward(fuzz_draft *d)
{
    return ct_awkward_values[draw_below(d, (uint32_t)ct_awkward_value_count)];
}

static ct_value draw_of_size(fuzz_draft *d, uint64_t size)
{
    if (size > CT_MIN(d->bytes_left, CT_VALUE_LIMIT))
        return draw_letter(d);
    return draw_below(d, 2) ? ct_repeated(draw_awkward(d), size)
                            : ct_with_noise(draw_letter(d), size);
}

static uint64_t draw_size_near_the_limit(fuzz_draft *d)
{
    uint64_t limit = CT_MIN(d->terms->max_value, CT_VALUE_LIMIT);
    const uint64_t sizes[] = {
        limit, limit + 1, limit, limit + 1, limit - 1, limit + limit / 8 + 1, 2 * limit};
    return DRAW_FROM(d, sizes);
}

/* A bounded store promises little once it holds a large value, so few programs give it one. */
static uint64_t everyday_limit(const fuzz_draft *d)
{
    return d->terms->capacity == UINT64_MAX ? 8 * CT_KIB + 1 : CT_SMALL_VALUE;
}

static ct_value draw_sized(fuzz_draft *d)
{
    uint64_t size = draw_below(d, 2) ? (uint64_t)draw_near_a_power(d, 13) : draw_below(d, 300);
    return draw_of_size(d, CT_MIN(size, CT_MIN(d->terms->max_value, everyday_limit(d))));
}

static ct_value draw_empty_or_near_the_limit(fuzz_draft *d)
{
    uint64_t size = draw_size_near_the_limit(d);
    return draw_of_size(d, size <= everyday_limit(d) ? size : 0);
}

ct_value ct_draw_large_value(fuzz_draft *d)
{
    unsigned kind = draw_below(d, 8);
    if (kind == 0 || (kind > 5 && d->bytes_left >= FUZZ_HUGE_BUDGET))
        return draw_of_size(d, draw_size_near_the_limit(d));
    uint64_t size = (UINT64_C(512) << draw_below(d, 12)) + draw_below(d, 3) - 1;
    size += kind == 1 ? draw_below(d, (uint32_t)size) : 0;
    return draw_of_size(d, CT_MIN(size, d->terms->max_value));
}

static size_t draw_offset(fuzz_draft *d, size_t size)
{
    const size_t offsets[] = {size - 1, 0, size / 2, size * draw_byte(d) / 256};
    return DRAW_FROM(d, offsets);
}

static ct_value with_text(ct_value value, size_t offset, const char *text, size_t size)
{
    if (value.size > value.head_size || value.size + size > CT_VALUE_HEAD) {
        value.size += (uint32_t)size;
        return value;
    }
    memmove(value.head + offset + size, value.head + offset, value.size - offset);
    memcpy(value.head + offset, text, size);
    value.size = value.head_size = (uint8_t)(value.size + size);
    return value;
}

static ct_value cut_to(ct_value value, size_t size)
{
    value.size = (uint32_t)size;
    value.head_size = (uint8_t)CT_MIN(value.head_size, size);
    value.flip = value.flip <= size ? value.flip : 0;
    return value;
}

/* The sum of the bytes and the sum of those sums stay as they were, and so do simple checksums. */
static ct_value with_the_same_sums(ct_value value)
{
    value.head[0] += 1;
    value.head[1] -= 2;
    value.head[2] += 1;
    return value;
}

ct_value ct_draw_look_alike(fuzz_draft *d, ct_value value)
{
    static const char paddings[] = {' ', '\0', '\n', 'a'};
    unsigned kind = draw_below(d, 8);
    if (value.head_size == 0 || kind == 0)
        return with_text(value, value.size, &DRAW_FROM(d, paddings), 1);
    if (kind == 5 && value.head_size >= 3)
        return with_the_same_sums(value);
    switch (kind) {
    case 1:
        return cut_to(value, draw_offset(d, value.size));
    case 2:
        return draw_below(d, 2) ? with_text(value, 0, "0", 1)
                                : with_text(value, value.size, ".0", 2);
    case 3:
        value.head[draw_offset(d, value.head_size)] ^= 'a' ^ 'A';
        return value;
    case 4:
        value.head[0] ^= 1;
        return ct_flipped(value, value.size - 1);
    default:
        return ct_flipped(value, draw_offset(d, value.size));
    }
}

ct_value ct_draw_value(fuzz_draft *d, const fuzz_slot *slot)
{
    switch (draw_kind(d, d->style.muted_values)) {
    case 0:
        return draw_letter(d);
    case 1:
        return draw_spelled_out(d);
    case 2:
        return draw_awkward(d);
    case 3:
        return slot->value;
    case 4:
        return draw_slot(d)->value;
    case 5:
        return ct_draw_look_alike(d, slot->value);
    case 6:
        return draw_sized(d);
    default:
        return draw_empty_or_near_the_limit(d);
    }
}
