/* The jobs that a session runs for itself, before and after the cases. */
#ifndef CT_WORKER_CHORES_H
#define CT_WORKER_CHORES_H

#include "run/case.h"

typedef struct space_name {
    char text[CT_SPACE_NAME_LIMIT + 1];
} space_name;

/* Opens the store, and leaves its store_facts in the payload and its traits in the settings. */
extern const ct_case_def chore_meet_store;

/* Passes if moving the clock through libfaketime expires the store's rows at once. */
extern const ct_case_def chore_try_fake_clock;

/* Drops the spaces in the payload, which end with an empty name. */
extern const ct_case_def chore_drop_spaces;

/* The path of libfaketime; empty if there is none that can be used. */
const char *find_faketime(void);

#endif
