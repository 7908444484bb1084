/* Rows in order of expiry, so that a full table sees at a glance whether it can make room. */
#ifndef CACHE_MEMORY_HEAP_H
#define CACHE_MEMORY_HEAP_H

#include "row.h"

#include <stdbool.h>
#include <stdlib.h>

typedef struct expiry_heap {
    row **rows;
    size_t size, room;
} expiry_heap;

static void heap_put(expiry_heap *heap, size_t at, row *r)
{
    heap->rows[at] = r;
    *heap_index_of(r) = at;
}

/* Puts the row where its expiry belongs, starting from a vacant place. */
static void heap_settle(expiry_heap *heap, size_t at, row *r)
{
    for (; at > 0 && r->expires < heap->rows[(at - 1) / 2]->expires; at = (at - 1) / 2)
        heap_put(heap, at, heap->rows[(at - 1) / 2]);
    for (size_t child; (child = 2 * at + 1) < heap->size; at = child) {
        if (child + 1 < heap->size && heap->rows[child + 1]->expires < heap->rows[child]->expires)
            child++;
        if (r->expires <= heap->rows[child]->expires)
            break;
        heap_put(heap, at, heap->rows[child]);
    }
    heap_put(heap, at, r);
}

static bool heap_reserve(expiry_heap *heap)
{
    if (heap->size < heap->room)
        return true;
    size_t room = 2 * heap->room + 16;
    row **rows = realloc(heap->rows, room * sizeof(row *));
    if (!rows)
        return false;
    heap->rows = rows;
    heap->room = room;
    return true;
}

static void heap_remove(expiry_heap *heap, row *r)
{
    if (*heap_index_of(r) != --heap->size)
        heap_settle(heap, *heap_index_of(r), heap->rows[heap->size]);
}

static bool heap_has_expired(const expiry_heap *heap, cache_time now)
{
    return heap->size && heap->rows[0]->expires <= now;
}

#endif
