/* The points of a call that are worth stopping it at. */
#ifndef CT_SURVEY_H
#define CT_SURVEY_H

#include "race/schedule.h"

enum {
    CT_SURVEY_LIMIT = 192
};

typedef struct ct_survey {
    bool taken;
    ct_plan plan;    /* for any of them, but for its stop */
    uint32_t length; /* how many points there were, before any was left out */
    size_t count;
    ct_point points[CT_SURVEY_LIMIT];
} ct_survey;

/* Whether the seat's calls can be watched in the mode at all. The report is told of what cannot. */
bool ct_can_watch(ct_case *t, unsigned seat, ct_watch_mode mode);

/* Carries out the order, with nothing overlapping it, and notes the points of its first call. */
void ct_take_survey(ct_case *t, ct_survey *survey, ct_order order, ct_watch_mode mode);

ct_plan ct_stop_at(const ct_survey *survey, size_t point);

/*
 * For going through the points from last to first: how many are left to try after this one. If the
 * call was in a rival's way here, it has been ever since it took the lock.
 */
size_t ct_points_left(const ct_survey *survey, size_t point, ct_jam jam);

#endif
