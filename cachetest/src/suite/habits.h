/*
 * Probes for habits that are lawful but worth a note. They are no cases: how one ends says nothing,
 * so none can change a verdict. Each stops as soon as the habit is ruled out.
 */
#ifndef CT_HABITS_H
#define CT_HABITS_H

#include "execute/case.h"

/* The probe to run once the case has passed, which shows that the store can bear it; or NULL. */
const ct_case_def *ct_probe_after(const ct_case_def *passed);

/* By its id, or NULL. */
const ct_case_def *ct_find_probe(const char *id);

#endif
