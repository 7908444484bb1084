/* Bytes collected from a sink. Small ones need no allocation, so a buffer is never copied. */
#ifndef CACHE_BUFFER_H
#define CACHE_BUFFER_H

#include <cachetest/store.h>

#include <stdbool.h>
#include <stdlib.h>

typedef struct cache_buffer {
    uint8_t *data;
    size_t size, room;
    bool out_of_memory; /* some bytes were lost */
    uint8_t small[512];
} cache_buffer;

static inline void cache_buffer_init(cache_buffer *buffer)
{
    buffer->data = buffer->small;
    buffer->size = 0;
    buffer->room = sizeof buffer->small;
    buffer->out_of_memory = false;
}

/* Leaves it empty and ready for use. */
static inline void cache_buffer_clear(cache_buffer *buffer)
{
    if (buffer->data != buffer->small)
        free(buffer->data);
    cache_buffer_init(buffer);
}

void cache_buffer_append(void *buffer, const void *data, size_t size);

/* Moves the bytes to a buffer that need not be initialized, and leaves this one empty. */
void cache_buffer_move(cache_buffer *from, cache_buffer *to);

static inline cache_sink cache_buffer_sink(cache_buffer *buffer)
{
    return (cache_sink){cache_buffer_append, buffer};
}

static inline cache_value cache_buffer_from(const cache_buffer *buffer, size_t offset)
{
    return (cache_value){buffer->data + offset, buffer->size - offset};
}

#endif
