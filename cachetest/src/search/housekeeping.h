/*
 * Finds the calls that do rare work, such as to grow a table, sweep it or compact a log. It wears
 * the store, and keeps each set-up after which a call takes a path that none took before.
 */
#ifndef CT_HOUSEKEEPING_H
#define CT_HOUSEKEEPING_H

#include "search/sketch.h"

enum {
    CT_TRIGGER_LIMIT = 5
};

/*
 * Fills in sketches whose one move is such a call, by that client, the most unusual first. Returns
 * how many. A path is made of system calls; or, in a store that makes none, of code or of locks.
 */
size_t ct_find_compaction_triggers(ct_case *t, ct_arrangement arrangement,
                                   ct_sketch found[static CT_TRIGGER_LIMIT]);

/*
 * A sketch of the one move, an open, a close or a prune, after the least wear that was seen to
 * change its system calls, or else after none. Those must be in view, and a store that is to be
 * closed must be durable.
 */
ct_sketch ct_find_housekeeping(ct_case *t, ct_arrangement arrangement, ct_move move);

/* So many points; or fewer, if the sketch's wear takes long to repeat for each. */
size_t ct_points_after_wear(const ct_case *t, const ct_sketch *sketch, size_t usual);

#endif
