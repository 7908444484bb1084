#include "oracle/rows.h"

#include <stdlib.h>

ct_entry *ct_rows_at(ct_rows *rows, const cache_key *key)
{
    const ct_keys before = rows->keys;
    size_t number = ct_key_number(&rows->keys, key);
    if (rows->keys.capacity > before.capacity)
        rows->entries = ct_resize(rows->entries, rows->keys.capacity, sizeof *rows->entries);
    if (number == before.count)
        rows->entries[number] = (ct_entry){0};
    return &rows->entries[number];
}

void ct_rows_free(ct_rows *rows)
{
    ct_keys_free(&rows->keys);
    free(rows->entries);
    rows->entries = NULL;
}
