/* Kills a process within a call, and judges what it leaves behind. */
#ifndef CT_AMBUSH_H
#define CT_AMBUSH_H

#include "cases/races.h"
#include "crew/crew.h"

enum {
    CT_VICTIM = CT_AT_HOME,
    CT_SURVIVOR_TIMEOUT_MS = 3000
};

typedef struct ct_ambush {
    ct_scenario scenario; /* of one move */
    bool survivor;        /* a handle stays open; or else the space is opened again afterwards */
    bool twice;           /* the move is killed as planned below, and then so is the next open */
    ct_plan earlier;
} ct_ambush;

/* Writes the starting rows. The victim makes the next call. */
ct_bout ct_ambush_set_up(ct_case *t, const ct_ambush *ambush);

/* Kills the process that makes the calls. The first handle goes on, and may not wait for long. */
void ct_kill_the_caller(ct_case *t);

void ct_judge_what_is_left(ct_case *t, const ct_ambush *ambush, const ct_bout *bout);

/* The points of the call that is to be killed. There are none if the mode cannot be used. */
const ct_survey *ct_ambush_points(ct_case *t, const ct_ambush *ambush, ct_watch_mode mode);

/* Whether dying at the point can differ from dying at the next. */
bool ct_leaves_a_mark(const ct_point *point);

/* The budget is as for ct_within. The first kill is made whatever the time. */
void ct_kill_at_each(ct_case *t, const ct_ambush *ambush, const ct_survey *survey,
                     int64_t budget_ms);

#endif
