/* With the audit on, a case fails if it expects anything other than what the model demands. */
#include "base/folders.h"
#include "suite/suite.h"
#include "testing.h"

#include <cachetest/stores.h>

#include <stdlib.h>

static ct_shared shared;

static void audit(const char *target)
{
    shared.settings = (ct_settings){.audit = true, .depth = CT_QUICK, .has_target = target};
    CT_FORMAT(shared.settings.target, "%s", target ? target : "");
    CT_FORMAT(shared.settings.scratch, "audit-XXXXXX");
    assert_non_null(mkdtemp(shared.settings.scratch));

    ct_host host = {.site = {.store.driver = &cache_memory_driver, .shared = &shared},
                    .no_lock_hooks = "this program has none"};
    size_t passed = 0, failed = 0;
    ct_host_start(&host);
    for (size_t i = 0; ct_suite_case(i); i++) {
        ct_run_case(&host, ct_suite_case(i));
        passed += shared.outcome.status == CT_PASS;
        if (shared.outcome.status != CT_PASS && shared.outcome.status != CT_SKIP) {
            failed++;
            fprintf(stderr, "%s: %s\n", ct_suite_case(i)->id, shared.outcome.failure.message);
            ct_counterexample_print(stderr, &shared.outcome.failure.counterexample, false);
        }
    }
    ct_host_stop(&host);
    ct_remove_tree(shared.settings.scratch);
    assert_int_equal(failed, 0);
    assert_true(passed > 50);
}

TEST(the_cases_agree_with_the_model)
{
    audit(NULL);
}

TEST(so_do_those_for_a_bounded_store)
{
    audit("max_size=200");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cases_agree_with_the_model),
        cmocka_unit_test(so_do_those_for_a_bounded_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
