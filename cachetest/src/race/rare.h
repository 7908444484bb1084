/* Finds a write that does more than the usual, as when a table grows or a log is compacted. */
#ifndef CT_RARE_H
#define CT_RARE_H

#include "race/scenario.h"

enum {
    CT_RARE_LIMIT = 3 /* one among writes to new keys, one among writes to the same, and a prune */
};

/* Fills in scenarios whose one move is such a write, as the seat sees it. Returns how many. */
size_t ct_find_rare_writes(ct_case *t, unsigned seat, ct_watch_mode mode,
                           ct_scenario found[static CT_RARE_LIMIT]);

#endif
