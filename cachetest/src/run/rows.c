#include "run/rows.h"

#include <stdlib.h>

static uint32_t *slot_for(const ct_rows *rows, const cache_key *key)
{
    size_t mask = rows->slot_count - 1;
    size_t at = ct_hash(key, sizeof *key) & mask;
    while (rows->slots[at] && !ct_same_key(&rows->entries[rows->slots[at] - 1].key, key))
        at = (at + 1) & mask;
    return &rows->slots[at];
}

static void grow(ct_rows *rows)
{
    rows->slot_count = CT_MAX(64, rows->slot_count * 4);
    rows->entries = ct_resize(rows->entries, rows->slot_count / 2, sizeof *rows->entries);
    free(rows->slots);
    rows->slots = ct_alloc(rows->slot_count, sizeof *rows->slots);
    for (size_t i = 0; i < rows->count; i++)
        *slot_for(rows, &rows->entries[i].key) = (uint32_t)i + 1;
}

ct_entry *ct_rows_at(ct_rows *rows, const cache_key *key)
{
    if (rows->count == rows->slot_count / 2)
        grow(rows);
    uint32_t *slot = slot_for(rows, key);
    if (!*slot) {
        rows->entries[rows->count++] = (ct_entry){.key = *key};
        *slot = (uint32_t)rows->count;
    }
    return &rows->entries[*slot - 1];
}

void ct_rows_free(ct_rows *rows)
{
    free(rows->entries);
    free(rows->slots);
    *rows = (ct_rows){0};
}
