/* What the model believes that each key of a space holds. */
#ifndef CT_ROWS_H
#define CT_ROWS_H

#include "contract/keys.h"

typedef struct ct_entry {
    ct_row row;
    ct_value value;    /* the row's, to show what was expected */
    uint64_t written;  /* which write of the space last changed it */
    bool unsure;       /* the row is unknown until it is replaced */
    bool in_doubt;     /* for good, since a write that failed may land at any time */
    bool was_refused;  /* a write, since the last that was not */
    int64_t stored_at; /* the sequence number at which that ended */

    /* A row that has been proved gone, though not of a store with one of these deviations. */
    ct_row doubted;
    ct_deviations doubted_by;

    /* Calls on it have overlapped or failed, so they go to the checker, which starts from row. */
    bool deferred;
    int64_t deferred_at;   /* the sequence number at which that overlap began */
    cache_time live_until; /* meanwhile, the longest that it may take a place */
} ct_entry;

static inline ct_row ct_row_under(const ct_entry *entry, ct_deviations granted)
{
    return granted & entry->doubted_by ? entry->doubted : entry->row;
}

/* All zeros is an empty table. */
typedef struct ct_rows {
    ct_keys keys;
    ct_entry *entries; /* by the key's number */
} ct_rows;

/* Finds or makes the key's entry, which stays where it is until another is made. */
ct_entry *ct_rows_at(ct_rows *rows, const cache_key *key);
void ct_rows_free(ct_rows *rows);

#endif
