/* Dresses the cases as a cmocka group, round the user's own fixtures. */
#include "guest.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/*
 * cmocka gives a test one state, and gives a group's fixtures no argument. So the state is the
 * test's case, and what the user's fixtures make is kept here.
 */
static struct {
    ct_guest guest;
    const char *refusal;
    void *group_state;
    void *test_state;
    bool escaped;
    size_t passed;
} group;

static int call_fixture(int (*fixture)(void **), void **state)
{
    return fixture ? fixture(state) : 0;
}

static int set_up_group(void **unused)
{
    (void)unused;
    return call_fixture(group.guest.options.group_setup, &group.group_state);
}

static int tear_down_group(void **unused)
{
    (void)unused;
    return call_fixture(group.guest.options.group_teardown, &group.group_state);
}

static int set_up(void **unused)
{
    (void)unused;
    group.test_state = group.group_state;
    return group.escaped ? 0 : call_fixture(group.guest.options.setup, &group.test_state);
}

static int tear_down(void **def)
{
    if (group.escaped)
        return 0;
    group.escaped = group.guest.in_case;
    if (group.escaped)
        ct_guest_explain_escape(&group.guest, *def);
    return call_fixture(group.guest.options.teardown, &group.test_state);
}

/* Unlike fail_msg, this gets the text into cmocka's XML and TAP. */
#define FAIL_WITH(text) _assert_true(false, text, __FILE__, __LINE__)

/* A report is read apart from standard error, so it needs the calls too. */
static void fail_for(const ct_case_def *def)
{
    static char text[16 * CT_KIB];
    FILE *out = fmemopen(text, sizeof text - 1, "w");
    if (!out)
        ct_out_of_memory();
    fprintf(out, "broken promise \"%s\": %s\n", ct_promise_of(def->id)->id, def->claim);
    ct_guest_print_calls(out, &group.guest, def);
    fclose(out);
    /* cmocka puts it in a CDATA section as it is, which a store's own words must not end. */
    for (char *end = text; (end = strstr(end, "]]>"));)
        end[2] = '?';
    FAIL_WITH(text);
}

static void run_case(void **state)
{
    const ct_case_def *def = *state;
    ct_status status = group.escaped ? CT_SKIP : ct_guest_run(&group.guest, def, group.test_state);
    if (status == CT_PASS) {
        group.passed++;
    } else if (status == CT_FAIL) {
        fail_for(def);
    } else if (status == CT_NO_VERDICT && !group.guest.host.site.shared->outcome.checker_gave_up) {
        FAIL_WITH("undecided: the machine ran short, which says nothing of the store");
    } else {
        skip();
    }
}

static void refuse(void **unused)
{
    (void)unused;
    FAIL_WITH(group.refusal);
}

static int run_cases(void)
{
    size_t total = 0;
    while (ct_suite_case(total))
        total++;

    struct CMUnitTest *tests = ct_alloc(total, sizeof *tests);
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        const ct_case_def *def = ct_suite_case(i);
        if (ct_guest_selects(&group.guest, def))
            tests[count++] = (struct CMUnitTest){def->id, run_case, set_up, tear_down, (void *)def};
    }
    int failures =
        _cmocka_run_group_tests("cachetest", tests, count, set_up_group, tear_down_group);
    free(tests);
    return failures;
}

int cachetest_run_cmocka(const cache_driver *driver, const cachetest_options *options)
{
    group.group_state = NULL;
    group.escaped = false;
    group.passed = 0;
    group.refusal = ct_guest_open(&group.guest, driver, options);

    int failures = group.refusal ? 0 : run_cases();
    ct_guest_close(&group.guest);
    if (!group.refusal && !failures && !group.passed)
        group.refusal = "no case ran to a pass, so nothing was judged";
    if (group.refusal) {
        const struct CMUnitTest refusal[] = {{.name = "nothing-judged", .test_func = refuse}};
        cmocka_run_group_tests_name("cachetest", refusal, NULL, NULL);
    }
    return failures || group.refusal;
}
