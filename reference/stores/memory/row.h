/* A row is one allocation, with its value at the end. */
#ifndef CACHE_MEMORY_ROW_H
#define CACHE_MEMORY_ROW_H

#include <cachetest/store.h>

typedef struct row {
    cache_key key;
    cache_time expires;
    size_t heap_index;
    uint8_t value[];
} row;

#endif
