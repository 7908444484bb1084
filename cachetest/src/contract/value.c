#include "contract/value.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t ct_hash(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

ct_value ct_bytes(const void *bytes, size_t size)
{
    assert(size <= CT_VALUE_HEAD);
    ct_value value = {.size = (uint32_t)size, .head_size = (uint8_t)size};
    memcpy(value.head, bytes, size);
    return value;
}

ct_value ct_text(const char *text)
{
    return ct_bytes(text, strlen(text));
}

ct_value ct_numbered_value(uint64_t number)
{
    char text[24];
    CT_FORMAT(text, "v%" PRIu64, number);
    return ct_text(text);
}

ct_value ct_with_noise(ct_value start, size_t size)
{
    start.size = (uint32_t)size;
    start.head_size = (uint8_t)CT_MIN(start.head_size, size);
    start.repeats = false;
    return start;
}

ct_value ct_repeated(ct_value piece, size_t size)
{
    piece = ct_with_noise(piece, size);
    piece.repeats = true;
    return piece;
}

ct_value ct_flipped(ct_value value, size_t offset)
{
    value.flip = (uint32_t)offset + 1;
    return value;
}

bool ct_same_value(const ct_value *a, const ct_value *b)
{
    return a->size == b->size && a->flip == b->flip && a->head_size == b->head_size &&
           (a->repeats == b->repeats || a->size == a->head_size) &&
           memcmp(a->head, b->head, a->head_size) == 0;
}

static void write_noise(uint8_t *bytes, size_t size, uint64_t seed)
{
    for (size_t done = 0; done < size; done += sizeof seed) {
        seed += UINT64_C(0x9e3779b97f4a7c15);
        uint64_t word = (seed ^ (seed >> 29)) * UINT64_C(0xbf58476d1ce4e5b9);
        word ^= word >> 32;
        if (size - done >= sizeof word)
            memcpy(bytes + done, &word, sizeof word);
        else
            memcpy(bytes + done, &word, size - done);
    }
}

void ct_value_write(const ct_value *value, uint8_t *bytes)
{
    size_t done = value->head_size;
    memcpy(bytes, value->head, done);
    if (value->repeats && done > 0) {
        for (; done < value->size; done *= 2)
            memcpy(bytes + done, bytes, CT_MIN(done, value->size - done));
    } else if (done < value->size) {
        write_noise(bytes + done, value->size - done, ct_hash(value->head, done));
    }
    if (value->flip && value->flip <= value->size)
        bytes[value->flip - 1] ^= 1;
}

void ct_digest_bytes(ct_digest *digest, const uint8_t *bytes, size_t size)
{
    digest->id = ct_hash(bytes, size) | 1;
    digest->size = size;
    memcpy(digest->head, bytes, CT_MIN(size, sizeof digest->head));
}

ct_digest ct_digest_of(const ct_value *value)
{
    uint8_t *bytes = ct_alloc(value->size, 1);
    ct_value_write(value, bytes);
    ct_digest digest = {0};
    ct_digest_bytes(&digest, bytes, value->size);
    free(bytes);
    return digest;
}

cache_key ct_hashed_key(uint64_t number)
{
    cache_key key;
    write_noise(key.bytes, sizeof key.bytes, ct_hash(&number, sizeof number));
    return key;
}

cache_key ct_plain_key(uint64_t number)
{
    cache_key key = ct_hashed_key(number);
    for (size_t i = 0; i < CACHE_KEY_SIZE; i++)
        key.bytes[i] = (uint8_t)('a' + key.bytes[i] % 26);
    return key;
}

bool ct_key_is_plain(const cache_key *key)
{
    for (size_t i = 0; i < CACHE_KEY_SIZE; i++) {
        if (key->bytes[i] < 'a' || key->bytes[i] > 'z')
            return false;
    }
    return true;
}
