/* Plays a scenario of one move with one of its system calls failing. */
#ifndef CT_MISHAP_H
#define CT_MISHAP_H

#include "race/scenario.h"
#include "race/survey.h"

typedef struct ct_mishap {
    ct_scenario scenario;
    ct_plan plan; /* with the point and the fault */
    bool reopens; /* the rows are also read after a close and an open */
} ct_mishap;

/* The seat that makes every call. Skips the case if its system calls cannot be failed. */
unsigned ct_mishap_seat(ct_case *t);

/* The system calls of the scenario's move. It lasts until the case ends. */
const ct_survey *ct_mishap_points(ct_case *t, const ct_scenario *scenario);

/*
 * Fails the case unless the move is right or an error, the handle recovers, and some order explains
 * all that follows.
 */
void ct_suffer(ct_case *t, const ct_mishap *mishap);

#endif
