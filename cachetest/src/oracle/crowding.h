/* Whether a write may find a bounded store at its capacity. */
#ifndef CT_CROWDING_H
#define CT_CROWDING_H

#include "oracle/oracle.h"

typedef struct ct_crowding {
    bool by_live_rows;
    bool by_late_rows; /* if those that live a second late count too */
    bool by_any_rows;  /* if all that have expired do */
} ct_crowding;

/* own is the entry of the write's key, and now the earliest that the store may be going by. */
ct_crowding ct_crowding_of(const ct_space *space, const cache_traits *traits, const ct_step *write,
                           const ct_entry *own, cache_time now);

#endif
