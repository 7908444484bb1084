/* Every state that some order of one key's calls could have reached, as they start and return. */
#ifndef CT_ORDERS_H
#define CT_ORDERS_H

#include "checker/states.h"

typedef struct ct_orders {
    /* For the caller to set between calls. */
    size_t width; /* how many states to keep */
    int64_t budget;
    cache_time lapsed; /* rows that expire by then have lapsed for every call yet to return */

    ct_states current; /* empty once no order is left */
    size_t losses;     /* how often states were dropped for want of room */

    const ct_access **slots; /* the calls in progress, or NULL */
    size_t slot_count;
    size_t words;    /* for a bit per slot */
    uint64_t *blind; /* the slots of sets and deletes */

    /* While a call returns. */
    size_t returning;
    uint32_t lowest_cost;
    ct_states detours; /* on the way to it */
    ct_states arrived;
    ct_state *from;
    ct_state *to;
} ct_orders;

/* No more than slot_count calls may be in progress at once. */
void ct_orders_open(ct_orders *o, const ct_problem *problem, size_t slot_count, size_t width);
void ct_orders_close(ct_orders *o);

/* Both must have been opened alike. Leaves what the caller sets alone. */
void ct_orders_copy(ct_orders *to, const ct_orders *from);

/* Returns the call's slot. Accesses must lie in one array, in the order in which they end. */
size_t ct_orders_start(ct_orders *o, const ct_access *access);
void ct_orders_end(ct_orders *o, size_t slot);

#endif
