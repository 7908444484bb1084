/* A shared, durable, bounded base: slots in a mapped file, under a robust mutex. */
#ifndef ZOO_MAPPED_H
#define ZOO_MAPPED_H

#include "bases/files.h"

extern const specimen mapped_store;

enum {
    SLOT_COUNT = 128,
    SLOT_BYTES = 1024
};

typedef struct version {
    cache_key key;
    cache_time expires;
    size_t size;
    uint8_t bytes[SLOT_BYTES];
} version;

/* A write fills the version not in use and then turns to it, so a kill leaves one of them whole. */
typedef struct slot {
    atomic_int current; /* 1 or 2, or 0 while the slot is free */
    version versions[2];
} slot;

typedef struct region {
    atomic_bool ready;
    atomic_int busy; /* for specimens that bring their own lock */
    pthread_mutex_t mutex;
    _Atomic cache_time horizon;
    atomic_size_t used; /* no slot past these has held a row */
    slot slots[SLOT_COUNT];
} region;

region *region_of(void *store);

START(map_region);

/* Formats the region only if it is new. A lawful store does this under the lock file. */
cache_result map_and_format(ON_STORE, int robustness);
void format_region(region *shared, int robustness);
void make_the_mutex(region *shared, int robustness);
void unlock_the_region(void *store);

slot *find_slot(void *store, const cache_key *key);
void fill_version(version *target, const cache_key *key, cache_value value, cache_time expires);
SET(mapped_save);

#endif
