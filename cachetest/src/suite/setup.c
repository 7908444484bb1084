#include "suite/setup.h"

#include "execute/stand_ins.h"
#include "suite/cases.h"

#include <sys/stat.h>

static void meet_store(ct_case *t)
{
    const char *name = t->host->site.store.driver->name;
    store_facts *facts = (store_facts *)t->shared->payload;
    CT_FORMAT(facts->name, "%s", name && *name ? name : "unnamed");
    for (ct_operation op = 0; op < CT_OPERATION_COUNT; op++)
        facts->has[op] = ct_driver_has(t->host->site.store.driver, op);
    t->shared->settings.traits_known = false;
    ct_open(t);
    facts->opens = true;
    ct_learn_traits(t);
}

/*
 * A store that notes the time once a grain lags behind a jump, lawfully, so its clock must not be
 * driven. It may be lucky in one trial, and in all that come before its ticking thread has started.
 */
static void try_fake_clock(ct_case *t)
{
    enum {
        TRIALS = 16,
        LONGEST_NAP_US = 5000
    };
    if (!ct_uses_stand_ins(t)) /* then a get can tell that from a lagging clock */
        t->oracle.tolerance.tolerated = CT_JUST(CT_EXPIRED_BLOCKS_ADD);
    for (int trial = 0; trial < TRIALS; trial++) {
        cache_time expires = later(t);
        expect_set(t, KEY, "a", expires);
        expect_hit(t, KEY, "a");
        ct_move_to(t, expires + CT_HOUR + t->traits->clock_grain_ms);
        if (trial % 2 && ct_has(t, CT_ADD))
            expect_add(t, KEY, "b", later(t), CACHE_OK);
        else
            expect_miss(t, KEY);
        ct_sleep_us(CT_MIN(t->traits->clock_grain_ms * INT64_C(1000), LONGEST_NAP_US));
    }
}

static void drop_space(ct_case *t, void *name)
{
    char folder[PATH_MAX];
    CT_FORMAT(folder, "%s/%s", t->shared->settings.scratch, (const char *)name);
    mkdir(folder, 0700);
    CT_FORMAT(t->shared->spaces[0], "%s", (const char *)name);
    ct_remove_space(t, 0);
}

static void drop_spaces(ct_case *t)
{
    for (space_name *name = (space_name *)t->shared->payload; name->text[0]; name++)
        ct_attempt(t, drop_space, name->text);
}

const ct_case_def ct_meet_store_job = {"meet-store", meet_store};
const ct_case_def ct_try_fake_clock_job = {"try-fake-clock", try_fake_clock};
const ct_case_def ct_drop_spaces_job = {"drop-spaces", drop_spaces, .needs = CT_PATIENT};
