/* How many bytes a table holds, by when they expire. The table frees rows without saying which. */
#ifndef CACHE_LEDGER_H
#define CACHE_LEDGER_H

#include <cachetest/store.h>

#include <stdbool.h>

/* All zeros is empty. It has no lock of its own. */
typedef struct cache_ledger {
    void *charges; /* a tsearch tree */
    size_t total;
} cache_ledger;

/* False if out of memory. */
bool cache_ledger_charge(cache_ledger *ledger, cache_time expires, size_t size);

/* For a row that leaves before it expires. */
void cache_ledger_refund(cache_ledger *ledger, cache_time expires, size_t size);

/* Writes off what has expired by now, and says whether anything had. */
bool cache_ledger_settle(cache_ledger *ledger, cache_time now);

#endif
