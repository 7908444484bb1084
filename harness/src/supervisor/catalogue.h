/* Every job that a worker can be given. */
#ifndef CT_WORKER_CATALOGUE_H
#define CT_WORKER_CATALOGUE_H

#include "execute/case.h"

/* The cases of a run, in order; NULL past the last. */
const ct_case_def *catalogue_case(size_t index);

/* A case, or a job that is no part of a run; or NULL. */
const ct_case_def *catalogue_find(const char *id);

#endif
