/* Every promise and every case of the kit. */
#ifndef CT_SUITE_H
#define CT_SUITE_H

#include "run/case.h"

typedef struct ct_promise {
    const char *id;
    const char *text;
} ct_promise;

/* In the contract's order, and ended by a NULL id. */
extern const ct_promise ct_promises[];

/* The promise that a case's id begins with, or that has exactly this id; or NULL. */
const ct_promise *ct_promise_of(const char *id);

/* The cases, cheapest kinds first; NULL past the last. */
const ct_case_def *ct_suite_case(size_t index);

const char *ct_technique_name(ct_technique technique);

#endif
