/* Versions: a kind, then the base-62 digits of 43 bits of time, 10 of node and 11 of sequence. */
#ifndef CACHE_VERSION_H
#define CACHE_VERSION_H

#include <cachetest/near.h>

#define CACHE_LOAD_KIND "lod"
#define CACHE_PUT_KIND "put"
#define CACHE_DELETE_KIND "del"

enum {
    CACHE_MAX_NODE = 1023
};

typedef struct cache_version {
    char text[CACHE_VERSION_LENGTH + 1];
} cache_version;

typedef struct cache_mint {
    unsigned node;
    _Atomic uint64_t last_id;
} cache_mint;

bool cache_version_is_kind(const char *kind);
bool cache_version_has_kind(const cache_version *version, const char *kind);
bool cache_version_parse(const char *text, cache_version *version);
bool cache_version_equal(const cache_version *version, const cache_version *other);
bool cache_version_newer(const cache_version *version, const cache_version *than);

/* Whether the library minted it so long before the other that no clock is that far behind. */
bool cache_version_long_before(const cache_version *version, const cache_version *other);

/* Newer than the last one, even if the clock stands still or steps back. */
cache_version cache_version_mint(cache_mint *mint, const char *kind, cache_time now);

/* If the version is not newer than the other, moves it to the millisecond after the other's. */
void cache_version_outrank(cache_version *version, const cache_version *other, unsigned node);

#endif
