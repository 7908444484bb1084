/*
 * A near cache's row, the same in L1 and L2: a format byte (1), the version, the L2 expiry as
 * eight bytes with the most significant first, and then the codec's bytes.
 */
#ifndef CACHE_NEAR_ROW_H
#define CACHE_NEAR_ROW_H

#include "buffer.h"
#include "version.h"

enum {
    CACHE_ROW_HEADER_SIZE = 1 + CACHE_VERSION_LENGTH + 8,
    CACHE_ROW_DOUBTED = 0x80,
};

typedef struct cache_row_header {
    cache_version version;
    cache_time expires;
} cache_row_header;

/* Empties the buffer and leaves room for a header, which is known only after the value. */
void cache_row_begin(cache_buffer *row);
void cache_row_write_header(cache_buffer *row, const cache_row_header *header);

/* False if the bytes are not a row. */
bool cache_row_read_header(const cache_buffer *row, cache_row_header *header);

/* Whether two rows have one version and one value. */
bool cache_row_equals(const cache_buffer *row, const cache_buffer *other);

/* In L1 alone, the top bit of the format byte marks a row that is in doubt. */
static inline void cache_row_doubt(cache_buffer *row)
{
    row->data[0] |= CACHE_ROW_DOUBTED;
}

static inline bool cache_row_is_doubted(const void *row, size_t size)
{
    return size && *(const uint8_t *)row & CACHE_ROW_DOUBTED;
}

/* What get can learn of a row without copying its value, so without running out of memory. */
typedef struct cache_row_outline {
    bool is_row, doubted;
    cache_row_header header;
    size_t size;
} cache_row_outline;

cache_sink cache_row_outline_sink(cache_row_outline *outline);

#endif
