/* Renewing a lock, by hand and in the background. The threads are real, and the clock is not. */
#include "fixture.h"

#include "lock_keeper.h"

#include <unistd.h>

enum {
    TTL = 30 /* short, since a keeper naps in real time for what is left of it */
};

static cache_lock *a, *b;
static atomic_int losses;
static sem_t stuck;

static int set_up(void **state)
{
    fixture_set_up(state);
    fixture *f = *state;
    f->options.manual_ticks = false;
    reopen_on_own_driver(f);
    a = cache_lock_new(f->cache, &f->request, "a", TTL);
    b = cache_lock_new(f->cache, &f->request, "a", TTL);
    losses = 0;
    sem_init(&stuck, 0, 0);
    return cache_lock_try(a, &f->request);
}

static int tear_down(void **state)
{
    cache_lock_free(a);
    cache_lock_free(b);
    return fixture_tear_down(state);
}

#undef WITH_FIXTURE
#define WITH_FIXTURE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

#define AWAIT_KEEPER(condition) \
    while (!(condition))        \
    usleep(500)

static void count_loss(void *user)
{
    (void)user;
    losses++;
}

static void keep_alive(fixture *f)
{
    assert_int_equal(cache_lock_keep_alive(a, &f->request, count_loss, NULL), CACHE_OK);
}

CACHE_TEST(extend_gives_the_holder_its_ttl_again)
{
    f->now += TTL - 1;
    assert_int_equal(cache_lock_extend(b, &f->request), CACHE_NO);
    assert_int_equal(cache_lock_extend(a, &f->request), CACHE_OK);
    f->now += TTL - 1;
    assert_true(cache_lock_held(a));
    assert_int_equal(cache_lock_try(b, &f->request), CACHE_NO);
    f->now += 1;
    assert_false(cache_lock_held(a));
    assert_int_equal(cache_lock_extend(a, &f->request), CACHE_NO);
    assert_int_equal(cache_lock_try(b, &f->request), CACHE_OK);
}

static void take_a_while(fixture *f)
{
    f->now += 10 * SECOND;
}

CACHE_TEST(a_hold_is_timed_from_before_the_call_and_ends_a_hundredth_early)
{
    cache_lock *slow = cache_lock_new(f->cache, &f->request, "slow", MINUTE);
    assert_false(cache_lock_held(slow));
    f->after[ADD] = take_a_while;
    cache_lock_try(slow, &f->request);
    f->now = START + MINUTE - 601;
    assert_true(cache_lock_held(slow));
    f->now += 1;
    assert_false(cache_lock_held(slow));
    cache_lock_free(slow);
}

static void release_it(fixture *f)
{
    cache_lock_release(a, &f->request);
}

CACHE_TEST(a_renewal_that_returns_after_a_release_does_not_count)
{
    f->after[EXTEND] = release_it;
    cache_lock_extend(a, &f->request);
    assert_false(cache_lock_held(a));
}

static void renew_a_little_later(fixture *f)
{
    f->now += 10;
    assert_int_equal(cache_lock_extend(a, &f->request), CACHE_OK);
    f->now = START + TTL;
    assert_false(cache_lock_held(a));
}

CACHE_TEST(of_renewals_that_overlap_only_the_earlier_is_believed)
{
    f->after[EXTEND] = renew_a_little_later;
    assert_int_equal(cache_lock_extend(a, &f->request), CACHE_OK);
}

static int64_t time_left(void)
{
    pthread_mutex_lock(&a->mutex);
    int64_t left = cache_grant_time_left(a);
    pthread_mutex_unlock(&a->mutex);
    return left;
}

CACHE_TEST(a_keeper_holds_it_for_many_ttls_and_a_release_is_no_loss)
{
    keep_alive(f);
    keep_alive(f); /* takes the place of the first */
    for (int i = 1; i <= 6; i++) {
        f->now += TTL / 2;
        AWAIT_KEEPER(time_left() == TTL);
        assert_int_equal(f->calls[EXTEND], i);
        assert_int_equal(cache_lock_try(b, &f->request), CACHE_NO);
    }
    assert_int_equal(cache_lock_release(a, &f->request), CACHE_OK);
    assert_int_equal(losses, 0);
    assert_int_equal(cache_lock_keep_alive(a, &f->request, count_loss, NULL), CACHE_NO);
}

CACHE_TEST(a_keeper_tries_again_after_a_failure)
{
    keep_alive(f);
    f->forced = CACHE_ERROR;
    f->now += TTL / 2;
    AWAIT_KEEPER(f->logs == 1);
    f->forced = CACHE_OK;
    f->now += TTL / 4;
    AWAIT_KEEPER(time_left() == TTL);
    assert_int_equal(losses, 0);
}

CACHE_TEST(a_refused_renewal_is_told_before_the_ttl_is_over)
{
    keep_alive(f);
    f->driver->clear(f->store, &(cache_call){0});
    f->now += TTL / 2;
    AWAIT_KEEPER(losses);
    assert_false(cache_lock_held(a));
    assert_int_equal(cache_lock_release(a, &f->request), CACHE_NO);
    assert_int_equal(losses, 1);
}

static void get_stuck(fixture *f)
{
    f->now = START + TTL;
    sem_wait(&stuck);
}

CACHE_TEST(the_loss_is_told_while_a_renewal_is_stuck_and_stays_told)
{
    f->after[EXTEND] = get_stuck;
    keep_alive(f);
    f->now += TTL / 2;
    AWAIT_KEEPER(losses);
    sem_post(&stuck);
    cache_keeper_dismiss(a);
    assert_false(cache_lock_held(a));
    assert_int_equal(losses, 1);
}

CACHE_TEST(a_hold_that_lapsed_is_lost_even_if_the_contender_takes_it_again)
{
    keep_alive(f);
    f->now += TTL;
    assert_int_equal(cache_lock_try(a, &f->request), CACHE_OK);
    AWAIT_KEEPER(losses);
    assert_true(cache_lock_held(a));
}

CACHE_TEST(what_renewal_needs_is_named)
{
    f->cache->manual_ticks = true;
    assert_refused(f, cache_lock_keep_alive(a, &f->request, NULL, NULL), CACHE_CAUSE_INVALID,
                   "manual_ticks");
    f->own_spy.abi = 1;
    assert_refused(f, cache_lock_keep_alive(a, &f->request, NULL, NULL), CACHE_CAUSE_INVALID,
                   "needs the store's extend");
    assert_refused(f, cache_lock_extend(a, &f->request), CACHE_CAUSE_INVALID,
                   "needs the store's extend");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(extend_gives_the_holder_its_ttl_again),
        WITH_FIXTURE(a_hold_is_timed_from_before_the_call_and_ends_a_hundredth_early),
        WITH_FIXTURE(a_renewal_that_returns_after_a_release_does_not_count),
        WITH_FIXTURE(of_renewals_that_overlap_only_the_earlier_is_believed),
        WITH_FIXTURE(a_keeper_holds_it_for_many_ttls_and_a_release_is_no_loss),
        WITH_FIXTURE(a_keeper_tries_again_after_a_failure),
        WITH_FIXTURE(a_refused_renewal_is_told_before_the_ttl_is_over),
        WITH_FIXTURE(the_loss_is_told_while_a_renewal_is_stuck_and_stays_told),
        WITH_FIXTURE(a_hold_that_lapsed_is_lost_even_if_the_contender_takes_it_again),
        WITH_FIXTURE(what_renewal_needs_is_named),
    };
    return RUN_ON_EACH_STORE(tests);
}
