/* The orders that a search is following, less those that can do no better than another. */
#ifndef CT_STATES_H
#define CT_STATES_H

#include "checker/accesses.h"

enum {
    CT_STATE_BUCKETS = 64
};

/*
 * All that matters about an order so far: the row, and two bits for each call in progress. One
 * says that its answer is explained, and one that it can still take effect. State A
 * subsumes B if their rows are equal and A's bits include B's.
 */
typedef struct ct_state {
    ct_row row;
    const ct_access *needed; /* the row's write, if that is awaited */
    uint32_t cost;           /* awaited writes that were lost too soon; it only ranks the states */
    uint32_t next;           /* in its bucket, counting from 1 */
    bool subsumed;
    bool idle; /* the write that led here explained nothing that any other write would not */
    uint64_t bits[];
} ct_state;

/* Zero it, and set words. */
typedef struct ct_states {
    size_t words; /* in each state's bits */
    char *memory;
    size_t count;
    size_t capacity;
    uint32_t buckets[CT_STATE_BUCKETS];
} ct_states;

static inline size_t ct_state_size(const ct_states *states)
{
    return sizeof(ct_state) + states->words * sizeof(uint64_t);
}

/* The pointer lasts until the next ct_states_add. */
static inline ct_state *ct_state_at(const ct_states *states, size_t index)
{
    return (ct_state *)(states->memory + index * ct_state_size(states));
}

static inline bool ct_rows_equal(const ct_row *a, const ct_row *b)
{
    return a->value == b->value && a->expires == b->expires && a->dead_by == b->dead_by;
}

void ct_states_clear(ct_states *states);

/* Adds a copy unless a state there subsumes it, and marks those that it subsumes. */
void ct_states_add(ct_states *states, const ct_state *state, int64_t *budget);

uint32_t ct_states_lowest_cost(const ct_states *states);

/* Copies the most promising, for reading and changing in place. Returns whether all fitted. */
bool ct_states_take_best(ct_states *best, const ct_states *states, size_t limit);

#endif
