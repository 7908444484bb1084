/*
 * A sketch is the heart of a program: what the space holds, and the few calls that then overlap
 * or are interrupted. Drafting spells out the set-up, and adds the reads that would show any harm.
 */
#ifndef CT_SKETCH_H
#define CT_SKETCH_H

#include "execute/clock.h"
#include "search/wear.h"

enum {
    CT_LARGE_SIZE = 70000,
    CT_NEIGHBOUR_KEY = 26
};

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

typedef struct ct_setup {
    ct_start start; /* of each key that a move is on */
    ct_sizing sizing;
    bool new_space;
    bool alone;        /* the first move's client writes it all, and no other handle stands by */
    uint32_t rows;     /* so many live rows are written first, */
    uint32_t spares;   /* and so many on the other keys, which expire, in place of start */
    uint32_t expiring; /* and so many on keys of their own, which expire too */
    uint32_t reads;    /* of the key, once it is written */
    bool audited;      /* in the end a prune has to find every row, as a look back shows */
    bool cleared;      /* before anything is written */
    bool reopened;     /* by that client if it is alone, or else by the last move's */
    ct_wear wear;      /* in place of the rows that the others call for */
} ct_setup;

typedef enum ct_target {
    CT_THE_KEY,
    CT_OTHER_KEY,
    CT_MANY_KEYS, /* some of which collide */
    CT_OTHER_SPACE,
    CT_EVERY_ROW,         /* of the set-up's rows */
    CT_WITNESSES_TO_WEAR, /* but for the first, which it rewrites */
    CT_NEXT_TO_WEAR,      /* it is the call at which the wear stops */
    CT_NEIGHBOUR,         /* a live row that only damage would change */
    CT_NEW_KEY            /* for a sequel; or the neighbour, in a store with no room for both */
} ct_target;

#define CT_OLD_VALUE 'o'

/* What one client does. */
typedef struct ct_move {
    ct_operation op;
    char value; /* 0 for one of its own; CT_OLD_VALUE; or 'a', 'b'... for that move's */
    ct_target target;
    uint8_t again;
    uint16_t crowd; /* it is made on so many new keys, in place of its target */
    bool hasty;
    uint16_t sleepless_ms;
    bool past;        /* its expiry has passed */
    bool endless;     /* its expiry is CACHE_NEVER */
    bool late;        /* it is made when the old row expires, so it needs an injected clock */
    bool opens;       /* its handle, first */
    bool closes;      /* its handle, afterwards */
    ct_action action; /* on its first call, at a point that a sweep will choose */
} ct_move;

/* Who makes the moves. */
typedef enum ct_arrangement {
    CT_ON_ONE_HANDLE,
    CT_ON_OWN_HANDLES,
    CT_IN_PROCESSES,
    CT_MIXED /* two handles in this process, and then another process */
} ct_arrangement;

typedef struct ct_sketch {
    ct_setup setup;
    size_t count;
    ct_move moves[CT_SCHEDULED_CLIENTS];
    const char *schedule; /* or NULL, for the others to overtake the first */
    size_t sequel_count;
    ct_move sequel[4]; /* made one by one afterwards, by the first move's client */
    bool brief;        /* with a store's own clock: expiries near enough to wait for */
} ct_sketch;

/* Whether the store has the methods and the room. */
bool ct_sketch_fits(const ct_case *t, const ct_sketch *sketch);

/* Whether it has an increment. Its keys are then counters', which it sets and gets by counting. */
bool ct_sketch_counts(const ct_sketch *sketch);

/* As ct_step_become, for a counter's key. A set adds its value's letter, and a get adds 0. */
void ct_step_become_counting(ct_step *step, ct_operation op);

/* Whether the store's clock is fine enough for a sketch to be brief. */
static inline bool ct_can_be_brief(const ct_case *t)
{
    return !ct_claims(t, CACHE_OWN_CLOCK) || ct_clearance(t) + ct_may_die_early(t) < 100;
}

/* The case's one working program, emptied. */
ct_program *ct_blank_program(ct_case *t);

/* Fills that program in. */
ct_program *ct_draft(ct_case *t, const ct_sketch *sketch, ct_arrangement arrangement);

/* A step by the arrangement's nth client, from 0. */
ct_step ct_step_by(ct_arrangement arrangement, size_t nth);

/* A sketch's nth key, from 0. */
cache_key ct_sketch_key(size_t nth);

/* The life of a row that is to expire at once. It has passed, if the clock is too slow to wait. */
int64_t ct_short_life(const ct_case *t);

/* How far the clock has to move on for such a row to be dead. */
int64_t ct_time_to_outlive(const ct_case *t, int64_t life);

/* The value of the move with this letter. */
ct_value ct_sketch_value(const ct_case *t, ct_sizing sizing, char letter);

#endif
