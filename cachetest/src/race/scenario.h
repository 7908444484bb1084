/*
 * A scenario is a few calls and the rows that they start from. A bout is one playing of it, on
 * keys of its own: set up, then raced, killed or failed, then read back and judged.
 */
#ifndef CT_SCENARIO_H
#define CT_SCENARIO_H

#include "race/schedule.h"

typedef enum ct_start {
    CT_ABSENT,
    CT_EXPIRED,
    CT_LIVE,
    CT_START_COUNT
} ct_start;

typedef enum ct_sizing {
    CT_SMALL,
    CT_UNEVEN, /* each value has another size */
    CT_LARGE
} ct_sizing;

enum {
    CT_BOUT_KEYS = 26
};

#define CT_OLD_VALUE 'o'

typedef struct ct_move {
    ct_method method;
    char value; /* 0 for one of its own; CT_OLD_VALUE; or 'a', 'b'... for that move's */
    bool other_key;
    uint8_t repeats; /* so many more times */
    bool past;       /* a set whose expiry has passed */
    bool opens;      /* its handle, first */
    bool closes;     /* its handle, afterwards */
    bool idle;       /* and does not call the method */
} ct_move;

typedef struct ct_scenario {
    ct_start start;
    ct_sizing sizing;
    size_t count;
    ct_move moves[CT_RIVAL_LIMIT];

    bool new_space;
    uint16_t rows;     /* in a new space: so many other rows are written first, */
    uint16_t rewrites; /* or the old row so many more times */
    bool flood;        /* a move on the other key is made on many, so that some collide */
    bool neighbour;    /* the other key has a live row, even if no move uses it */
    bool reopened;     /* since that row was written */
    bool two_spaces;   /* the other key is in a space of its own */
    bool brimful;      /* the first key has no row, and expired ones fill the last place or two */
    bool same_keys;    /* in every bout, so that nothing has cause to grow */
    bool by_another;   /* for a fault: the rows are written, and later read, by another handle */
    bool brief;        /* with a store's own clock: expiries near enough to wait for */
} ct_scenario;

typedef struct ct_bout {
    const ct_scenario *scenario;
    cache_key keys[CT_BOUT_KEYS];
    size_t key_count;
    cache_time began;
    uint32_t first; /* where the calls that are not yet judged begin */
} ct_bout;

static inline bool ct_is_first_open(const ct_scenario *scenario)
{
    return scenario->moves[0].opens && scenario->start == CT_ABSENT;
}

/* Whether the store has the methods and the room. */
bool ct_scenario_fits(const ct_case *t, const ct_scenario *scenario);

/* The value of the move with this letter. */
ct_value ct_scenario_value(const ct_case *t, ct_sizing sizing, char letter);

/* Writes the starting rows, through the seat's own handle. */
ct_bout ct_bout_set_up(ct_case *t, const ct_scenario *scenario, unsigned seat);

/* Writes down the calls of the move at the index, for the current seat and handle. */
ct_order ct_bout_plan(ct_case *t, const ct_bout *bout, size_t index);

/* After a prune, reads the keys as at the moment before they expired. They must be gone. */
void ct_bout_look_back(ct_case *t, const ct_bout *bout);

/* Reads each key through the current handle, now. */
void ct_bout_glance(ct_case *t, const ct_bout *bout);

/* The same, and then at each expiry in turn, to expose a value with another's expiry. */
void ct_bout_read_back(ct_case *t, const ct_bout *bout);

/* Judges the bout's history, and clears its keys away. */
void ct_bout_judge(ct_case *t, const ct_bout *bout);

#endif
