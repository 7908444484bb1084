#include "suite/suite.h"

/* Each is a table that ends with a NULL id. Those that catch most for their cost go first. */
/* clang-format off */
#define EACH_GROUP(X) \
    X(first) X(add) X(set) X(delete) X(owner) X(expiry) X(prune) X(space) X(shared) \
    X(stories) X(renewal) X(counter) X(clear) X(forever) \
    X(lock_overtake) X(opening) X(bulk_prune) X(bulk_shared) X(capacity) X(overtake) X(value) \
    X(key) X(name) X(honest) X(durable) X(own_clock) X(machine_clock) X(contention) X(sweeper) \
    X(retain) X(tidy) X(kills) X(failures) X(composed) X(scale) X(stress)
/* clang-format on */

#define DECLARE(name) extern const ct_case_def ct_##name##_cases[];
#define LIST(name) ct_##name##_cases,
EACH_GROUP(DECLARE)
static const ct_case_def *const groups[] = {EACH_GROUP(LIST)};

const ct_case_def *ct_suite_case(size_t index)
{
    static size_t sizes[CT_COUNT(groups)];
    for (size_t group = 0; group < CT_COUNT(groups); group++) {
        while (groups[group][sizes[group]].id)
            sizes[group]++;
        if (index < sizes[group])
            return &groups[group][index];
        index -= sizes[group];
    }
    return NULL;
}
