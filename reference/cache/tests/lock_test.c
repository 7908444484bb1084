/* Locks within one process. */
#include "fixture.h"

static cache_lock *a, *b;

static int set_up(void **state)
{
    fixture_set_up(state);
    fixture *f = *state;
    a = cache_lock_new(f->cache, &f->request, "import", MINUTE);
    b = cache_lock_new(f->cache, &f->request, "import", MINUTE);
    return !a || !b;
}

static int tear_down(void **state)
{
    cache_lock_free(a);
    cache_lock_free(b);
    return fixture_tear_down(state);
}

#undef WITH_FIXTURE
#define WITH_FIXTURE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

CACHE_TEST(try_says_at_once_that_it_is_held_even_to_the_holder)
{
    assert_int_equal(cache_lock_try(a, &f->request), CACHE_OK);
    assert_int_equal(cache_lock_try(b, &f->request), CACHE_NO);
    assert_int_equal(cache_lock_try(a, &f->request), CACHE_NO);
    assert_int_equal(f->calls[ADD], 3);
    assert_int_equal(f->sleeps, 0);
}

CACHE_TEST(only_the_holder_can_release_it)
{
    cache_lock_try(a, &f->request);
    assert_int_equal(cache_lock_release(b, &f->request), CACHE_NO);
    assert_int_equal(cache_lock_try(b, &f->request), CACHE_NO);
    assert_int_equal(cache_lock_release(a, &f->request), CACHE_OK);
    assert_int_equal(cache_lock_try(b, &f->request), CACHE_OK);
}

CACHE_TEST(owners_from_the_systems_generator_differ)
{
    f->options.hooks.random = NULL;
    cache_client *cache = cache_open(&f->request, &f->options);
    cache_lock *first = cache_lock_new(cache, &f->request, "x", MINUTE);
    cache_lock *second = cache_lock_new(cache, &f->request, "x", MINUTE);
    assert_int_equal(cache_lock_try(first, &f->request), CACHE_OK);
    assert_int_equal(cache_lock_release(second, &f->request), CACHE_NO);
    cache_lock_free(first);
    cache_lock_free(second);
    cache_close(cache);
}

CACHE_TEST(it_lasts_for_its_ttl_from_when_it_was_taken)
{
    f->now += HOUR;
    cache_lock_try(a, &f->request);
    f->now += MINUTE - 1;
    assert_int_equal(cache_lock_try(b, &f->request), CACHE_NO);
    f->now += 1;
    assert_int_equal(cache_lock_try(b, &f->request), CACHE_OK);
}

CACHE_TEST(a_holder_whose_time_ran_out_leaves_its_successor_alone)
{
    cache_lock_try(a, &f->request);
    f->now += MINUTE;
    cache_lock_try(b, &f->request);
    assert_int_equal(cache_lock_release(a, &f->request), CACHE_NO);
    assert_int_equal(cache_lock_try(a, &f->request), CACHE_NO);
}

CACHE_TEST(a_store_that_fails_or_is_full_gives_an_error)
{
    f->forced = CACHE_ERROR;
    assert_int_equal(cache_lock_try(a, &f->request), CACHE_ERROR);
    assert_int_equal(cache_lock_wait(a, &f->request), CACHE_ERROR);
    assert_int_equal(cache_lock_release(a, &f->request), CACHE_ERROR);
    assert_int_equal(f->request.cause, CACHE_CAUSE_STORE);
    f->forced = CACHE_FULL;
    assert_int_equal(cache_lock_try(a, &f->request), CACHE_ERROR);
    assert_int_equal(f->request.cause, CACHE_CAUSE_FULL);
}

CACHE_TEST(no_lock_is_made_that_could_not_be_trusted)
{
    assert_null(cache_lock_new(f->cache, &f->request, "x", 0));
    f->no_randomness = true;
    assert_null(cache_lock_new(f->cache, &f->request, "x", MINUTE));
    f->no_randomness = false;
    f->claimed_flags = CACHE_EVICTS;
    assert_null(cache_lock_new(f->cache, &f->request, "x", MINUTE));
    f->claimed_flags = 0;

    static cache_driver partial;
    partial = *f->options.driver;
    partial.add = NULL;
    f->options.driver = &partial;
    reopen(f);
    assert_null(cache_lock_new(f->cache, &f->request, "x", MINUTE));
    assert_int_equal(f->request.cause, CACHE_CAUSE_INVALID);
}

CACHE_TEST(a_long_wait_tries_every_50_ms_until_it_has_the_lock)
{
    cache_lock_try(a, &f->request);
    assert_int_equal(cache_lock_wait(b, &f->request), CACHE_OK);
    assert_in_range(f->now, START + MINUTE, START + MINUTE + 50);
    assert_in_range(f->sleeps, MINUTE / 50, MINUTE / 50 + 100);
}

CACHE_TEST(wait_ends_at_its_deadline)
{
    cache_lock_try(a, &f->request);
    f->request = cache_within(f->cache, 600);
    assert_int_equal(cache_lock_wait(b, &f->request), CACHE_ERROR);
    assert_int_equal(f->request.cause, CACHE_CAUSE_DEADLINE);
    assert_int_equal(f->now, START + 600);
    assert_int_equal(cache_lock_release(a, &f->request), CACHE_OK);
    assert_int_equal(cache_lock_try(a, &(cache_request){0}), CACHE_OK); /* b has left the line */
}

CACHE_TEST(a_store_with_no_room_for_a_line_still_passes_the_lock_on)
{
    cache_options options = {
        .config.target = "max_size=1", .hooks = f->options.hooks, .manual_ticks = true};
    cache_client *cache = cache_open(&f->request, &options);
    cache_lock *lock = cache_lock_new(cache, &f->request, "x", 1010);
    assert_int_equal(cache_lock_wait(lock, &f->request), CACHE_OK);
    assert_int_equal(cache_lock_wait(lock, &f->request), CACHE_OK);
    assert_true(f->now >= START + 1010);
    cache_lock_free(lock);
    cache_close(cache);
}

static void *cancel_once_it_has_tried(void *argument)
{
    fixture *f = argument;
    AWAIT(f->calls[ADD] >= 2);
    cache_cancel(f->cache, &f->request);
    return NULL;
}

/* With real waits and a clock that stands still, nothing else could end it. */
CACHE_TEST(wait_is_cancelled_from_another_thread)
{
    cache_lock_try(a, &f->request);
    f->options.hooks.sleep = NULL;
    reopen(f);
    cache_lock *lock = cache_lock_new(f->cache, &f->request, "import", MINUTE);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_once_it_has_tried, f), 0);
    assert_int_equal(cache_lock_wait(lock, &f->request), CACHE_ERROR);
    assert_int_equal(f->request.cause, CACHE_CAUSE_CANCELLED);
    pthread_join(thread, NULL);
    cache_lock_free(lock);
}

CACHE_TEST(release_works_after_the_callers_work_was_cancelled_and_ran_late)
{
    f->request = cache_within(f->cache, SECOND);
    cache_lock_try(a, &f->request);
    cache_cancel(f->cache, &f->request);
    f->now += 2 * SECOND;
    assert_int_equal(cache_lock_release(a, &f->request), CACHE_OK);
    assert_int_equal(f->last_timeout_ms, SECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(try_says_at_once_that_it_is_held_even_to_the_holder),
        WITH_FIXTURE(only_the_holder_can_release_it),
        WITH_FIXTURE(owners_from_the_systems_generator_differ),
        WITH_FIXTURE(it_lasts_for_its_ttl_from_when_it_was_taken),
        WITH_FIXTURE(a_holder_whose_time_ran_out_leaves_its_successor_alone),
        WITH_FIXTURE(a_store_that_fails_or_is_full_gives_an_error),
        WITH_FIXTURE(no_lock_is_made_that_could_not_be_trusted),
        WITH_FIXTURE(a_long_wait_tries_every_50_ms_until_it_has_the_lock),
        WITH_FIXTURE(wait_ends_at_its_deadline),
        WITH_FIXTURE(a_store_with_no_room_for_a_line_still_passes_the_lock_on),
        WITH_FIXTURE(wait_is_cancelled_from_another_thread),
        WITH_FIXTURE(release_works_after_the_callers_work_was_cancelled_and_ran_late),
    };
    return RUN_ON_EACH_STORE(tests);
}
