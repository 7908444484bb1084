#include "buffer.h"

#include <stdlib.h>
#include <string.h>

void cache_buffer_move(cache_buffer *from, cache_buffer *to)
{
    *to = *from;
    if (from->data == from->small)
        to->data = to->small;
    cache_buffer_init(from);
}

/* Not inlined, which would have every append save registers. */
static __attribute__((noinline)) bool grow(cache_buffer *buffer, size_t extra)
{
    if (extra > SIZE_MAX / 2 - buffer->size)
        return false;
    size_t room = 2 * buffer->size + extra;
    bool was_small = buffer->data == buffer->small;
    uint8_t *data = realloc(was_small ? NULL : buffer->data, room);
    if (!data)
        return false;
    if (was_small)
        memcpy(data, buffer->small, buffer->size);
    buffer->data = data;
    buffer->room = room;
    return true;
}

void cache_buffer_append(void *buffer, const void *data, size_t size)
{
    cache_buffer *b = buffer;
    if (size > b->room - b->size && !grow(b, size)) {
        b->out_of_memory = true;
    } else if (size) {
        b->size += size;
        memcpy(b->data + b->size - size, data, size);
    }
}
