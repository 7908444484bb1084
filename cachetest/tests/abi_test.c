/* Plug-ins are compiled once and loaded by every later release, so none of this may move. */
#include "testing.h"

#include <cachetest/store.h>

enum {
    POINTER = sizeof(void *)
};

TEST(constants_keep_their_values)
{
    assert_int_equal(CACHE_STORE_ABI, 2);
    assert_int_equal(CACHE_ERROR, -1);
    assert_int_equal(CACHE_OK, 0);
    assert_int_equal(CACHE_NO, 1);
    assert_int_equal(CACHE_FULL, 2);
    assert_int_equal(CACHE_SHARED, 1);
    assert_int_equal(CACHE_DURABLE, 2);
    assert_int_equal(CACHE_EVICTS, 4);
    assert_int_equal(CACHE_OWN_CLOCK, 8);
    assert_int_equal(CACHE_SYNCED, 16);
    assert_int_equal(CACHE_FOREVER, 32);
    assert_int_equal(CACHE_NEVER, INT64_MAX);
}

TEST(arguments_keep_their_layout)
{
    assert_int_equal(sizeof(cache_time), 8);
    assert_int_equal(sizeof(cache_result), 4);
    assert_int_equal(sizeof(cache_key), 32);
    assert_int_equal(offsetof(cache_value, size), POINTER);
    assert_int_equal(sizeof(cache_value), 2 * POINTER);
    assert_int_equal(offsetof(cache_sink, user), POINTER);
    assert_int_equal(sizeof(cache_sink), 2 * POINTER);
    assert_int_equal(offsetof(cache_call, timeout_ms), 0);
    assert_int_equal(offsetof(cache_call, error), 8);
    assert_int_equal(sizeof(((cache_call *)NULL)->error), 256);
    assert_int_equal(offsetof(cache_config, target), 0);
    assert_int_equal(offsetof(cache_config, space), POINTER);
    assert_int_equal(offsetof(cache_config, dir), 2 * POINTER);
    assert_int_equal(offsetof(cache_config, context), 3 * POINTER);
    assert_int_equal(offsetof(cache_traits, flags), 0);
    assert_int_equal(offsetof(cache_traits, clock_grain_ms), 4);
    assert_int_equal(offsetof(cache_traits, max_value_size), 8);
    assert_int_equal(offsetof(cache_traits, capacity), 16);
}

TEST(the_driver_keeps_its_layout)
{
    const size_t offsets[] = {
        offsetof(cache_driver, abi),       offsetof(cache_driver, name),
        offsetof(cache_driver, open),      offsetof(cache_driver, close),
        offsetof(cache_driver, get),       offsetof(cache_driver, set),
        offsetof(cache_driver, add),       offsetof(cache_driver, delete_key),
        offsetof(cache_driver, delete_if), offsetof(cache_driver, describe),
        offsetof(cache_driver, prune),     offsetof(cache_driver, drop),
        offsetof(cache_driver, extend),    offsetof(cache_driver, touch),
        offsetof(cache_driver, increment), offsetof(cache_driver, clear),
    };
    for (size_t i = 0; i < sizeof offsets / sizeof offsets[0]; i++)
        assert_int_equal(offsets[i], i * POINTER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_keep_their_values),
        cmocka_unit_test(arguments_keep_their_layout),
        cmocka_unit_test(the_driver_keeps_its_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
