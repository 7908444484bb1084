/*
 * Wear is a long set-up, which gives a store housekeeping to do. It begins with a few witnesses:
 * rows that are live, about to expire, long expired, to be deleted or absent. Any harm that the
 * housekeeping does should meet one of them.
 */
#ifndef CT_WEAR_H
#define CT_WEAR_H

#include "execute/case.h"

enum {
    CT_WITNESSES = 6,      /* a sketch's first keys. Its neighbour is one more */
    CT_WITNESS_WRITES = 6, /* the first steps, of one call each */
    CT_SCRIPT_LIMIT = 12,
    CT_WEAR_STEP_LIMIT = CT_WITNESS_WRITES + CT_WITNESSES * CT_SCRIPT_LIMIT
};

/*
 * A capital in the script is a run of calls:    A small letter is one event:
 *   F  sets of new keys                           t  time passes, and a get tells the store
 *   A  adds of new keys                           x  a witness is deleted, and one is cut short
 *   E  sets of new keys that will expire          o  a durable store is closed and opened
 *   R  sets of the first witness                  w  the witnesses are read
 *   G  gets, and D deletes, of the latest new keys
 */
typedef struct ct_wear {
    char script[CT_SCRIPT_LIMIT + 1]; /* empty for no wear */
    uint32_t length;                  /* of all the runs together */
    uint32_t size;                    /* of their values, if they are not small */
    uint32_t stop;                    /* if not 0: only so many calls are made */
} ct_wear;

/* The first few that are drawn each wear a store in one plain way, and the rest are mixed. */
enum {
    CT_WASTEFUL_WEARS = 3, /* they leave much that is dead */
    CT_PLAIN_WEARS = 6
};

/* Draws the nth. One of small values makes about so many calls, and one of large values fewer. */
ct_wear ct_draw_wear(ct_case *t, size_t nth, size_t calls);

/* Spells all of it out, as steps by one client with times from T. Returns how many. */
size_t ct_wear_steps(const ct_case *t, const ct_wear *wear, ct_step by,
                     ct_step steps[static CT_WEAR_STEP_LIMIT]);

#endif
