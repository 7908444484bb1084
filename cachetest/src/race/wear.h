/* Finds the writes after which an open or a close has housekeeping to do, such as a compaction. */
#ifndef CT_WEAR_H
#define CT_WEAR_H

#include "race/scenario.h"

/* A scenario of the one move, on a durable store. The seat's system calls must be in view. */
ct_scenario ct_find_wear(ct_case *t, unsigned seat, ct_move move);

#endif
