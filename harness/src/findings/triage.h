/* Sorts the failures of a run by their causes. */
#ifndef CT_FINDINGS_TRIAGE_H
#define CT_FINDINGS_TRIAGE_H

#include "findings/finding.h"

/* One case's failure. */
typedef struct casualty {
    const ct_case_def *def;
    finding *found; /* the caller's to free */
    int64_t took_us;

    ct_cause symptom;        /* its cause as it looked before any shrinking */
    bool is_reproduced;      /* so that its cause is that of a program which was shrunk */
    struct casualty *leader; /* of those with the same cause, the one with the smallest program */
} casualty;

typedef enum triage_effort {
    TRIAGE_NONE, /* failures are grouped as they were found */
    TRIAGE_HASTY,
    TRIAGE_BRIEF,
    TRIAGE_AMPLE /* for findings that are to be saved */
} triage_effort;

/*
 * Shrinks one failure of each symptom, and gives each its leader. Leaders are then tried again in
 * new processes.
 */
void triage(session *s, casualty *casualties, size_t count, triage_effort effort);

#endif
