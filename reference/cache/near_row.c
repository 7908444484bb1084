#include "near_row.h"

#include <endian.h>
#include <string.h>

enum {
    FORMAT = 1,
    VERSION_AT = 1,
    EXPIRES_AT = VERSION_AT + CACHE_VERSION_LENGTH,
};

void cache_row_begin(cache_buffer *row)
{
    static const uint8_t blank[CACHE_ROW_HEADER_SIZE] = {FORMAT};
    cache_buffer_clear(row);
    cache_buffer_append(row, blank, sizeof blank);
}

void cache_row_write_header(cache_buffer *row, const cache_row_header *header)
{
    uint64_t expires = htobe64((uint64_t)header->expires);
    memcpy(row->data + VERSION_AT, header->version.text, CACHE_VERSION_LENGTH);
    memcpy(row->data + EXPIRES_AT, &expires, sizeof expires);
}

bool cache_row_read_header(const cache_buffer *row, cache_row_header *header)
{
    if (row->size < CACHE_ROW_HEADER_SIZE || row->data[0] != FORMAT)
        return false;
    char version[CACHE_VERSION_LENGTH + 1] = {0};
    uint64_t expires;
    memcpy(version, row->data + VERSION_AT, CACHE_VERSION_LENGTH);
    memcpy(&expires, row->data + EXPIRES_AT, sizeof expires);
    header->expires = (cache_time)be64toh(expires);
    return cache_version_parse(version, &header->version);
}

static void take_header(void *row, const void *data, size_t size)
{
    cache_buffer_append(row, data, size < CACHE_ROW_HEADER_SIZE ? size : CACHE_ROW_HEADER_SIZE);
}

cache_sink cache_row_header_sink(cache_buffer *row)
{
    return (cache_sink){take_header, row};
}
