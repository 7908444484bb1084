/*
 * A small lock-free base. A call copies the current snapshot of all rows, works on the copy, and
 * if it changed anything, swaps the copy in. If another call got there first it starts again.
 */
#ifndef ZOO_SNAPSHOTS_H
#define ZOO_SNAPSHOTS_H

#include "bases/memory.h"

extern const specimen lock_free_store;

/* A snapshot's place in the pool, and above it a count of swaps, since places are used again. */
typedef uint64_t root;
#define ONE_SWAP ((root)1 << 8)

_Atomic root *root_of(void *store);

/* Makes this thread's copy. It is whole only if the root has not moved since. */
void copy_snapshot(void *store, root from);
root copy_whole_snapshot(void *store);
bool copy_was_changed(void);

/* Puts the copy in the pool, and returns its place. */
root stage_copy(void *store);
void recycle(void *store, root unused);

/* Swaps the copy in unless the root has moved, adding step to the count of swaps. */
bool swap_in(void *store, root seen, root step);

AROUND(retry_until_swapped);

#endif
