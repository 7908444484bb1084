/* Lawful: a clear need not be one step, and may take rows that are written while it runs. */
#include "bases/memory.h"

static cache_result erase_any_row(ON_STORE)
{
    LOCKED(WRITING);
    const row *first = table_next(rows_of(store), NULL);
    return first ? memory_erase(store, call, &first->key) : CACHE_NO;
}

static CLEAR(clear_until_empty)
{
    while (erase_any_row(store, call) == CACHE_OK)
        continue;
    return CACHE_OK;
}
LAWFUL("clears-row-by-row", EXTRAS, .clear = clear_until_empty);
