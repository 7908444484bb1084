/* What each server store does when its connection is slow, cut or crowded. */
#include "calls.h"

enum {
    SHORT_MS = 150,
    CROWD = 3 * POOL_SIZE
};

static relay *wire;
static bool with_tls;
static char *url;
static void *store;

static int set_up(void **state)
{
    static int spaces;
    g_autofree char *space = g_strdup_printf("connection_%d", spaces++);
    int status = shell_setup(state);
    wire = with_tls ? start_tls_relay() : relay_start(the_server()->socket);
    url = with_tls ? verifying_url("localhost", wire->port)
                   : g_strdup_printf(the_server()->loopback_url, wire->port);
    store = open_store(url, space);
    return status;
}

static int tear_down(void **state)
{
    close_store(store);
    relay_stop(wire);
    g_free(url);
    return shell_teardown(state);
}

static int withdraw_tls(void **state)
{
    with_tls = false;
    shell_setup(state);
    if (server_is("mysql")) {
        tell_server("crash", "");
        tell_server("revive", "--skip-ssl");
    }
    return shell_teardown(state);
}

static void call_each_method(void)
{
    assert_answer(set_text(store, "key", "value"), CACHE_OK);
    assert_holds(store, "key", "value");
    assert_answer(add_text(store, "key", "rival"), CACHE_NO);
    assert_answer(delete_if_text(store, "key", "value"), CACHE_OK);
    assert_answer(add_text(store, "key", "holder"), CACHE_OK);
    assert_answer(extend_text(store, "key", "holder"), CACHE_OK);
    assert_answer(touch_key(store, "key", LATER), CACHE_OK);
    assert_answer(increment(store, "calls", 1, &(int64_t){0}), CACHE_OK);
    cache_key key = key_named("key");
    assert_answer(the_server()->driver->delete_key(store, &latest_call, &key), CACHE_OK);
}

TEST(a_call_is_one_round_trip)
{
    call_each_method();
    wire->round_trips = 0;
    call_each_method();
    assert_int_equal(wire->round_trips, 9);
    assert_int_equal(wire->connections, 1);
}

TEST(a_write_whose_reply_is_lost_is_not_resent)
{
    call_each_method();
    wire->round_trips = 0;
    wire->mode = RELAY_CUT_REPLY;
    assert_answer(add_text(store, "lock", "mine"), CACHE_ERROR);
    assert_int_equal(wire->round_trips, 1);
    assert_holds(store, "lock", "mine");

    assert_counts(store, "counter", 1, 1);
    wire->mode = RELAY_CUT_REPLY;
    assert_answer(increment(store, "counter", 1, &(int64_t){0}), CACHE_ERROR);
    assert_counts(store, "counter", 0, 2);
}

static void assert_timed_out(cache_result result, int64_t started_us)
{
    assert_int_equal(result, CACHE_ERROR);
    assert_contains(latest_call.error, "timed out");
    assert_true(g_get_monotonic_time() - started_us >= SHORT_MS * 1000);
}

TEST(a_silent_server_times_a_call_out_and_its_late_reply_answers_nothing)
{
    g_autoptr(GString) value = g_string_new(NULL);
    assert_answer(set_text(store, "first", "one"), CACHE_OK);
    assert_answer(set_text(store, "second", "two"), CACHE_OK);
    assert_holds(store, "first", "one");

    wire->mode = RELAY_DEAF;
    latest_call.timeout_ms = SHORT_MS;
    int64_t started_us = g_get_monotonic_time();
    assert_timed_out(get_text(store, "first", value), started_us);

    wire->mode = RELAY_PASS;
    latest_call.timeout_ms = 0;
    assert_holds(store, "second", "two");
}

TEST(a_server_that_stops_reading_times_a_large_write_out)
{
    size_t size = traits_of(store).max_value_size;
    g_autofree void *zeros = g_malloc0(size);
    call_each_method();
    wire->mode = RELAY_DEAF;
    latest_call.timeout_ms = SHORT_MS;
    int64_t started_us = g_get_monotonic_time();
    assert_timed_out(set_bytes(store, "large", zeros, size), started_us);
}

TEST(a_silent_server_times_open_out)
{
    void *never;
    wire->mode = RELAY_DEAF;
    latest_call.timeout_ms = SHORT_MS;
    int64_t started_us = g_get_monotonic_time();
    assert_timed_out(try_open(url, "silent", &never), started_us);
}

static void *wake_the_relay_soon(void *unused G_GNUC_UNUSED)
{
    g_usleep(2 * SHORT_MS * 1000);
    wire->mode = RELAY_PASS;
    return NULL;
}

TEST(a_server_that_is_slow_to_read_gets_all_of_a_large_write)
{
    size_t size = traits_of(store).max_value_size;
    g_autofree void *zeros = g_malloc0(size);
    call_each_method();
    wire->mode = RELAY_DEAF;
    GThread *waker = g_thread_new("waker", wake_the_relay_soon, NULL);
    cache_result result = set_bytes(store, "large", zeros, size);
    g_thread_join(waker);
    assert_answer(result, CACHE_OK);
}

static void *race_for_the_lock(void *unused G_GNUC_UNUSED)
{
    return GINT_TO_POINTER(add_text(store, "lock", "mine"));
}

TEST(a_crowd_of_threads_shares_a_few_connections)
{
    GThread *threads[CROWD];
    wire->mode = RELAY_DEAF;
    for (int i = 0; i < CROWD; i++)
        threads[i] = g_thread_new("rival", race_for_the_lock, NULL);
    while (wire->connections < POOL_SIZE)
        g_usleep(1000);

    latest_call.timeout_ms = SHORT_MS;
    assert_answer(set_text(store, "key", "value"), CACHE_ERROR);
    assert_contains(latest_call.error, "connections stayed busy");

    wire->mode = RELAY_PASS;
    int won = 0, lost = 0;
    for (int i = 0; i < CROWD; i++) {
        cache_result result = GPOINTER_TO_INT(g_thread_join(threads[i]));
        won += result == CACHE_OK;
        lost += result == CACHE_NO;
    }
    assert_int_equal(won, 1);
    assert_int_equal(lost, CROWD - 1);
    assert_int_equal(wire->connections, POOL_SIZE);
}

TEST(one_timeout_leaves_the_other_connections_alone)
{
    fill_pool(store, wire);
    wire->mode = RELAY_DEAF;
    latest_call.timeout_ms = SHORT_MS;
    assert_answer(set_text(store, "key", "value"), CACHE_ERROR);
    wire->mode = RELAY_PASS;

    /* With every reply held back, these calls need a connection each. */
    GThread *threads[POOL_SIZE];
    wire->lag_ms = 20;
    for (int i = 0; i < POOL_SIZE; i++)
        threads[i] = g_thread_new("rival", race_for_the_lock, NULL);
    for (int i = 0; i < POOL_SIZE; i++)
        assert_int_not_equal(GPOINTER_TO_INT(g_thread_join(threads[i])), CACHE_ERROR);
    assert_in_range(wire->connections, POOL_SIZE, POOL_SIZE + 3);
}

TEST(connections_that_fell_silent_together_cost_one_error)
{
    fill_pool(store, wire);
    relay_mute(wire);
    latest_call.timeout_ms = SHORT_MS;
    assert_answer(set_text(store, "key", "value"), CACHE_ERROR);
    latest_call.timeout_ms = PATIENT_MS;
    call_each_method();
}

/* What the cache library hands to a store once a load has used up the deadline. */
TEST(calls_with_no_time_left_keep_their_connection)
{
    enum {
        CALLS = 20
    };
    call_each_method();
    wire->lag_ms = 3;
    latest_call.timeout_ms = 1;
    int kept = 0;
    for (int i = 0; i < CALLS; i++)
        kept += set_text(store, "key", "value") == CACHE_OK;
    /* A busy machine may stall a few of them for a real timeout. */
    assert_in_range(kept, CALLS / 4, CALLS);
    assert_in_range(wire->connections, 1, 1 + 2 * (CALLS - kept));
}

int main(void)
{
#define CONNECTION_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        CONNECTION_TEST(a_call_is_one_round_trip),
        CONNECTION_TEST(a_write_whose_reply_is_lost_is_not_resent),
        CONNECTION_TEST(a_silent_server_times_a_call_out_and_its_late_reply_answers_nothing),
        CONNECTION_TEST(a_server_that_stops_reading_times_a_large_write_out),
        CONNECTION_TEST(a_silent_server_times_open_out),
        CONNECTION_TEST(a_server_that_is_slow_to_read_gets_all_of_a_large_write),
        CONNECTION_TEST(a_crowd_of_threads_shares_a_few_connections),
        CONNECTION_TEST(one_timeout_leaves_the_other_connections_alone),
        CONNECTION_TEST(connections_that_fell_silent_together_cost_one_error),
        CONNECTION_TEST(calls_with_no_time_left_keep_their_connection),
    };
    /* The mysql and redis stores wait in another way under TLS. */
    with_tls = !server_is("postgres");
    int failed = with_tls ? cmocka_run_group_tests_name("tls", tests, NULL, NULL) : 0;
    return failed + cmocka_run_group_tests(tests, withdraw_tls, NULL);
}
