/* For cases that are run in each arrangement of a race. */
#ifndef CT_RACES_H
#define CT_RACES_H

#include "cases/cases.h"
#include "race/contest.h"

/* A case's variant holds its arrangement, and above that whatever the case likes. */
#define ARRANGED(id, run, claim, often, arrangement, detail, needs)                   \
    {                                                                                 \
        id, run, claim, often, (arrangement) | (detail) << 2, (needs) | CT_REAL_CLOCK \
    }

#define EACH_WAY(name, run, claim, often, detail, needs)                                           \
    ARRANGED("atomic/" name, run, claim, often, CT_ON_ONE_HANDLE, detail, needs),                  \
        ARRANGED("shared/handles-" name, run, claim, often ", or the lock covers only one handle", \
                 CT_ON_OWN_HANDLES, detail, needs),                                                \
        ARRANGED("shared/processes-" name, run, claim,                                             \
                 often ", or the lock covers only one process", CT_IN_PROCESSES, detail, needs)

static inline ct_arrangement arrangement_of(const ct_case *t)
{
    return (ct_arrangement)(t->def->variant & 3);
}

static inline int detail_of(const ct_case *t)
{
    return t->def->variant >> 2;
}

static inline size_t pick(ct_case *t, size_t count)
{
    return (size_t)ct_random_below(&t->random, count);
}

/* Every kind of call that one scenario can make, the likeliest to do harm first. */
extern const ct_move ct_moves[];
enum {
    CT_PLAIN_MOVES = 6, /* one for each method */
    CT_MOVE_COUNT = 10
};

/* Moves whose first call, the one that is paused, failed or killed, is an open or a close. */
#define OPENING ((ct_move){CT_GET, .opens = true})
#define CLOSING ((ct_move){.closes = true, .idle = true})

/* Whether the move could differ from a plain one, given the rest of the scenario. */
bool ct_move_is_telling(const ct_scenario *scenario, size_t move);

/* Random moves from a random start. */
ct_scenario ct_random_scenario(ct_case *t, size_t count);

#endif
