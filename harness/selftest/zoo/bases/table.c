#include "bases/plain.h"

enum {
    FIRST_WIDTH = 16
};

static uint64_t stir(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(const void *data, size_t size)
{
    const uint8_t *bytes = data;
    uint64_t hash = size, word;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = stir(hash, word);
    }
    while (size--)
        hash = stir(hash, *bytes++);
    return stir(hash, 0);
}

void reduce_to_fingerprint(cache_key *key, unsigned bits)
{
    uint64_t fingerprint = hash_bytes(key, sizeof *key) >> (64 - bits);
    *key = (cache_key){0};
    memcpy(key, &fingerprint, sizeof fingerprint);
}

bool same_key(const cache_key *a, const cache_key *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static size_t bucket_of(const table *rows, const cache_key *key)
{
    return hash_bytes(key, sizeof *key) & (rows->width - 1);
}

static void grow(table *rows)
{
    table old = *rows;
    rows->width = old.width ? 2 * old.width : FIRST_WIDTH;
    rows->buckets = allocate(rows->width * sizeof(row *));
    for (size_t i = 0; i < old.width; i++) {
        for (row *each = old.buckets[i], *after; each; each = after) {
            row **head = &rows->buckets[bucket_of(rows, &each->key)];
            after = each->next;
            each->next = *head;
            *head = each;
        }
    }
    free(old.buckets);
}

bool table_is_crowded(const table *rows)
{
    return rows->count >= rows->width;
}

row **table_link(table *rows, const cache_key *key)
{
    if (!rows->width)
        grow(rows);
    row **link = &rows->buckets[bucket_of(rows, key)];
    while (*link && !same_key(&(*link)->key, key))
        link = &(*link)->next;
    return link;
}

row *table_find(const table *rows, const cache_key *key)
{
    row *each = rows->width ? rows->buckets[bucket_of(rows, key)] : NULL;
    while (each && !same_key(&each->key, key))
        each = each->next;
    return each;
}

row *table_put(table *rows, const cache_key *key, cache_value value, cache_time expires)
{
    row *fresh = allocate(sizeof *fresh + value.size);
    *fresh = (row){.key = *key, .expires = expires, .value = {fresh->bytes, value.size}};
    memcpy(fresh->bytes, value.data, value.size);

    if (table_is_crowded(rows) && !table_find(rows, key))
        grow(rows);
    row **link = table_link(rows, key), *old = *link;
    fresh->next = old ? old->next : NULL;
    *link = fresh;
    rows->count += !old;
    free(old);
    return fresh;
}

void table_unlink(table *rows, row **link)
{
    row *gone = *link;
    *link = gone->next;
    rows->count--;
    free(gone);
}

void table_remove(table *rows, const cache_key *key)
{
    row **link = table_link(rows, key);
    if (*link)
        table_unlink(rows, link);
}

void table_sweep(table *rows, cache_time now)
{
    for (size_t i = 0; i < rows->width; i++) {
        for (row **link = &rows->buckets[i]; *link;) {
            if ((*link)->expires <= now)
                table_unlink(rows, link);
            else
                link = &(*link)->next;
        }
    }
}

void table_clear(table *rows)
{
    table_sweep(rows, INT64_MAX);
    free(rows->buckets);
    *rows = (table){0};
}

row *table_next(const table *rows, const row *previous)
{
    if (previous && previous->next)
        return previous->next;
    for (size_t i = previous ? bucket_of(rows, &previous->key) + 1 : 0; i < rows->width; i++)
        if (rows->buckets[i])
            return rows->buckets[i];
    return NULL;
}
