/*
 * A near cache's row, the same in L1 and L2: a format byte (1), the version, the L2 expiry as
 * eight bytes with the most significant first, and then the codec's bytes.
 */
#ifndef CACHE_NEAR_ROW_H
#define CACHE_NEAR_ROW_H

#include "buffer.h"
#include "version.h"

enum {
    CACHE_ROW_HEADER_SIZE = 1 + CACHE_VERSION_LENGTH + 8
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

/* Takes a row's header and drops the rest, so it never runs out of memory. */
cache_sink cache_row_header_sink(cache_buffer *row);

#endif
