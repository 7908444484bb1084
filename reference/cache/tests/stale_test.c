/* Stale entries: served while one caller refreshes, and when the refresh fails. */
#include "entries.h"

#include <unistd.h>

static const char *const tags[] = {"t", NULL};
static const cache_policy lenient = {
    .ttl_ms = MINUTE, .tags = tags, .stale_ms = MINUTE, .stale_on_error_ms = HOUR};

static void keep_1_and_pass(fixture *f, int64_t ms_past_ttl)
{
    assert_int_equal(entry_set(f, "a", &lenient, 1), CACHE_OK);
    f->now += MINUTE + ms_past_ttl;
}

/* Reads from an instance of its own, with a load that gives the number. */
static void assert_reads(fixture *f, int number, int expected, bool stale, int runs)
{
    loader load = {.number = number};
    reading r = {another_instance(f), "a", &lenient, &load};
    read_entry(&r);
    cache_close(r.cache);
    assert_int_equal(r.got, expected);
    assert_int_equal(r.stale, stale);
    assert_int_equal(load.runs, runs);
}

static void others_get_it_stale(fixture *f)
{
    assert_reads(f, 9, 1, true, 0);
    assert_int_equal(f->sleeps, 0);
}

static int read_with(fixture *f, int number, void (*during)(fixture *f))
{
    reading r = {f->cache, "a", &lenient, &(loader){.number = number, .during = during, .f = f}};
    read_entry(&r);
    return r.got;
}

CACHE_TEST(one_caller_refreshes_while_other_instances_get_the_stale_value)
{
    keep_1_and_pass(f, 0);
    assert_int_equal(entry_get(f, "a"), MISS);
    assert_int_equal(read_with(f, 2, others_get_it_stale), 2);
    assert_reads(f, 9, 2, false, 0);
}

static int countdown;
static loader *everyones;

static void another_reads_at_zero(fixture *f)
{
    if (countdown-- > 0) {
        f->after[GET] = another_reads_at_zero;
        return;
    }
    reading r = {another_instance(f), "a", &lenient, everyones};
    read_entry(&r);
    cache_close(r.cache);
}

CACHE_TEST(there_is_one_refresh_wherever_another_instance_cuts_in)
{
    int gap = 0;
    do {
        keep_1_and_pass(f, 0);
        loader load = {.number = 2};
        everyones = &load;
        countdown = gap++;
        f->after[GET] = another_reads_at_zero;
        read_entry(&(reading){f->cache, "a", &lenient, &load});
        assert_int_equal(load.runs, 1);
    } while (!atomic_exchange(&f->after[GET], NULL));
    assert_true(gap > 8);
}

static void outlast_the_permit(fixture *f)
{
    f->now += 30 * SECOND - 1;
    assert_reads(f, 9, 1, true, 0);
    f->now += 1;
    assert_reads(f, 3, 3, false, 1);
}

CACHE_TEST(a_refresh_that_never_ends_is_taken_over)
{
    keep_1_and_pass(f, 0);
    assert_int_equal(read_with(f, FAILED, outlast_the_permit), 3);
}

CACHE_TEST(a_failed_refresh_serves_stale_and_spares_the_source_for_a_second)
{
    for (int64_t overdue = 0; overdue <= MINUTE; overdue += MINUTE) {
        keep_1_and_pass(f, overdue);
        assert_reads(f, FAILED, 1, true, 1);
        assert_string_equal(f->last_log, "refresh: the database is down");
        f->now += SECOND - 1;
        assert_reads(f, 2, 1, true, 0);
        f->now += 1;
        assert_reads(f, 2, 2, false, 1);
    }
}

CACHE_TEST(past_stale_on_error_the_error_is_the_callers)
{
    keep_1_and_pass(f, HOUR - 1);
    assert_reads(f, FAILED, 1, true, 1);
    f->now += 1;
    assert_reads(f, FAILED, FAILED, false, 1);
}

CACHE_TEST(a_reader_goes_by_its_own_policy)
{
    keep_1_and_pass(f, 0);
    assert_int_equal(entry(f, "a", &(cache_policy){.ttl_ms = MINUTE}, FAILED), FAILED);
}

static atomic_int naps;

static void nap_in_no_time(void *user, int64_t ms)
{
    (void)user, (void)ms;
    naps++;
    usleep(200);
}

static void wait_for_a_refresh(fixture *f, int number, int expected)
{
    f->options.hooks.sleep = nap_in_no_time;
    keep_1_and_pass(f, MINUTE);
    sem_t gate;
    sem_init(&gate, 0, 0);
    loader slow = {.number = number, .gate = &gate}, unused = {.number = 9};
    reading first = {f->cache, "a", &lenient, &slow};
    reading second = {another_instance(f), "a", &lenient, &unused};
    start_reading(&first);
    AWAIT(slow.runs);
    naps = 0;
    start_reading(&second);
    AWAIT(naps);
    sem_post(&gate);
    assert_int_equal(finish_reading(&first), expected);
    assert_int_equal(finish_reading(&second), expected);
    assert_int_equal(second.stale, number == FAILED);
    assert_int_equal(unused.runs, 0);
    cache_close(second.cache);
}

CACHE_TEST(past_stale_ms_other_instances_wait_for_the_one_refresh)
{
    wait_for_a_refresh(f, 2, 2);
}

CACHE_TEST(and_get_the_stale_value_if_it_fails)
{
    wait_for_a_refresh(f, FAILED, 1);
}

static void another_runs_out_of_time(fixture *f)
{
    reading r = {another_instance(f), "a", &lenient, &(loader){.number = 9}};
    r.request = cache_within(r.cache, 100);
    read_entry(&r);
    assert_int_equal(r.got, 1);
    assert_true(r.stale);
    assert_int_equal(f->now, r.request.deadline);
    cache_close(r.cache);
}

CACHE_TEST(or_if_their_deadline_passes)
{
    keep_1_and_pass(f, MINUTE);
    assert_int_equal(read_with(f, 2, another_runs_out_of_time), 2);
}

static void invalidate(fixture *f)
{
    cache_invalidate_tag(f->cache, &f->request, "t");
}

CACHE_TEST(what_is_invalidated_is_not_served_stale)
{
    keep_1_and_pass(f, 0);
    invalidate(f);
    assert_reads(f, FAILED, FAILED, false, 1);
    keep_1_and_pass(f, 0);
    assert_int_equal(read_with(f, FAILED, invalidate), FAILED);
}

CACHE_TEST(nor_is_what_the_source_no_longer_has)
{
    keep_1_and_pass(f, 0);
    assert_reads(f, MISS, MISS, false, 1);
    assert_reads(f, FAILED, FAILED, false, 1);
}

static int refresh(fixture *f, int number, void (*during)(fixture *f))
{
    json_t *json = NULL;
    cache_result result =
        cache_entry_refresh(f->cache, &f->request, "a", &lenient, &cache_json_integer, &json,
                            load_number, &(loader){.number = number, .during = during, .f = f});
    return number_of(result, json);
}

static void a_second_refresh_does_nothing(fixture *f)
{
    assert_int_equal(refresh(f, 9, NULL), MISS);
}

CACHE_TEST(the_refresh_can_be_left_for_later)
{
    cache_policy later = lenient;
    later.refresh_later = true;
    assert_int_equal(refresh(f, 9, NULL), MISS);
    keep_1_and_pass(f, 0);
    assert_int_equal(entry(f, "a", &later, 9), 1);
    assert_int_equal(refresh(f, FAILED, NULL), FAILED);
    f->now += SECOND;
    assert_int_equal(refresh(f, 2, a_second_refresh_does_nothing), 2);
    assert_int_equal(refresh(f, 9, NULL), MISS);
    assert_int_equal(entry_get(f, "a"), 2);
}

CACHE_TEST(a_store_without_add_is_named)
{
    reopen_on_own_driver(f)->add = NULL;
    assert_int_equal(entry(f, "a", &lenient, 1), FAILED);
    assert_refused(f, CACHE_ERROR, CACHE_CAUSE_INVALID, "stale values needs the store's add");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(one_caller_refreshes_while_other_instances_get_the_stale_value),
        WITH_FIXTURE(there_is_one_refresh_wherever_another_instance_cuts_in),
        WITH_FIXTURE(a_refresh_that_never_ends_is_taken_over),
        WITH_FIXTURE(a_failed_refresh_serves_stale_and_spares_the_source_for_a_second),
        WITH_FIXTURE(past_stale_on_error_the_error_is_the_callers),
        WITH_FIXTURE(a_reader_goes_by_its_own_policy),
        WITH_FIXTURE(past_stale_ms_other_instances_wait_for_the_one_refresh),
        WITH_FIXTURE(and_get_the_stale_value_if_it_fails),
        WITH_FIXTURE(or_if_their_deadline_passes),
        WITH_FIXTURE(what_is_invalidated_is_not_served_stale),
        WITH_FIXTURE(nor_is_what_the_source_no_longer_has),
        WITH_FIXTURE(the_refresh_can_be_left_for_later),
        WITH_FIXTURE(a_store_without_add_is_named),
    };
    return RUN_ON_EACH_STORE(tests);
}
