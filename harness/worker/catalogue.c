#include "worker/catalogue.h"

#include "run/chores.h"
#include "run/suite.h"
#include "search/jobs.h"
#include "worker/speed.h"

#include <string.h>

static const ct_case_def *const other_jobs[] = {
    &ct_chore_meet_store, &ct_chore_try_fake_clock, &ct_chore_drop_spaces,
    &ct_fuzz_search_job,  &ct_fuzz_replay_job,      &ct_fuzz_input_job,
    &speed_job,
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
    return def;
}
