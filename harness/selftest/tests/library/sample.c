/* A user's test program, on the memory store with a fault put in: sample FAULT ONLY [SKIP] */
#include <cachetest/cmocka.h>
#include <cachetest/stores.h>

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static const char *fault;

static bool has_fault(const char *name)
{
    return strcmp(fault, name) == 0;
}

static cache_result faulty_open(cache_call *call, const cache_config *config, void **store)
{
    if (!has_fault("no-open"))
        return cache_memory_driver.open(call, config, store);
    snprintf(call->error, sizeof call->error, "\033[2J]]> cannot reach %s", config->target);
    return CACHE_ERROR;
}

static cache_result faulty_add(void *store, cache_call *call, const cache_key *key,
                               cache_value value, cache_time expires, cache_time now)
{
    if (has_fault("crash"))
        raise(SIGSEGV);
    assert_false(has_fault("assertion"));
    if (has_fault("always-wins"))
        return cache_memory_driver.set(store, call, key, value, expires);
    return cache_memory_driver.add(store, call, key, value, expires, now);
}

static void describe_nothing_but_sharing(void *store, cache_traits *traits)
{
    (void)store;
    traits->flags = CACHE_SHARED;
}

static int set_up(void **state)
{
    (void)state;
    puts("set up");
    return has_fault("no-fixture") ? -1 : 0;
}

static int tear_down(void **state)
{
    (void)state;
    puts("torn down");
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    fault = argv[1];

    cache_driver driver = cache_memory_driver;
    driver.open = faulty_open;
    driver.add = has_fault("no-add") || has_fault("partial") ? NULL : faulty_add;
    if (has_fault("no-get"))
        driver.get = NULL;
    if (has_fault("claims-sharing"))
        driver.describe = describe_nothing_but_sharing;

    cachetest_options options = {.target = has_fault("no-open") ? "the target" : NULL,
                                 .only = argv[2],
                                 .skip = argv[3],
                                 .seed = 7,
                                 .partial = has_fault("partial"),
                                 .setup = set_up,
                                 .teardown = tear_down};
    return cachetest_run_cmocka(&driver, &options);
}
