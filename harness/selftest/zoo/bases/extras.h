/* The lawful extend, touch, increment and clear, composed of the specimen's steps. */
#ifndef ZOO_EXTRAS_H
#define ZOO_EXTRAS_H

#include "bases/plain.h"

EXTEND(plain_extend);
TOUCH(plain_touch);
INCREMENT(plain_increment);
CLEAR(plain_clear);

/* A counter is a row whose value is its total. */
static inline cache_value value_of(const int64_t *total)
{
    return (cache_value){(const uint8_t *)total, sizeof *total};
}

static inline int64_t total_of(cache_value value)
{
    int64_t total = 0;
    memcpy(&total, value.data, value.size < sizeof total ? value.size : sizeof total);
    return total;
}

#endif
