#include "version.h"

#include <stdatomic.h>
#include <string.h>

enum {
    KIND_LENGTH = 3,
    DIGIT_COUNT = CACHE_VERSION_LENGTH - KIND_LENGTH,
    BASE = 62,
    SEQUENCE_BITS = 11,
    TIME_SHIFT = SEQUENCE_BITS + 10,
    LAST_SEQUENCE = (1 << SEQUENCE_BITS) - 1,
    DAY_MS = 24 * 3600000,
};

/* In ASCII order, so that comparing bytes compares numbers. */
static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
static const char *const letters = digits + 10;

bool cache_version_is_kind(const char *kind)
{
    return strspn(kind, letters) == KIND_LENGTH && !kind[KIND_LENGTH];
}

bool cache_version_has_kind(const cache_version *version, const char *kind)
{
    return memcmp(version->text, kind, KIND_LENGTH) == 0;
}

bool cache_version_parse(const char *text, cache_version *version)
{
    if (strspn(text, letters) < KIND_LENGTH || strspn(text, digits) != CACHE_VERSION_LENGTH ||
        text[CACHE_VERSION_LENGTH])
        return false;
    memcpy(version->text, text, sizeof version->text);
    return true;
}

bool cache_version_equal(const cache_version *version, const cache_version *other)
{
    return memcmp(version->text, other->text, CACHE_VERSION_LENGTH) == 0;
}

bool cache_version_newer(const cache_version *version, const cache_version *than)
{
    return memcmp(version->text + KIND_LENGTH, than->text + KIND_LENGTH, DIGIT_COUNT) > 0;
}

static uint64_t first_id(uint64_t ms, unsigned node)
{
    return ms << TIME_SHIFT | (uint64_t)node << SEQUENCE_BITS;
}

static void write_id(cache_version *version, uint64_t id)
{
    for (int i = CACHE_VERSION_LENGTH - 1; i >= KIND_LENGTH; i--, id /= BASE)
        version->text[i] = digits[id % BASE];
}

static uint64_t read_id(const cache_version *version)
{
    uint64_t id = 0;
    for (int i = KIND_LENGTH; i < CACHE_VERSION_LENGTH; i++)
        id = id * BASE + (uint64_t)(strchr(digits, version->text[i]) - digits);
    return id;
}

bool cache_version_long_before(const cache_version *version, const cache_version *other)
{
    return (cache_version_has_kind(version, CACHE_PUT_KIND) ||
            cache_version_has_kind(version, CACHE_DELETE_KIND)) &&
           (read_id(version) >> TIME_SHIFT) + DAY_MS < read_id(other) >> TIME_SHIFT;
}

static uint64_t id_after(uint64_t last, cache_time now, unsigned node)
{
    uint64_t last_ms = last >> TIME_SHIFT;
    if ((uint64_t)now > last_ms)
        return first_id((uint64_t)now, node);
    return (last & LAST_SEQUENCE) == LAST_SEQUENCE ? first_id(last_ms + 1, node) : last + 1;
}

cache_version cache_version_mint(cache_mint *mint, const char *kind, cache_time now)
{
    uint64_t last = mint->last_id, id;
    do
        id = id_after(last, now, mint->node);
    while (!atomic_compare_exchange_weak(&mint->last_id, &last, id));

    cache_version version = {0};
    memcpy(version.text, kind, KIND_LENGTH);
    write_id(&version, id);
    return version;
}

void cache_version_outrank(cache_version *version, const cache_version *other, unsigned node)
{
    if (cache_version_newer(version, other))
        return;
    cache_version moved = *version;
    write_id(&moved, first_id((read_id(other) >> TIME_SHIFT) + 1, node));
    /* A writer's digits may be past 64 bits, where nothing can follow them. */
    if (cache_version_newer(&moved, other))
        *version = moved;
}
