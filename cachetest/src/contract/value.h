/* Keys and values as plain data, so that a call can be logged, saved or sent to a process. */
#ifndef CT_VALUE_H
#define CT_VALUE_H

#include "base/base.h"
#include "contract/model.h"

#include <string.h>

enum {
    CT_VALUE_HEAD = 54,
    CT_DIGEST_HEAD = 32,
    CT_SMALL_VALUE = 256, /* what a store's capacity is counted in */
    CT_VALUE_LIMIT = 48 * CT_MIB
};

/* A recipe for a value of any size: its first bytes, and how it goes on. */
typedef struct ct_value {
    uint32_t size;
    uint32_t flip;     /* if not 0, byte flip - 1 has its lowest bit turned over */
    bool repeats;      /* the head repeats; otherwise noise that depends on the head follows it */
    uint8_t head_size; /* at most size */
    uint8_t head[CT_VALUE_HEAD];
} ct_value;

/* Enough of some bytes to compare them, and to show how they begin. */
typedef struct ct_digest {
    ct_value_id id;
    uint64_t size;
    uint8_t head[CT_DIGEST_HEAD];
} ct_digest;

/* A value of exactly these bytes, of which there are at most CT_VALUE_HEAD. */
ct_value ct_bytes(const void *bytes, size_t size);
ct_value ct_text(const char *text);
ct_value ct_numbered_value(uint64_t number);

/* The value, cut or continued to the size. */
ct_value ct_with_noise(ct_value start, size_t size);
ct_value ct_repeated(ct_value piece, size_t size);
ct_value ct_flipped(ct_value value, size_t offset);

bool ct_same_value(const ct_value *a, const ct_value *b);

/* Writes out value->size bytes. */
void ct_value_write(const ct_value *value, uint8_t *bytes);
void ct_digest_bytes(ct_digest *digest, const uint8_t *bytes, size_t size);
ct_digest ct_digest_of(const ct_value *value);

/* Lower-case letters, which no store trips over. For cases that are not about keys. */
cache_key ct_plain_key(uint64_t number);
bool ct_key_is_plain(const cache_key *key);

/* Any bytes, like the hashes that an application passes. */
cache_key ct_hashed_key(uint64_t number);

static inline bool ct_same_key(const cache_key *a, const cache_key *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

uint64_t ct_hash(const void *bytes, size_t size);

#endif
