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

static bool parse_header(const uint8_t *data, cache_row_header *header)
{
    char version[CACHE_VERSION_LENGTH + 1] = {0};
    uint64_t expires;
    memcpy(version, data + VERSION_AT, CACHE_VERSION_LENGTH);
    memcpy(&expires, data + EXPIRES_AT, sizeof expires);
    header->expires = (cache_time)be64toh(expires);
    return cache_version_parse(version, &header->version);
}

bool cache_row_read_header(const cache_buffer *row, cache_row_header *header)
{
    return row->size >= CACHE_ROW_HEADER_SIZE && row->data[0] == FORMAT &&
           parse_header(row->data, header);
}

bool cache_row_equals(const cache_buffer *row, const cache_buffer *other)
{
    return row->size == other->size &&
           memcmp(row->data + VERSION_AT, other->data + VERSION_AT, CACHE_VERSION_LENGTH) == 0 &&
           memcmp(row->data + CACHE_ROW_HEADER_SIZE, other->data + CACHE_ROW_HEADER_SIZE,
                  row->size - CACHE_ROW_HEADER_SIZE) == 0;
}

static void take_outline(void *user, const void *data, size_t size)
{
    cache_row_outline *outline = user;
    const uint8_t *bytes = data;
    outline->size = size;
    outline->is_row = size >= CACHE_ROW_HEADER_SIZE && (bytes[0] & ~CACHE_ROW_DOUBTED) == FORMAT &&
                      parse_header(bytes, &outline->header);
    outline->doubted = outline->is_row && bytes[0] & CACHE_ROW_DOUBTED;
}

cache_sink cache_row_outline_sink(cache_row_outline *outline)
{
    *outline = (cache_row_outline){0};
    return (cache_sink){take_outline, outline};
}
