/* The whole suite through the adapter, on a store that cannot open without its test's fixture. */
#include "testing.h"

#include <cachetest/cmocka.h>
#include <cachetest/stores.h>

#include <stdio.h>

typedef struct fixture {
    const char *from_group;
} fixture;

static char group_state[] = "the group's state";

static int set_up_group(void **state)
{
    *state = group_state;
    return 0;
}

static int set_up(void **state)
{
    fixture *made = test_malloc(sizeof *made);
    made->from_group = *state;
    *state = made;
    return 0;
}

static int tear_down(void **state)
{
    test_free(*state);
    return 0;
}

static cache_result open_in_fixture(cache_call *call, const cache_config *config, void **store)
{
    const fixture *given = config->context;
    if (given && given->from_group == group_state)
        return cache_memory_driver.open(call, config, store);
    snprintf(call->error, sizeof call->error, "the context is not the fixture");
    return CACHE_ERROR;
}

int main(void)
{
    cache_driver driver = cache_memory_driver;
    driver.open = open_in_fixture;
    return cachetest_run_cmocka(&driver, &(cachetest_options){.depth = CACHETEST_QUICK,
                                                              .group_setup = set_up_group,
                                                              .setup = set_up,
                                                              .teardown = tear_down});
}
