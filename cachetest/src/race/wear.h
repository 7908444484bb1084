/* Finds the writes after which an open, a close or a prune has housekeeping to do. */
#ifndef CT_WEAR_H
#define CT_WEAR_H

#include "race/scenario.h"

/*
 * A scenario of the one move, with no rewrites if all that it does to files is read, write and
 * lock. The seat's system calls must be in view, and a store that is to be closed must be durable.
 */
ct_scenario ct_find_wear(ct_case *t, unsigned seat, ct_move move);

#endif
