/*
 * Runs a saved program. An injection in it stands for that action at any point of its call: the
 * saved point is tried first, and then others. So a file outlives edits to the store.
 */
#ifndef CT_REPRODUCE_H
#define CT_REPRODUCE_H

#include "execute/case.h"

/* A job's payload. After a failure, its program has the points that were tried last. */
typedef struct ct_reproduction {
    bool thorough;      /* try every point, and not only a few of the saved one's name */
    bool is_last;       /* the process ends with it, which is when a leak checker speaks */
    bool locates;       /* as in ct_shared */
    ct_program program; /* its first step is a drop, so that each execution has a new space */
} ct_reproduction;

/* The second is for a program with overlaps or injections, which libfaketime would get into. */
extern const ct_case_def ct_reproduce_job;
extern const ct_case_def ct_reproduce_concurrent_job;

#endif
