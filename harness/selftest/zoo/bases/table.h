/* A chained hash table of rows. It takes no lock, and all zeros is an empty one. */
#ifndef ZOO_TABLE_H
#define ZOO_TABLE_H

#include "zoo.h"

typedef struct row {
    struct row *next;
    cache_key key;
    cache_time expires;
    int64_t mark; /* for a specimen's own use; 0 in a new row */
    cache_value value;
    uint8_t bytes[];
} row;

typedef struct table {
    row **buckets;
    size_t width; /* a power of two */
    size_t count;
} table;

uint64_t hash_bytes(const void *data, size_t size);

/* Leaves only so many bits of the key's hash in its place. */
void reduce_to_fingerprint(cache_key *key, unsigned bits);
bool same_key(const cache_key *a, const cache_key *b);

/* The link that points to the key's row, or the NULL that ends its chain. */
row **table_link(table *rows, const cache_key *key);
row *table_find(const table *rows, const cache_key *key);
row *table_put(table *rows, const cache_key *key, cache_value value, cache_time expires);
void table_unlink(table *rows, row **link);
void table_remove(table *rows, const cache_key *key);
void table_sweep(table *rows, cache_time now);
void table_clear(table *rows);

/* Whether the next new row makes the table grow. */
bool table_is_crowded(const table *rows);

/* Walks the rows: NULL gives the first, and follows the last. */
row *table_next(const table *rows, const row *previous);

/* Removes each row in turn if the condition, which may use `each`, holds. */
#define REMOVE_WHERE(rows, condition)                                          \
    do {                                                                       \
        for (row *each = table_next(rows, NULL), *after; each; each = after) { \
            after = table_next(rows, each);                                    \
            if (condition)                                                     \
                table_remove(rows, &each->key);                                \
        }                                                                      \
    } while (0)

#endif
