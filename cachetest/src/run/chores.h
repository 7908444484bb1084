/* The jobs that a session runs for itself, before and after the cases. */
#ifndef CT_CHORES_H
#define CT_CHORES_H

#include "run/case.h"

typedef struct store_facts {
    char name[256];
    bool has[CT_NOTE]; /* by action */
    bool opens;
    cache_traits traits;
} store_facts;

typedef struct space_name {
    char text[CT_SPACE_NAME_LIMIT + 1];
} space_name;

/* Opens the store, and leaves its store_facts in the payload and its traits in the settings. */
extern const ct_case_def ct_chore_meet_store;

/* Passes if moving the clock through libfaketime expires the store's rows at once. */
extern const ct_case_def ct_chore_try_fake_clock;

/* Drops the spaces in the payload, which end with an empty name. */
extern const ct_case_def ct_chore_drop_spaces;

#endif
