/* For cases that are run in each arrangement of a race. */
#ifndef CT_RACES_H
#define CT_RACES_H

#include "execute/calls.h"
#include "search/sketch.h"
#include "search/sweep.h"
#include "suite/cases.h"

/* A case's variant holds its arrangement, and above that whatever the case likes. */
#define ARRANGED(id, run, claim, hint, arrangement, detail, needs)                              \
    {                                                                                           \
        id, run, claim, hint, (arrangement) | (detail) << 2, (needs) | CT_REAL_CLOCK | CT_PLANS \
    }

#define EACH_WAY(name, run, claim, hint, detail, needs)                                           \
    ARRANGED("atomic/" name, run, claim, hint, CT_ON_ONE_HANDLE, detail, needs),                  \
        ARRANGED("shared/processes-" name, run, claim,                                            \
                 hint ", or the lock covers only one process", CT_IN_PROCESSES, detail, needs),   \
        ARRANGED("shared/handles-" name, run, claim, hint ", or the lock covers only one handle", \
                 CT_ON_OWN_HANDLES, detail, needs)

static inline ct_arrangement arrangement_of(const ct_case *t)
{
    return (ct_arrangement)(t->def->variant & 3);
}

static inline int detail_of(const ct_case *t)
{
    return t->def->variant >> 2;
}

/* Every kind of call that one sketch can make, the likeliest to do harm first. */
extern const ct_move ct_moves[];
enum {
    CT_PLAIN_MOVES = 6, /* one for each method */
    CT_MOVE_COUNT = 10
};

/* Moves whose first call, the one that is paused, failed or killed, is an open or a close. */
#define OPENING ((ct_move){CT_GET, .opens = true})
#define CLOSING ((ct_move){CT_CLOSE})

/* Whether each move could differ from a plain one, given the rest of the sketch. */
bool ct_moves_are_telling(const ct_sketch *sketch);

/* Random moves from a random start. */
ct_sketch ct_random_sketch(ct_case *t, size_t count);

/* Skips the case unless the store allows its arrangement, and its calls can be paused there. */
void ct_need_pauses(ct_case *t);

/* Drafts the sketch in the case's arrangement, with its first move paused. */
ct_program *ct_draft_race(ct_case *t, ct_sketch sketch);

/* Has the other moves overtake the first at up to so many points. Returns how many there were. */
size_t ct_race(ct_case *t, const ct_sketch *sketch, ct_watch watch, size_t most);

/* How many points of that kind one program can afford. */
size_t ct_points_to_try(const ct_case *t, ct_watch watch);

/* Another seed should try another part of a list that is too long to finish. */
void ct_shuffle(ct_case *t, ct_sketch *sketches, size_t count);

#endif
