#include "supervisor/catalogue.h"

#include "jobs/jobs.h"
#include "search/budget.h"
#include "search/reproduce.h"
#include "suite/habits.h"
#include "suite/setup.h"
#include "suite/suite.h"
#include "supervisor/outage.h"
#include "supervisor/speed.h"

#include <string.h>

static const ct_case_def *const other_jobs[] = {
    &ct_meet_store_job,     &ct_try_fake_clock_job, &ct_drop_spaces_job,
    &ct_fuzz_search_job,    &ct_reproduce_job,      &ct_reproduce_concurrent_job,
    &ct_observe_medium_job, &ct_fuzz_input_job,     &speed_job,
    &outage_probe_job,
};

const ct_case_def *catalogue_case(size_t index)
{
    const ct_case_def *def = ct_suite_case(index);
    return def || !ct_suite_case(index - 1) ? def : &ct_fuzz_case;
}

const ct_case_def *catalogue_find(const char *id)
{
    for (size_t i = 0; i < CT_COUNT(other_jobs); i++) {
        if (strcmp(other_jobs[i]->id, id) == 0)
            return other_jobs[i];
    }
    const ct_case_def *def;
    for (size_t i = 0; (def = catalogue_case(i)) && strcmp(def->id, id) != 0; i++)
        continue;
    return def ? def : ct_find_probe(id);
}
