/* The races in which each extra is likeliest to go wrong. */
#ifndef CT_PAIRINGS_H
#define CT_PAIRINGS_H

#include "search/sketch.h"

enum {
    CT_PAIRING_LIMIT = 12,
    CT_ENDLESS_ROWS = CT_METHOD_COUNT /* a topic, as each extra method is */
};

/* The method's plainest move that has work to do on a live row. */
static inline ct_move ct_move_of(ct_operation method)
{
    bool has_owner = method == CT_DELETE_IF || method == CT_EXTEND;
    return (ct_move){method, has_owner ? CT_OLD_VALUE : 0};
}

/* Lists those that fit the store, the most telling first, and returns how many there are. */
size_t ct_list_pairings(const ct_case *t, int topic, ct_sketch sketches[static CT_PAIRING_LIMIT]);

#endif
