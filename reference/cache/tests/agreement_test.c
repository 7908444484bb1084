/* Two instances with a client each, whose clocks, versions and messages go wrong. */
#include "fixture.h"

static cache_client *other_client;
static cache_near *other; /* its messages go to f->near */
static bool channel_is_down;

static cache_result tell(void *near, cache_request *request, const char *name, const char *version)
{
    (void)request;
    return channel_is_down ? CACHE_ERROR : cache_near_receive(*(cache_near **)near, name, version);
}

static int set_up(void **state)
{
    fixture_set_up(state);
    fixture *f = *state;
    channel_is_down = false;
    open_near(f, (cache_near_options){.node = 1, .publish = tell, .user = &other});
    other_client = cache_open(&f->request, &f->options);
    other = cache_near_open(other_client, &f->request,
                            &(cache_near_options){.node = 2, .publish = tell, .user = &f->near});
    return !other;
}

static int tear_down(void **state)
{
    cache_near_close(other);
    cache_close(other_client);
    return fixture_tear_down(state);
}

#undef WITH_FIXTURE
#define WITH_FIXTURE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static int read_a(cache_near *near, int in_the_source)
{
    return near_get(near, "a", &(loader){.number = in_the_source}, NULL);
}

static void assert_all_hold(fixture *f, int number)
{
    assert_int_equal(read_a(f->near, MISS), number);
    assert_int_equal(read_a(other, MISS), number);
    cache_near_clear(other);
    assert_int_equal(read_a(other, MISS), number);
}

static void tick_a_second_later(fixture *f, cache_near *near)
{
    f->now += SECOND;
    cache_near_tick(near);
}

/* Versions */

CACHE_TEST(versions_given_out_of_order_leave_the_newest)
{
    near_put(f->near, "a", HOUR, 6, "ord00000000006");
    assert_int_equal(near_put(other, "a", HOUR, 5, "ord00000000005"), CACHE_OK);
    assert_all_hold(f, 6);
}

CACHE_TEST(a_put_replaces_a_load_of_a_newer_version_and_keeps_its_own)
{
    read_a(f->near, 1);
    near_put(other, "a", HOUR, 5, "ord00000000005");
    assert_int_equal(cache_near_count(f->near).coh_applied, 1);
    assert_all_hold(f, 5);
    near_put(other, "a", HOUR, 6, "ord00000000006");
    assert_all_hold(f, 6);
}

CACHE_TEST(a_version_given_twice_leaves_the_later_value)
{
    near_put(f->near, "a", HOUR, 1, "ord00000000005");
    near_put(other, "a", HOUR, 2, "ord00000000005");
    assert_all_hold(f, 2);
}

CACHE_TEST(a_slow_clock_is_heard_though_l2_has_lost_the_row)
{
    read_a(f->near, 1);
    f->driver->delete_key(f->store, &(cache_call){0}, &f->last_key);
    f->now -= 10 * SECOND;
    near_put(other, "a", HOUR, 2, NULL);
    assert_all_hold(f, 2);
}

CACHE_TEST(a_low_version_is_heard_though_l2_never_had_the_row)
{
    f->forced = CACHE_FULL;
    read_a(f->near, 1);
    f->forced = CACHE_OK;
    near_put(other, "a", HOUR, 2, "ord00000000001");
    assert_all_hold(f, 2);
}

static void invalidate_by_a_slow_clock(fixture *f)
{
    f->now -= 10 * SECOND;
    cache_near_invalidate(other, &f->request, "a");
}

CACHE_TEST(a_slow_clock_stops_a_load_in_flight)
{
    near_get(f->near, "a", &(loader){1, .during = invalidate_by_a_slow_clock, .f = f}, NULL);
    assert_all_hold(f, MISS);
}

CACHE_TEST(a_late_message_costs_one_look_at_l2)
{
    near_put(f->near, "a", HOUR, 1, "ord00000000002");
    cache_near_receive(f->near, "a", "ord00000000001");
    int gets = f->calls[GET];
    for (int i = 0; i < 3; i++) {
        cache_source source = 0;
        near_get(f->near, "a", &(loader){.number = MISS}, &source);
        assert_int_equal(source, CACHE_FROM_L1);
    }
    assert_int_equal(f->calls[GET], gets + 1);
}

/* Lost messages */

CACHE_TEST(a_failed_publish_is_made_good_by_the_next_tick_of_each_reader)
{
    for (int number = 1; number <= 3; number++) {
        channel_is_down = true;
        read_a(f->near, 0);
        assert_int_equal(near_put(other, "a", HOUR, number, NULL), CACHE_ERROR);
        tick_a_second_later(f, f->near);
        assert_all_hold(f, number);
    }
    tick_a_second_later(f, f->near);
    assert_int_equal(cache_near_count(f->near).size, 1);
}

static void take_l2_down(fixture *f)
{
    f->forced = CACHE_ERROR;
}

CACHE_TEST(or_once_l2_is_back_if_that_failed_too)
{
    read_a(f->near, 1);
    channel_is_down = true;
    f->after[ADD] = take_l2_down;
    assert_int_equal(near_put(other, "a", HOUR, 2, NULL), CACHE_ERROR);
    tick_a_second_later(f, other);
    f->forced = CACHE_OK;
    tick_a_second_later(f, other);
    tick_a_second_later(f, f->near);
    assert_all_hold(f, 2);
}

/* Loads */

static void copy_the_old_value(fixture *f)
{
    (void)f;
    assert_int_equal(read_a(other, MISS), 1);
}

/* Runs between the two calls that replace a corrupt row, so after the lease was checked. */
static void outwait_the_loader(fixture *f)
{
    assert_int_equal(cache_near_invalidate(other, &f->request, "a"), CACHE_OK);
    f->after[ADD] = copy_the_old_value;
}

static void load_and_stall_before_writing(fixture *f)
{
    read_a(f->near, MISS);
    overwrite_stored(f, "corrupt", 7);
    f->after[DELETE_IF] = outwait_the_loader;
    read_a(f->near, 1);
    assert_true(f->after[DELETE_IF] == NULL && f->after[ADD] == NULL);
}

CACHE_TEST(a_value_that_a_stalled_loader_takes_back_leaves_every_l1)
{
    load_and_stall_before_writing(f);
    assert_all_hold(f, MISS);
}

CACHE_TEST(also_if_that_loader_has_no_publish)
{
    cache_near_close(f->near);
    f->near = cache_near_open(f->cache, &f->request, NULL);
    load_and_stall_before_writing(f);
    tick_a_second_later(f, other);
    assert_all_hold(f, MISS);
}

static caller latecomer;

static void write_elsewhere_then_ask(fixture *f)
{
    channel_is_down = true;
    cache_near_invalidate(other, &f->request, "a");
    cache_delete(other_client, &f->request, "a");
    latecomer = (caller){f, "a", .load = latecomer.load};
    start(&latecomer);
    AWAIT(waiters(f) == 1);
}

CACHE_TEST(a_caller_who_comes_after_a_write_elsewhere_does_not_share_the_older_load)
{
    latecomer.load = &(loader){.number = 2};
    loader stale = {1, .during = write_elsewhere_then_ask, .f = f};
    near_get(f->near, "a", &stale, NULL);
    assert_int_equal(finish(&latecomer), 2);

    cache_near_close(f->near);
    f->near = NULL;
    remember(f, "a", &stale);
    assert_int_equal(finish(&latecomer), 2);
}

static void set_elsewhere(fixture *f)
{
    cache_set(other_client, &f->request, "a", HOUR, &cache_raw, &(cache_bytes){"1", 1});
    f->after[GET] = write_elsewhere_then_ask;
}

CACHE_TEST(nor_the_older_read)
{
    cache_near_close(f->near);
    f->near = NULL;
    latecomer.load = &(loader){.number = 2};
    f->after[GET] = set_elsewhere;
    assert_int_equal(remember(f, "a", &(loader){.number = MISS}), 1);
    assert_int_equal(finish(&latecomer), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(versions_given_out_of_order_leave_the_newest),
        WITH_FIXTURE(a_put_replaces_a_load_of_a_newer_version_and_keeps_its_own),
        WITH_FIXTURE(a_version_given_twice_leaves_the_later_value),
        WITH_FIXTURE(a_slow_clock_is_heard_though_l2_has_lost_the_row),
        WITH_FIXTURE(a_low_version_is_heard_though_l2_never_had_the_row),
        WITH_FIXTURE(a_slow_clock_stops_a_load_in_flight),
        WITH_FIXTURE(a_late_message_costs_one_look_at_l2),
        WITH_FIXTURE(a_failed_publish_is_made_good_by_the_next_tick_of_each_reader),
        WITH_FIXTURE(or_once_l2_is_back_if_that_failed_too),
        WITH_FIXTURE(a_value_that_a_stalled_loader_takes_back_leaves_every_l1),
        WITH_FIXTURE(also_if_that_loader_has_no_publish),
        WITH_FIXTURE(a_caller_who_comes_after_a_write_elsewhere_does_not_share_the_older_load),
        WITH_FIXTURE(nor_the_older_read),
    };
    return RUN_ON_EACH_STORE(tests);
}
