/*
 * A row is one allocation, with its value at the end. In a bounded table its index in the heap
 * comes before it, so that the rows of other tables do not pay for one.
 */
#ifndef CACHE_MEMORY_ROW_H
#define CACHE_MEMORY_ROW_H

#include <cachetest/store.h>

#include <stdbool.h>
#include <stdlib.h>

typedef struct row {
    cache_key key;
    cache_time expires;
    uint8_t value[];
} row;

static size_t *heap_index_of(row *r)
{
    return (size_t *)r - 1;
}

static void *allocation_of(row *r, bool bounded)
{
    return r && bounded ? (void *)heap_index_of(r) : r;
}

/* Makes a row if old is NULL. Returns NULL if memory is out, and then leaves old as it was. */
static row *reallocate_row(row *old, size_t value_size, bool bounded)
{
    size_t before = bounded ? sizeof(size_t) : 0;
    uint8_t *bytes = realloc(allocation_of(old, bounded), before + sizeof(row) + value_size);
    return bytes ? (row *)(bytes + before) : NULL;
}

#endif
