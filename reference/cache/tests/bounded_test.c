/* A bounded memory store that clients borrow has all of its room for their values. */
#include "testing.h"

#include <cachetest/near.h>
#include <cachetest/stores.h>

#include <stdlib.h>
#include <string.h>

enum {
    HOUR = 3600000
};

static void *store;
static cache_client *cache, *other;
static cache_request request;
static int loads;

static cache_client *borrow(const cache_driver *driver)
{
    cache_client *client = cache_open(&request, &(cache_options){.driver = driver, .store = store});
    assert_non_null(client);
    return client;
}

static int set_up(void **state)
{
    (void)state;
    cache_config config = {.target = "max_size=2", .space = "cache"};
    assert_int_equal(cache_memory_driver.open(&(cache_call){0}, &config, &store), CACHE_OK);
    cache = borrow(&cache_memory_driver);
    other = NULL;
    loads = 0;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    cache_close(cache);
    cache_close(other);
    cache_memory_driver.close(store);
    return 0;
}

/* Meanwhile the other client, if there is one, deletes the name. */
static cache_result load(void *name, cache_request *own, void *value)
{
    loads++;
    *(cache_bytes *)value = (cache_bytes){strdup("v"), 1};
    return other ? cache_delete(other, own, name) : CACHE_OK;
}

static void remember(char *name)
{
    cache_bytes value;
    assert_int_equal(cache_remember(cache, &request, name, HOUR, &cache_raw, &value, load, name),
                     CACHE_OK);
    free(value.data);
}

TEST(it_keeps_as_many_loads_as_it_has_rows)
{
    for (int round = 0; round < 2; round++) {
        remember("a");
        remember("b");
    }
    assert_int_equal(loads, 2);
}

TEST(so_it_does_as_a_near_caches_l2)
{
    cache_near *near = cache_near_open(cache, &request, NULL);
    for (char name[] = "a"; *name <= 'b'; ++*name) {
        cache_bytes value;
        assert_int_equal(
            cache_near_get(near, &request, name, HOUR, &cache_raw, &value, load, name, NULL),
            CACHE_OK);
        free(value.data);
    }
    cache_near_close(near);
    assert_int_equal(cache_memory_count(store).rows, 2);
}

TEST(another_clients_write_still_outdates_a_load)
{
    other = borrow(&cache_memory_driver);
    remember("a");
    assert_int_equal(cache_memory_count(store).rows, 0);
}

TEST(even_through_a_wrapper_that_hides_the_bound)
{
    static cache_driver wrapper;
    wrapper = cache_memory_driver;
    wrapper.describe = NULL;
    other = borrow(&wrapper);
    remember("a");
    assert_int_equal(cache_memory_count(store).rows, 0);
}

int main(void)
{
#define BOUNDED_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        BOUNDED_TEST(it_keeps_as_many_loads_as_it_has_rows),
        BOUNDED_TEST(so_it_does_as_a_near_caches_l2),
        BOUNDED_TEST(another_clients_write_still_outdates_a_load),
        BOUNDED_TEST(even_through_a_wrapper_that_hides_the_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
