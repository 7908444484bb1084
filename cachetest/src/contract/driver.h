/* What a store offers: its methods, and what follows from its claims. */
#ifndef CT_DRIVER_H
#define CT_DRIVER_H

#include "contract/operation.h"

bool ct_driver_has(const cache_driver *driver, ct_operation operation);

enum {
    CT_OWNER_LIMIT = 64 /* bytes, for a store of locks alone, which is given no empty one */
};

/* Whether it has add and delete_if, and none of get, set and delete. */
static inline bool ct_has_locks_alone(const cache_driver *driver)
{
    return !driver->get && !driver->set && !driver->delete_key && driver->add && driver->delete_if;
}

/* Returns NULL if the kit can use the driver, and otherwise why not, written into text. */
const char *ct_driver_flaw(const cache_driver *driver, char *text, size_t capacity);

/* The largest value that the store is sure to keep. */
static inline uint64_t ct_claimed_value_size(const cache_traits *traits)
{
    return traits->max_value_size ? traits->max_value_size : (uint64_t)CT_MIB;
}

/* How many small live rows the store is sure to hold; UINT64_MAX for no bound. */
static inline uint64_t ct_claimed_capacity(const cache_traits *traits)
{
    if (traits->capacity)
        return traits->capacity;
    return traits->flags & CACHE_EVICTS ? 100 : UINT64_MAX;
}

#endif
