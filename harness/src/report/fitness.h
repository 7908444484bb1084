/* What a store can serve as, going by its claims and the promises that it kept. */
#ifndef CT_REPORT_FITNESS_H
#define CT_REPORT_FITNESS_H

#include "report/report.h"

enum {
    USE_COUNT = 4
};

typedef struct fitness {
    const char *id;                              /* "locks-across-instances" */
    const char *use;                             /* "locks across instances" */
    const char *answer;                          /* "yes", "no" or "unknown" */
    char reason[200];                            /* empty for a yes */
    char unchecked[CT_TECHNIQUE_COUNT + 4][200]; /* what it depends on, and the run did not try */
    size_t unchecked_count;
} fitness;

fitness report_fitness(const report *r, size_t use);

/* Adds a use, by its id, to a set as in a report's required; or says what is wrong with it. */
bool read_use(const char *option, char *id, unsigned *set);

/* Whether the store's claims, or the cases so far, rule out a use that is required. */
bool report_is_unfit(const report *r);

/* Whether such a use rests on a technique that this machine forbade, or a case given up. */
bool report_lacks_proof(const report *r);

#endif
