/* Plays scenarios as races, again and again, with the first move paused at each of its points. */
#ifndef CT_CONTEST_H
#define CT_CONTEST_H

#include "race/scenario.h"
#include "race/survey.h"

typedef struct ct_contest {
    ct_case *t;
    ct_arrangement arrangement;
    bool can_watch[CT_SHAKE]; /* by mode */
    struct ct_known_survey *surveys;
    uint64_t trials;
    bool has_overtaken;
    bool has_raced; /* its first sweep is over */
    bool has_jammed;
    bool makes_syscalls; /* as far as the surveys have shown */
} ct_contest;

/* Skips the case if no call can be paused in this arrangement. */
ct_contest ct_contest_open(ct_case *t, ct_arrangement arrangement);

/* The points of one of the scenario's moves. There are none if the mode cannot be used. */
const ct_survey *ct_points_of(ct_contest *contest, const ct_scenario *scenario, size_t move,
                              ct_watch_mode mode);

/* Sets the scenario up, and fills in an order for each move. */
ct_bout ct_line_up(ct_contest *contest, const ct_scenario *scenario, int32_t timeout_ms,
                   ct_order orders[static CT_RIVAL_LIMIT]);

/* Plays the scenario once by the script, with a plan for each move, and judges it. */
ct_jam ct_trial(ct_contest *contest, const ct_scenario *scenario,
                const ct_plan plans[static CT_RIVAL_LIMIT], const char *script);

/* Has the other moves, one after another, overtake the first where the plan pauses it. */
ct_jam ct_overtake(ct_contest *contest, const ct_scenario *scenario, ct_plan plan);

/*
 * Does so at each point where they can.
 * The budget is as for ct_within. A contest's first sweep of locks and system calls is made
 * whatever the time.
 */
void ct_sweep(ct_contest *contest, const ct_scenario *scenario, ct_watch_mode mode,
              int64_t budget_ms);

#endif
