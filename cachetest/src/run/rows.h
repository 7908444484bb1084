/* What the model believes that each key holds. */
#ifndef CT_ROWS_H
#define CT_ROWS_H

#include "call/value.h"

typedef struct ct_entry {
    cache_key key;
    ct_row row;
    ct_value value;   /* the row's, to show what was expected */
    uint64_t written; /* which write of the space made the row */
    bool unsure;      /* a write to it failed, and may or may not have taken effect */
} ct_entry;

/* All zeros is an empty table. */
typedef struct ct_rows {
    ct_entry *entries; /* in order of first use */
    size_t count;
    uint32_t *slots; /* 1 + an index into entries, or 0 */
    size_t slot_count;
} ct_rows;

/* Finds or makes the key's entry, which stays where it is until another is made. */
ct_entry *ct_rows_at(ct_rows *rows, const cache_key *key);
void ct_rows_free(ct_rows *rows);

#endif
