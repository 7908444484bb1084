/* The suite inside somebody else's process: its shared state, its scratch folder and what it
 * prints. */
#ifndef CT_GUEST_H
#define CT_GUEST_H

#include "suite/suite.h"

#include <cachetest/cmocka.h>

typedef struct ct_guest {
    cachetest_options options;
    ct_host host;
    bool in_case; /* still set after a case if cmocka jumped out of it */
    ct_technique_use techniques[CT_TECHNIQUE_COUNT];
    ct_deviations seen;                        /* in the latest case, */
    ct_failure deviations[CT_DEVIATION_COUNT]; /* each in this way */
    ct_deviations shown;                       /* of those that are allowed, in any case */
    char refusal[PATH_MAX + 256];
} ct_guest;

/* Returns NULL, or why nothing can be judged. Either way, ct_guest_close follows. */
const char *ct_guest_open(ct_guest *guest, const cache_driver *driver,
                          const cachetest_options *options);

bool ct_guest_selects(const ct_guest *guest, const ct_case_def *def);

/* Runs the case, and says why if it failed or was skipped. */
ct_status ct_guest_run(ct_guest *guest, const ct_case_def *def, void *context);

/* The calls of the case that has just failed, their usual cause, and how to run it again. */
void ct_guest_print_calls(FILE *out, const ct_guest *guest, const ct_case_def *def);

/* Says how far a case had come when cmocka jumped out of it. */
void ct_guest_explain_escape(ct_guest *guest, const ct_case_def *def);

/* Says which techniques could not be used, and removes the scratch folder. */
void ct_guest_close(ct_guest *guest);

#endif
