/* The jobs that a session runs for itself, before and after the cases. */
#ifndef CT_SETUP_H
#define CT_SETUP_H

#include "execute/case.h"

typedef struct store_facts {
    char name[256];
    bool has[CT_OPERATION_COUNT];
    bool opens;
    bool may_have_a_server;
    cache_traits traits;
} store_facts;

typedef struct space_name {
    char text[CT_SPACE_NAME_LIMIT + 1];
} space_name;

/* Opens the store, and leaves its store_facts in the payload and its traits in the settings. */
extern const ct_case_def ct_meet_store_job;

/* Passes if moving the clock through libfaketime expires the store's rows at once. */
extern const ct_case_def ct_try_fake_clock_job;

/* Drops the spaces in the payload, which end with an empty name. */
extern const ct_case_def ct_drop_spaces_job;

#endif
