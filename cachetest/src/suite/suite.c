#include "suite/suite.h"

#include <assert.h>
#include <fnmatch.h>

/* Each is a table that ends with a NULL id. Those that catch most for their cost go first. */
/* clang-format off */
#define EACH_GROUP(X) \
    X(add) X(set) X(delete) X(owner) X(expiry) X(prune) X(space) X(shared) \
    X(stories) X(renewal) X(counter) X(clear) X(forever) \
    X(opening) X(capacity) X(overtake) X(contention) X(bookkeeping) X(value) \
    X(key) X(name) X(honest) X(durable) X(own_clock) X(machine_clock) X(sweeper) X(scale) \
    X(retain) X(tidy) X(kills) X(power) X(failures) X(composed) X(stress) X(survive)
/* clang-format on */

#define DECLARE(name) extern const ct_case_def ct_##name##_cases[];
#define LIST(name) ct_##name##_cases,
EACH_GROUP(DECLARE)
static const ct_case_def *const groups[] = {EACH_GROUP(LIST)};

/* These go before the rest, so that --fail-fast soon meets the commonest faults. */
static const char *const leaders[] = {
    "expiry/by-now",
    "add/*",
    "owner/*",
    "set/*",
    "delete/*",
    "shared/*-see-writes",
    "shared/*-one-lock",
    "*/processes-overtake-add",
    "atomic/overtake-add",
    "*/processes-overtake-delete-if",
    "atomic/overtake-delete-if",
    "*",
};

enum {
    CASE_LIMIT = 400
};

static const ct_case_def *ordered[CASE_LIMIT];

static size_t rank_of(const ct_case_def *def)
{
    size_t rank = 0;
    while (fnmatch(leaders[rank], def->id, 0) != 0)
        rank++;
    return rank;
}

static void put_in_order(void)
{
    size_t count = 0, ranks[CASE_LIMIT];
    for (size_t group = 0; group < CT_COUNT(groups); group++) {
        for (const ct_case_def *def = groups[group]; def->id; def++) {
            assert(count < CASE_LIMIT);
            size_t rank = rank_of(def), at = count++;
            for (; at > 0 && ranks[at - 1] > rank; at--) {
                ordered[at] = ordered[at - 1];
                ranks[at] = ranks[at - 1];
            }
            ordered[at] = def;
            ranks[at] = rank;
        }
    }
}

const ct_case_def *ct_suite_case(size_t index)
{
    if (!ordered[0])
        put_in_order();
    return index < CASE_LIMIT ? ordered[index] : NULL;
}
