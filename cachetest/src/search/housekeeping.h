/* Finds the set-ups after which a call does more than usual: grows a table, or compacts a log. */
#ifndef CT_HOUSEKEEPING_H
#define CT_HOUSEKEEPING_H

#include "search/sketch.h"

enum {
    CT_TRIGGER_LIMIT =
        3 /* one among writes to new keys, one among writes to the same, and a prune */
};

/* Fills in sketches whose one move is such a write, by that client. Returns how many. */
size_t ct_find_compaction_triggers(ct_case *t, ct_arrangement arrangement, ct_watch watch,
                                   ct_sketch found[static CT_TRIGGER_LIMIT]);

/*
 * A sketch of the one move, an open, a close or a prune, with no rewrites if all that it does to
 * files is read, write and lock. The client's system calls must be in view, and a store that is to
 * be closed must be durable.
 */
ct_sketch ct_find_housekeeping(ct_case *t, ct_arrangement arrangement, ct_move move);

#endif
