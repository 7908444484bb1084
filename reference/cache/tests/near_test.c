/* The near cache's layers, bounds, sweeper, jitter and stats. */
#include "fixture.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void put_many(fixture *f, int count, int64_t ttl_ms)
{
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        assert_int_equal(near_put(f->near, name, ttl_ms, i, NULL), CACHE_OK);
    }
}

CACHE_TEST(a_read_says_where_its_value_came_from)
{
    open_near(f, (cache_near_options){0});
    assert_read(f->near, "a", 99, CACHE_FROM_LOADER);
    assert_read(f->near, "a", 99, CACHE_FROM_L1);
    assert_stats(f, .hits = 1, .misses = 1, .fills = 1, .size = 1);
    assert_int_equal(f->calls[GET], 1);

    open_near(f, (cache_near_options){0});
    assert_read(f->near, "a", 99, CACHE_FROM_L2);
    assert_read(f->near, "a", 99, CACHE_FROM_L1);
    assert_stats(f, .hits = 1, .misses = 1, .l2_hits = 1, .size = 1);
}

CACHE_TEST(a_table_full_of_live_rows_is_a_pass_through)
{
    open_near(f, (cache_near_options){.max_size = 3});
    put_many(f, 3, HOUR);
    assert_read(f->near, "a", 99, CACHE_FROM_LOADER);
    assert_read(f->near, "a", 99, CACHE_FROM_L2);
    assert_int_equal(near_put(f->near, "b", HOUR, 1, NULL), CACHE_OK);
    assert_read(f->near, "0", 0, CACHE_FROM_L1);
    assert_stats(f, .hits = 1, .misses = 2, .fills = 1, .l2_hits = 1, .full_skips = 3, .size = 3);

    cache_near_stats stats = cache_near_count(f->near);
    assert_float_equal(cache_near_degrade_rate(&stats), 0.75, 0);
    assert_true(cache_near_degrade_rate(&(cache_near_stats){0}) == 0);
}

CACHE_TEST(a_table_full_of_expired_rows_makes_room)
{
    open_near(f, (cache_near_options){.max_size = 3});
    put_many(f, 3, SECOND);
    f->now += SECOND;
    near_put(f->near, "a", HOUR, 1, NULL);
    assert_read(f->near, "a", 1, CACHE_FROM_L1);
    assert_stats(f, .hits = 1, .swept = 3, .size = 1);
}

CACHE_TEST(a_name_in_a_full_table_is_always_replaced)
{
    open_near(f, (cache_near_options){.max_size = 3});
    put_many(f, 3, HOUR);
    near_put(f->near, "1", HOUR, 1000000, NULL);
    assert_read(f->near, "1", 1000000, CACHE_FROM_L1);
    assert_stats(f, .hits = 1, .size = 3);
}

CACHE_TEST(the_sweeper_reclaims_expired_rows_on_a_fixed_tick)
{
    open_near(f, (cache_near_options){.sweep_every_ms = 10 * SECOND});
    put_many(f, 5, SECOND);
    near_put(f->near, "long", HOUR, 1, NULL);
    f->now = START + 10 * SECOND - 1;
    cache_near_tick(f->near);
    assert_stats(f, .size = 6);
    f->now = START + 15 * SECOND;
    cache_near_tick(f->near);
    assert_stats(f, .swept = 5, .sweeps = 1, .size = 1);
    f->now = START + 20 * SECOND;
    cache_near_tick(f->near);
    assert_stats(f, .swept = 5, .sweeps = 2, .size = 1);
}

static uint64_t size_at(fixture *f, int64_t ms)
{
    f->now = START + ms;
    cache_near_tick(f->near);
    return cache_near_count(f->near).size;
}

/* Of 1,000 rows, each quarter of the range should lose 250, give or take four deviations. */
static void assert_lifetimes_spread(fixture *f, double jitter, int64_t shortest, int64_t longest)
{
    cache_near_options options = {.jitter = jitter, .sweep_every_ms = 1};
    f->near = cache_near_open(f->cache, &f->request, &options);
    put_many(f, 1000, 100 * SECOND);
    uint64_t size = size_at(f, shortest - 1);
    assert_int_equal(size, 1000);
    for (int quarter = 1; quarter <= 4; quarter++) {
        uint64_t left = size_at(f, shortest + (longest - shortest) * quarter / 4);
        assert_in_range(size - left, 195, 305);
        size = left;
    }
    assert_int_equal(size, 0);
}

CACHE_TEST(jitter_spreads_lifetimes_evenly_by_a_tenth)
{
    assert_lifetimes_spread(f, 0, 90 * SECOND, 110 * SECOND);
}

CACHE_TEST(or_by_up_to_a_half)
{
    assert_lifetimes_spread(f, 0.5, 50 * SECOND, 150 * SECOND);
}

CACHE_TEST(an_l1_row_never_outlives_the_l2_row_it_was_copied_from)
{
    open_near(f, (cache_near_options){0});
    near_put(f->near, "a", SECOND, 1, NULL);
    open_near(f, (cache_near_options){.jitter = 0.5});
    assert_read(f->near, "a", 1, CACHE_FROM_L2);
    f->now += SECOND - 1;
    assert_read(f->near, "a", 1, CACHE_FROM_L1);
    f->now += 1;
    assert_read(f->near, "a", 99, CACHE_FROM_LOADER);
}

CACHE_TEST(nor_its_own_ttl)
{
    open_near(f, (cache_near_options){0});
    near_put(f->near, "a", HOUR, 1, NULL);
    open_near(f, (cache_near_options){0});
    assert_read(f->near, "a", 1, CACHE_FROM_L2);
    f->now += MINUTE;
    assert_read(f->near, "a", 1, CACHE_FROM_L2);
}

CACHE_TEST(put_writes_through_both_layers)
{
    open_near(f, (cache_near_options){0});
    f->now = 0x0101010101 - HOUR;
    near_put(f->near, "a", HOUR, 7, "abc0123456789z");
    assert_read(f->near, "a", 7, CACHE_FROM_L1);
    open_near(f, (cache_near_options){0});
    assert_read(f->near, "a", 7, CACHE_FROM_L2);

    /* Rows outlive the program that wrote them, so their format is pinned. */
    static const char row[] = "\1abc0123456789z\0\0\0\1\1\1\1\1"
                              "7";
    assert_stored(f, row, sizeof row - 1);
}

static void expect_it_still_in_l1(fixture *f)
{
    assert_read(f->near, "a", 1, CACHE_FROM_L1);
}

CACHE_TEST(invalidate_drops_a_name_from_l2_and_then_l1)
{
    open_near(f, (cache_near_options){0});
    near_put(f->near, "a", HOUR, 1, NULL);
    f->after[DELETE] = expect_it_still_in_l1;
    assert_int_equal(cache_near_invalidate(f->near, &f->request, "a"), CACHE_OK);
    assert_true(f->after[DELETE] == NULL);
    assert_read(f->near, "a", 99, CACHE_FROM_LOADER);
}

static void put_two(fixture *f)
{
    near_put(f->near, "a", HOUR, 2, NULL);
}

static void invalidate(fixture *f)
{
    cache_near_invalidate(f->near, &f->request, "a");
}

CACHE_TEST(a_write_during_a_read_wins)
{
    open_near(f, (cache_near_options){0});
    assert_int_equal(near_get(f->near, "a", &(loader){1, .during = invalidate, .f = f}, NULL), 1);
    assert_int_equal(near_get(f->near, "a", &(loader){3, .during = put_two, .f = f}, NULL), 3);
    assert_read(f->near, "a", 2, CACHE_FROM_L1);

    open_near(f, (cache_near_options){0});
    f->after[GET] = invalidate;
    assert_read(f->near, "a", 2, CACHE_FROM_L2);
    assert_read(f->near, "a", 99, CACHE_FROM_LOADER);
}

CACHE_TEST(reads_go_on_while_l2_fails)
{
    open_near(f, (cache_near_options){0});
    f->forced = CACHE_ERROR;
    assert_read(f->near, "a", 99, CACHE_FROM_LOADER);
    assert_read(f->near, "a", 99, CACHE_FROM_L1);
    assert_int_equal(f->logs, 2);
}

CACHE_TEST(a_write_that_l2_fails_is_an_error_and_leaves_no_old_value_in_l1)
{
    open_near(f, (cache_near_options){0});
    put_many(f, 2, HOUR);
    f->forced = CACHE_ERROR;
    assert_int_equal(near_put(f->near, "0", HOUR, 5, NULL), CACHE_ERROR);
    assert_int_equal(cache_near_invalidate(f->near, &f->request, "1"), CACHE_ERROR);
    assert_string_equal(f->request.error, "the store is down");
    assert_stats(f, .size = 0);
}

CACHE_TEST(a_failed_load_keeps_nothing)
{
    open_near(f, (cache_near_options){0});
    assert_int_equal(near_get(f->near, "a", &(loader){.number = FAILED}, NULL), FAILED);
    assert_stats(f, .misses = 1);
    assert_int_equal(f->calls[SET] + f->calls[ADD], 0);
}

CACHE_TEST(a_row_that_is_corrupt_or_of_another_type_is_loaded_again)
{
    static const char *const rows[] = {"", "\1short", "\2abc0123456789zEXPIRES!1",
                                       "\1abc01234-6789zEXPIRES!1", "\1abc0123456789zEXPIRES!{"};
    open_near(f, (cache_near_options){0});
    json_t *text = json_string("text");
    cache_near_put(f->near, &f->request, "a", HOUR, &cache_json_string, &text, NULL);
    json_decref(text);
    assert_read(f->near, "a", 99, CACHE_FROM_LOADER);

    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        overwrite_stored(f, rows[i], strlen(rows[i]));
        cache_near_clear(f->near);
        assert_read(f->near, "a", 99, CACHE_FROM_LOADER);
        cache_near_clear(f->near);
        assert_read(f->near, "a", 99, CACHE_FROM_L2);
    }
}

CACHE_TEST(get_set_and_delete_are_enough_for_l2)
{
    static cache_driver keeper;
    const cache_driver *spy = f->options.driver;
    keeper = (cache_driver){.get = spy->get, .set = spy->set, .delete_key = spy->delete_key};
    f->options.driver = &keeper;
    reopen(f);
    open_near(f, (cache_near_options){0});
    assert_read(f->near, "a", 99, CACHE_FROM_LOADER);
    cache_near_clear(f->near);
    assert_read(f->near, "a", 99, CACHE_FROM_L2);
}

CACHE_TEST(a_cancelled_request_fails_whichever_layer_has_the_value)
{
    open_near(f, (cache_near_options){0});
    near_put(f->near, "a", HOUR, 1, NULL);
    cache_cancel(f->cache, &f->request);
    json_t *json;
    assert_int_equal(cache_near_get(f->near, &f->request, "a", HOUR, &cache_json_any, &json,
                                    load_number, &(loader){.number = 2}, NULL),
                     CACHE_ERROR);
    assert_int_equal(f->request.cause, CACHE_CAUSE_CANCELLED);
}

CACHE_TEST(bad_options_and_ttls_are_refused)
{
    const cache_near_options bad[] = {{.jitter = 0.51},
                                      {.jitter = -0.1},
                                      {.jitter = NAN},
                                      {.node = 1024},
                                      {.max_size = SIZE_MAX}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        f->request = (cache_request){0};
        assert_null(cache_near_open(f->cache, &f->request, &bad[i]));
        assert_int_equal(f->request.cause, CACHE_CAUSE_INVALID);
    }
    f->near = cache_near_open(f->cache, &f->request, NULL);
    assert_int_equal(near_put(f->near, "a", 0, 1, NULL), CACHE_ERROR);
    json_t *json;
    assert_int_equal(cache_near_get(f->near, &f->request, "a", -1, &cache_json_any, &json,
                                    load_number, &(loader){.number = 1}, NULL),
                     CACHE_ERROR);
    assert_int_equal(f->calls[SET] + f->calls[ADD], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_read_says_where_its_value_came_from),
        WITH_FIXTURE(a_table_full_of_live_rows_is_a_pass_through),
        WITH_FIXTURE(a_table_full_of_expired_rows_makes_room),
        WITH_FIXTURE(a_name_in_a_full_table_is_always_replaced),
        WITH_FIXTURE(the_sweeper_reclaims_expired_rows_on_a_fixed_tick),
        WITH_FIXTURE(jitter_spreads_lifetimes_evenly_by_a_tenth),
        WITH_FIXTURE(or_by_up_to_a_half),
        WITH_FIXTURE(an_l1_row_never_outlives_the_l2_row_it_was_copied_from),
        WITH_FIXTURE(nor_its_own_ttl),
        WITH_FIXTURE(put_writes_through_both_layers),
        WITH_FIXTURE(invalidate_drops_a_name_from_l2_and_then_l1),
        WITH_FIXTURE(a_write_during_a_read_wins),
        WITH_FIXTURE(reads_go_on_while_l2_fails),
        WITH_FIXTURE(a_write_that_l2_fails_is_an_error_and_leaves_no_old_value_in_l1),
        WITH_FIXTURE(a_failed_load_keeps_nothing),
        WITH_FIXTURE(a_row_that_is_corrupt_or_of_another_type_is_loaded_again),
        WITH_FIXTURE(get_set_and_delete_are_enough_for_l2),
        WITH_FIXTURE(a_cancelled_request_fails_whichever_layer_has_the_value),
        WITH_FIXTURE(bad_options_and_ttls_are_refused),
    };
    return RUN_ON_EACH_STORE(tests);
}
