/* Fencing tokens. */
#include "fixture.h"

#include "client.h"

#include <string.h>

static int64_t successors_token;

static cache_lock *take(fixture *f)
{
    cache_lock *lock = cache_lock_new(f->cache, &f->request, "a", MINUTE);
    assert_int_equal(cache_lock_try(lock, &f->request), CACHE_OK);
    return lock;
}

static int64_t token_of(fixture *f, cache_lock *lock)
{
    int64_t token;
    assert_int_equal(cache_lock_token(lock, &f->request, &token), CACHE_OK);
    assert_in_range(token, 1, INT64_C(1) << 53);
    return token;
}

static int64_t next_grant(fixture *f)
{
    cache_lock *lock = take(f);
    int64_t token = token_of(f, lock);
    assert_int_equal(cache_lock_release(lock, &f->request), CACHE_OK);
    cache_lock_free(lock);
    return token;
}

static cache_result ask(fixture *f, cache_lock *lock)
{
    return cache_lock_token(lock, &f->request, &(int64_t){0});
}

CACHE_TEST(a_grant_has_one_token_and_the_next_a_higher)
{
    cache_lock *lock = take(f);
    assert_int_equal(f->calls[INCREMENT], 0);
    int64_t first = token_of(f, lock);
    assert_int_equal(cache_lock_extend(lock, &f->request), CACHE_OK);
    assert_int_equal(token_of(f, lock), first);
    cache_lock_release(lock, &f->request);
    assert_int_equal(ask(f, lock), CACHE_NO);
    assert_int_equal(cache_lock_try(lock, &f->request), CACHE_OK);
    assert_true(token_of(f, lock) > first);
    cache_lock_free(lock);
}

CACHE_TEST(tokens_grow_across_restarts_and_prunes_whatever_the_clock)
{
    f->claimed_flags = CACHE_FOREVER;
    int64_t first = next_grant(f);
    f->driver->prune(f->store, &(cache_call){0}, INT64_C(7258118400000));
    f->now -= HOUR;
    reopen(f);
    assert_int_equal(next_grant(f), first + 1);
}

CACHE_TEST(tokens_grow_when_the_store_loses_either_row_or_both)
{
    int64_t last = next_grant(f);
    for (int loss = 0; loss < 3; loss++) {
        cache_key choice = cache_key_of("fence", ""), id = {0};
        cache_buffer bytes;
        cache_buffer_init(&bytes);
        f->driver->get(f->store, &(cache_call){0}, &choice, f->now, cache_buffer_sink(&bytes));
        assert_int_equal(bytes.size, 16);
        memcpy(id.bytes, bytes.data, bytes.size);
        cache_key counter = cache_key_beside("fence counter", &id);
        if (loss != 0)
            f->driver->delete_key(f->store, &(cache_call){0}, &choice);
        if (loss != 1)
            f->driver->delete_key(f->store, &(cache_call){0}, &counter);
        f->now += 1;
        int64_t token = next_grant(f);
        assert_in_range(token, last + 2, last + 1000); /* from a new seed */
        last = token;
    }
}

static void another_lock_draws(fixture *f)
{
    cache_lock *other = cache_lock_new(f->cache, &f->request, "b", MINUTE);
    cache_lock_try(other, &f->request);
    successors_token = token_of(f, other);
    cache_lock_free(other);
}

CACHE_TEST(two_that_start_the_counter_at_once_share_one)
{
    f->after[INCREMENT] = another_lock_draws;
    int64_t token = next_grant(f);
    assert_int_equal(token, successors_token + 1);
}

/* The holder's own clock does not move, so only the store can tell it. */
static void a_successor_comes_and_goes(fixture *f)
{
    f->now += MINUTE;
    successors_token = next_grant(f);
    f->now -= MINUTE;
}

CACHE_TEST(a_holder_that_is_overtaken_before_it_draws_gets_no_token)
{
    next_grant(f);
    cache_lock *lock = take(f);
    f->after[GET] = a_successor_comes_and_goes;
    assert_int_equal(ask(f, lock), CACHE_NO);
    assert_false(cache_lock_held(lock));
    assert_true(next_grant(f) > successors_token);
    cache_lock_free(lock);
}

static cache_lock *shared;

static void another_thread_retakes_it(fixture *f)
{
    cache_lock_release(shared, &f->request);
    successors_token = next_grant(f);
    assert_int_equal(cache_lock_try(shared, &f->request), CACHE_OK);
}

CACHE_TEST(a_token_drawn_for_one_grant_does_not_serve_the_contenders_next)
{
    next_grant(f);
    shared = take(f);
    f->after[INCREMENT] = another_thread_retakes_it;
    assert_int_equal(ask(f, shared), CACHE_NO);
    assert_true(token_of(f, shared) > successors_token);
    cache_lock_free(shared);
}

CACHE_TEST(a_failure_leaves_the_lock_held_and_a_missing_method_is_named)
{
    cache_driver *driver = reopen_on_own_driver(f);
    cache_lock *lock = take(f);
    f->forced = CACHE_ERROR;
    assert_refused(f, ask(f, lock), CACHE_CAUSE_STORE, "down");
    f->forced = CACHE_OK;
    assert_int_equal(ask(f, lock), CACHE_OK);
    driver->increment = NULL;
    assert_refused(f, ask(f, lock), CACHE_CAUSE_INVALID, "token needs the store's increment");
    cache_lock_free(lock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_grant_has_one_token_and_the_next_a_higher),
        WITH_FIXTURE(tokens_grow_across_restarts_and_prunes_whatever_the_clock),
        WITH_FIXTURE(tokens_grow_when_the_store_loses_either_row_or_both),
        WITH_FIXTURE(two_that_start_the_counter_at_once_share_one),
        WITH_FIXTURE(a_holder_that_is_overtaken_before_it_draws_gets_no_token),
        WITH_FIXTURE(a_token_drawn_for_one_grant_does_not_serve_the_contenders_next),
        WITH_FIXTURE(a_failure_leaves_the_lock_held_and_a_missing_method_is_named),
    };
    return RUN_ON_EACH_STORE(tests);
}
