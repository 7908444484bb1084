/*
 * A driver that passes each call on, after taking a read lock that holds up nobody. The kit can
 * pause or kill a client at any lock, so this gives it a point in every gap between the library's
 * store calls.
 */
#ifndef GAPS_H
#define GAPS_H

#include <cachetest/store.h>

/* Its handle is a pointer to one of these. It has no open or close. */
typedef struct beneath {
    const cache_driver *driver;
    void *store;
} beneath;

extern const cache_driver gaps_driver;

#endif
