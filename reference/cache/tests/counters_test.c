/* Counters and rate limits. */
#include "fixture.h"

static int64_t count(fixture *f, const char *name, int64_t by)
{
    int64_t total;
    assert_int_equal(cache_increment(f->cache, &f->request, name, by, MINUTE, &total), CACHE_OK);
    return total;
}

CACHE_TEST(a_counter_adds_up_until_the_ttl_of_its_first_increment)
{
    assert_int_equal(count(f, "a", 5), 5);
    assert_last_key(f, "4f5b1853713a404162dd1d47fe02e5339f8aa08cde751e2a7e5adefeef7db82e");
    f->now += MINUTE - 1;
    assert_int_equal(count(f, "a", -2), 3);
    assert_int_equal(count(f, "a", 0), 3);
    assert_int_equal(count(f, "b", 1), 1);
    f->now += 1;
    assert_int_equal(count(f, "a", 1), 1);
}

CACHE_TEST(a_counter_and_a_value_of_one_name_do_not_meet)
{
    set(f, "a", MINUTE, 7);
    assert_int_equal(count(f, "a", 1), 1);
    assert_int_equal(cache_reset_counter(f->cache, &f->request, "a"), CACHE_OK);
    assert_int_equal(count(f, "a", 0), 0);
    assert_int_equal(get(f, "a"), 7);
}

static void assert_spend(fixture *f, int64_t cost, cache_result expected, int64_t remaining)
{
    cache_allowance left;
    cache_rate rate = {.limit = 5, .window_ms = SECOND, .cost = cost};
    assert_int_equal(cache_rate_limit(f->cache, &f->request, "a", &rate, &left), expected);
    assert_int_equal(left.remaining, remaining);
    assert_int_equal(left.reset_in_ms, SECOND - f->now % SECOND);
}

CACHE_TEST(a_limit_is_spent_and_comes_back_with_the_next_window)
{
    f->now += 400;
    assert_spend(f, 0, CACHE_OK, 4);
    assert_spend(f, 4, CACHE_OK, 0);
    f->now += 599;
    assert_spend(f, 1, CACHE_NO, 0);
    f->now += 1;
    assert_spend(f, 5, CACHE_OK, 0);
}

CACHE_TEST(a_refusal_spends_nothing)
{
    assert_spend(f, 3, CACHE_OK, 2);
    assert_spend(f, 3, CACHE_NO, 2);
    assert_spend(f, 2, CACHE_OK, 0);
}

CACHE_TEST(a_slow_clock_finds_its_window_spent_even_after_a_prune)
{
    assert_spend(f, 5, CACHE_OK, 0);
    f->driver->prune(f->store, &(cache_call){0}, f->now + 2 * SECOND - 1);
    assert_spend(f, 1, CACHE_NO, 0);
}

CACHE_TEST(limits_of_one_name_and_other_windows_are_apart)
{
    assert_spend(f, 5, CACHE_OK, 0);
    cache_rate endless = {.limit = 1, .window_ms = INT64_MAX};
    assert_int_equal(cache_rate_limit(f->cache, &f->request, "a", &endless, NULL), CACHE_OK);
    assert_int_equal(cache_rate_limit(f->cache, &f->request, "a", &endless, NULL), CACHE_NO);
}

static atomic_int admitted;

static void *crowd_in(void *argument)
{
    fixture *f = argument;
    cache_rate rate = {.limit = 30, .window_ms = SECOND};
    for (int i = 0; i < 15; i++)
        admitted += cache_rate_limit(f->cache, &(cache_request){0}, "a", &rate, NULL) == CACHE_OK;
    return NULL;
}

CACHE_TEST(a_crowd_gets_exactly_the_limit)
{
    admitted = 0;
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, crowd_in, f), 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(admitted, 30);
}

static cache_result limit(fixture *f, cache_rate rate)
{
    return cache_rate_limit(f->cache, &f->request, "a", &rate, NULL);
}

static cache_result increment(fixture *f, int64_t by, int64_t ttl_ms)
{
    return cache_increment(f->cache, &f->request, "a", by, ttl_ms, &(int64_t){0});
}

CACHE_TEST(bad_arguments_reach_no_store)
{
    assert_refused(f, increment(f, INT64_MIN, 1), CACHE_CAUSE_INVALID, "2^53");
    assert_refused(f, increment(f, 1, 0), CACHE_CAUSE_INVALID, "ttl");
    assert_refused(f, limit(f, (cache_rate){0, 1}), CACHE_CAUSE_INVALID, "limit");
    assert_refused(f, limit(f, (cache_rate){INT64_MAX, 1}), CACHE_CAUSE_INVALID, "limit");
    assert_refused(f, limit(f, (cache_rate){1, 0}), CACHE_CAUSE_INVALID, "window");
    assert_refused(f, limit(f, (cache_rate){1, 1, 2}), CACHE_CAUSE_INVALID, "cost");
    assert_refused(f, limit(f, (cache_rate){1, 1, -1}), CACHE_CAUSE_INVALID, "cost");
    assert_int_equal(f->calls[INCREMENT], 0);
}

CACHE_TEST(a_failing_store_neither_allows_nor_refuses)
{
    f->forced = CACHE_ERROR;
    assert_refused(f, limit(f, (cache_rate){1, 1}), CACHE_CAUSE_STORE, "down");
    assert_refused(f, increment(f, 1, 1), CACHE_CAUSE_STORE, "down");
}

CACHE_TEST(a_store_without_increment_is_named)
{
    cache_driver *driver = reopen_on_own_driver(f);
    driver->abi = 1;
    assert_refused(f, increment(f, 1, 1), CACHE_CAUSE_INVALID,
                   "a counter needs the store's increment, which \"spy\" lacks");
    driver->abi = 2;
    driver->increment = NULL;
    assert_refused(f, limit(f, (cache_rate){1, 1}), CACHE_CAUSE_INVALID, "a rate limit needs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_counter_adds_up_until_the_ttl_of_its_first_increment),
        WITH_FIXTURE(a_counter_and_a_value_of_one_name_do_not_meet),
        WITH_FIXTURE(a_limit_is_spent_and_comes_back_with_the_next_window),
        WITH_FIXTURE(a_refusal_spends_nothing),
        WITH_FIXTURE(a_slow_clock_finds_its_window_spent_even_after_a_prune),
        WITH_FIXTURE(limits_of_one_name_and_other_windows_are_apart),
        WITH_FIXTURE(a_crowd_gets_exactly_the_limit),
        WITH_FIXTURE(bad_arguments_reach_no_store),
        WITH_FIXTURE(a_failing_store_neither_allows_nor_refuses),
        WITH_FIXTURE(a_store_without_increment_is_named),
    };
    return RUN_ON_EACH_STORE(tests);
}
