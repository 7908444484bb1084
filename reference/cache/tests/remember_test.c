/* Remember, and its single flight. */
#include "fixture.h"

/* A caller whose load stays in flight until it is landed. */
typedef struct leader {
    caller call;
    loader load;
    sem_t gate;
} leader;

static void take_off(leader *l, fixture *f, const char *name, int number, cache_request request)
{
    *l = (leader){.call = {f, name, &l->load, request}, .load = {number, .gate = &l->gate}};
    sem_init(&l->gate, 0, 0);
    start(&l->call);
    AWAIT(l->load.runs == 1);
}

static int land(leader *l)
{
    sem_post(&l->gate);
    return finish(&l->call);
}

static void join(caller *c)
{
    int before = waiters(c->f);
    start(c);
    AWAIT(waiters(c->f) > before);
}

static void take_an_hour(fixture *f)
{
    f->now += HOUR;
}

CACHE_TEST(it_loads_once_and_the_ttl_starts_when_the_load_ends)
{
    loader load = {1, .during = take_an_hour, .f = f};
    assert_int_equal(remember(f, "a", &load), 1);
    f->now += MINUTE - 1;
    assert_int_equal(remember(f, "a", &load), 1);
    assert_int_equal(load.runs, 1);
    f->now += 1;
    assert_int_equal(get(f, "a"), MISS);
}

static void assert_a_crowd_shares_one_load(fixture *f)
{
    leader first;
    caller rest[63];
    loader unused = {.number = 2};
    take_off(&first, f, "a", 1, (cache_request){0});
    for (int i = 0; i < 63; i++) {
        rest[i] = (caller){f, "a", .load = &unused};
        start(&rest[i]);
    }
    AWAIT(waiters(f) == 63);
    assert_int_equal(land(&first), 1);
    for (int i = 0; i < 63; i++)
        assert_int_equal(finish(&rest[i]), 1);
    assert_int_equal(unused.runs, 0);
}

CACHE_TEST(sixty_four_threads_share_one_load)
{
    assert_a_crowd_shares_one_load(f);
}

CACHE_TEST(they_share_it_even_when_the_store_fails)
{
    f->forced = CACHE_ERROR;
    assert_a_crowd_shares_one_load(f);
}

CACHE_TEST(they_share_it_through_the_near_cache)
{
    open_near(f, (cache_near_options){0});
    assert_a_crowd_shares_one_load(f);
    cache_near_stats stats = cache_near_count(f->near);
    assert_int_equal(stats.misses, 64);
    assert_int_equal(stats.coalesced, 63);
    assert_int_equal(stats.fills, 1);
    assert_int_equal(f->calls[GET], 1);
}

static void fly_another_caller(fixture *f)
{
    remember(f, "a", &(loader){.number = 1});
}

CACHE_TEST(no_second_load_when_a_caller_misses_just_as_the_flight_ends)
{
    loader late = {.number = 2};
    f->after[GET] = fly_another_caller;
    assert_int_equal(remember(f, "a", &late), 1);
    assert_int_equal(late.runs, 0);
}

CACHE_TEST(a_load_that_fails_or_finds_nothing_keeps_nothing)
{
    assert_int_equal(remember(f, "a", &(loader){.number = FAILED}), FAILED);
    assert_int_equal(f->request.cause, CACHE_CAUSE_CALLBACK);
    assert_string_equal(f->request.error, "the database is down");
    assert_int_equal(remember(f, "a", &(loader){.number = MISS}), MISS);
    assert_int_equal(f->calls[SET] + f->calls[ADD], 0);
}

CACHE_TEST(after_a_failed_load_one_waiter_loads_next)
{
    leader first;
    loader next = {.number = 2};
    caller b = {f, "a", .load = &next}, c = b;
    take_off(&first, f, "a", FAILED, (cache_request){0});
    join(&b);
    join(&c);
    assert_int_equal(land(&first), FAILED);
    assert_int_equal(finish(&b), 2);
    assert_int_equal(finish(&c), 2);
    assert_int_equal(next.runs, 1);
}

CACHE_TEST(a_waiter_that_gives_up_fails_nobody_else)
{
    leader first;
    loader unused = {.number = 2};
    caller patient = {f, "a", .load = &unused}, cancelled = patient, hurried = patient;
    take_off(&first, f, "a", 1, (cache_request){0});
    join(&patient);
    join(&cancelled);

    cache_cancel(f->cache, &cancelled.request);
    assert_int_equal(finish(&cancelled), FAILED);
    assert_int_equal(cancelled.request.cause, CACHE_CAUSE_CANCELLED);

    hurried.request = cache_within(f->cache, 95);
    start(&hurried);
    assert_int_equal(finish(&hurried), FAILED);
    assert_int_equal(hurried.request.cause, CACHE_CAUSE_DEADLINE);
    assert_int_equal(f->now, START + 95);

    assert_int_equal(land(&first), 1);
    assert_int_equal(finish(&patient), 1);
}

CACHE_TEST(a_waiter_gives_up_on_the_real_clock_too)
{
    f->options.hooks = (cache_hooks){0};
    reopen(f);
    leader first;
    take_off(&first, f, "a", 1, (cache_request){0});
    f->request = cache_within(f->cache, 2);
    assert_int_equal(remember(f, "a", &(loader){.number = 2}), FAILED);
    assert_int_equal(f->request.cause, CACHE_CAUSE_DEADLINE);
    assert_int_equal(land(&first), 1);
}

CACHE_TEST(a_leader_whose_deadline_passes_fails_nobody_else)
{
    leader first;
    caller waiter = {f, "a", .load = &(loader){.number = 2}};
    take_off(&first, f, "a", 1, cache_within(f->cache, SECOND));
    join(&waiter);
    f->now += 2 * SECOND;
    assert_int_equal(land(&first), 1);
    assert_int_equal(finish(&waiter), 1);
    assert_int_equal(f->calls[ADD], 1);
    assert_int_equal(f->last_timeout_ms, SECOND);
}

CACHE_TEST(a_failing_store_is_a_miss_and_is_logged_without_the_name)
{
    f->forced = CACHE_ERROR;
    assert_int_equal(remember(f, "secret", &(loader){.number = 1}), 1);
    assert_int_equal(f->logs, f->calls[GET] + f->calls[ADD]);
    assert_string_equal(f->last_log, "lease: the store is down");
    f->forced = CACHE_FULL;
    assert_int_equal(remember(f, "secret", &(loader){.number = 2}), 2);
    assert_string_equal(f->last_log, "lease: the store is full");
}

CACHE_TEST(a_store_that_uses_up_the_deadline_is_a_miss_too)
{
    f->forced = CACHE_ERROR;
    f->after[GET] = take_an_hour;
    f->request = cache_within(f->cache, SECOND);
    assert_int_equal(remember(f, "a", &(loader){.number = 1}), 1);
    assert_int_equal(f->logs, 1); /* it was not asked again with no time to answer */
}

CACHE_TEST(a_kept_value_that_is_corrupt_or_of_another_type_is_loaded_again)
{
    get(f, "a");
    overwrite_stored(f, "{\"cut", 5);
    assert_int_equal(remember(f, "a", &(loader){.number = 1}), 1);
    overwrite_stored(f, "\"text\"", 6);
    assert_int_equal(remember(f, "a", &(loader){.number = 2}), 2);
    assert_stored(f, "2", 1);
}

CACHE_TEST(a_loaded_value_that_does_not_encode_is_an_error)
{
    json_t *json = NULL;
    assert_int_equal(cache_remember(f->cache, &f->request, "a", HOUR, &cache_json_string, &json,
                                    load_number, &(loader){.number = 1}),
                     CACHE_ERROR);
    assert_null(json);
    assert_int_equal(f->calls[SET] + f->calls[ADD], 0);
}

static void remember_b_then_a(fixture *f)
{
    assert_int_equal(remember(f, "b", &(loader){.number = 2}), 2);
    assert_int_equal(remember(f, "a", &(loader){.number = 3}), FAILED);
    assert_int_equal(f->request.cause, CACHE_CAUSE_INVALID);
}

CACHE_TEST(a_load_may_remember_other_names_but_not_its_own)
{
    assert_int_equal(remember(f, "a", &(loader){1, .during = remember_b_then_a, .f = f}), 1);
    assert_int_equal(get(f, "b"), 2);
}

static void remember_b(fixture *f)
{
    assert_int_equal(remember(f, "b", &(loader){.number = 2}), 2);
}

CACHE_TEST(a_failed_load_is_not_blamed_on_a_store_error_that_it_never_saw)
{
    f->forced = CACHE_ERROR;
    assert_int_equal(remember(f, "a", &(loader){FAILED, .during = remember_b, .f = f}), FAILED);
    assert_int_equal(f->request.cause, CACHE_CAUSE_CALLBACK);
}

static void remember_a(fixture *f)
{
    json_t *json = NULL;
    cache_remember(f->cache, &(cache_request){0}, "a", MINUTE, &cache_json_any, &json, load_number,
                   &(loader){.number = 3});
    json_decref(json);
}

static caller other;

static void remember_b_whose_load_needs_a(fixture *f)
{
    join(&other);
    assert_int_equal(remember(f, "b", &(loader){.number = 4}), FAILED);
    assert_int_equal(f->request.cause, CACHE_CAUSE_INVALID);
}

CACHE_TEST(two_threads_whose_loads_need_each_other_do_not_hang)
{
    other = (caller){f, "b", .load = &(loader){2, .during = remember_a, .f = f}};
    assert_int_equal(
        remember(f, "a", &(loader){1, .during = remember_b_whose_load_needs_a, .f = f}), 1);
    assert_int_equal(finish(&other), 2);
}

CACHE_TEST(a_set_during_a_load_wins)
{
    leader stale;
    take_off(&stale, f, "a", 1, (cache_request){0});
    assert_int_equal(set(f, "a", HOUR, 2), CACHE_OK);
    assert_int_equal(land(&stale), 1);
    assert_int_equal(get(f, "a"), 2);
}

CACHE_TEST(a_delete_during_a_load_wins)
{
    leader stale;
    take_off(&stale, f, "a", 1, (cache_request){0});
    assert_int_equal(cache_delete(f->cache, &f->request, "a"), CACHE_OK);
    assert_int_equal(land(&stale), 1);
    assert_int_equal(get(f, "a"), MISS);
}

CACHE_TEST(a_caller_who_comes_after_the_delete_gets_a_fresh_load)
{
    leader stale;
    loader fresh = {.number = 2};
    caller before = {f, "a", .load = &fresh}, after = before;
    take_off(&stale, f, "a", 1, (cache_request){0});
    join(&before);
    cache_delete(f->cache, &f->request, "a");
    join(&after);
    assert_int_equal(fresh.runs, 0);
    land(&stale);
    assert_int_equal(finish(&before), 2); /* another process may have written before it came */
    assert_int_equal(finish(&after), 2);
    assert_int_equal(get(f, "a"), 2);
}

static leader *to_land;

static void land_the_leader(fixture *f)
{
    (void)f;
    land(to_land);
}

CACHE_TEST(a_load_that_ends_in_the_middle_of_a_delete_is_not_kept)
{
    static leader stale;
    take_off(to_land = &stale, f, "a", 1, (cache_request){0});
    f->after[DELETE] = land_the_leader;
    cache_delete(f->cache, &f->request, "a");
    assert_int_equal(get(f, "a"), MISS);
}

static pthread_t deleter;

static void *delete_a(void *argument)
{
    fixture *f = argument;
    cache_delete(f->cache, &(cache_request){0}, "a");
    return NULL;
}

static void start_a_delete(fixture *f)
{
    assert_int_equal(pthread_create(&deleter, NULL, delete_a, f), 0);
    AWAIT(users_of_last_key(f) == 2 || f->calls[DELETE]);
    assert_int_equal(f->calls[DELETE], 0);
}

CACHE_TEST(a_delete_waits_for_a_value_that_is_being_kept)
{
    f->after[ADD] = start_a_delete;
    assert_int_equal(remember(f, "a", &(loader){.number = 1}), 1);
    pthread_join(deleter, NULL);
    assert_int_equal(get(f, "a"), MISS);
    assert_int_equal(users_of_last_key(f), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(it_loads_once_and_the_ttl_starts_when_the_load_ends),
        WITH_FIXTURE(sixty_four_threads_share_one_load),
        WITH_FIXTURE(they_share_it_even_when_the_store_fails),
        WITH_FIXTURE(they_share_it_through_the_near_cache),
        WITH_FIXTURE(no_second_load_when_a_caller_misses_just_as_the_flight_ends),
        WITH_FIXTURE(a_load_that_fails_or_finds_nothing_keeps_nothing),
        WITH_FIXTURE(after_a_failed_load_one_waiter_loads_next),
        WITH_FIXTURE(a_waiter_that_gives_up_fails_nobody_else),
        WITH_FIXTURE(a_waiter_gives_up_on_the_real_clock_too),
        WITH_FIXTURE(a_leader_whose_deadline_passes_fails_nobody_else),
        WITH_FIXTURE(a_failing_store_is_a_miss_and_is_logged_without_the_name),
        WITH_FIXTURE(a_store_that_uses_up_the_deadline_is_a_miss_too),
        WITH_FIXTURE(a_kept_value_that_is_corrupt_or_of_another_type_is_loaded_again),
        WITH_FIXTURE(a_loaded_value_that_does_not_encode_is_an_error),
        WITH_FIXTURE(a_load_may_remember_other_names_but_not_its_own),
        WITH_FIXTURE(a_failed_load_is_not_blamed_on_a_store_error_that_it_never_saw),
        WITH_FIXTURE(two_threads_whose_loads_need_each_other_do_not_hang),
        WITH_FIXTURE(a_set_during_a_load_wins),
        WITH_FIXTURE(a_delete_during_a_load_wins),
        WITH_FIXTURE(a_caller_who_comes_after_the_delete_gets_a_fresh_load),
        WITH_FIXTURE(a_load_that_ends_in_the_middle_of_a_delete_is_not_kept),
        WITH_FIXTURE(a_delete_waits_for_a_value_that_is_being_kept),
    };
    return RUN_ON_EACH_STORE(tests);
}
