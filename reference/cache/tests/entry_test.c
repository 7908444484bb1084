/* Entries and their tags. */
#include "entries.h"

#include "client.h"

#include <string.h>

#define DAY (INT64_C(24) * HOUR)

static const char *const red_tag[] = {"red", NULL}, *const both_tags[] = {"red", "round", NULL};
static const cache_policy plain = {.ttl_ms = MINUTE};
static const cache_policy red = {.ttl_ms = MINUTE, .tags = red_tag};
static const cache_policy both = {.ttl_ms = MINUTE, .tags = both_tags};

static void invalidate_elsewhere(fixture *f, const char *tag)
{
    cache_client *other = another_instance(f);
    assert_int_equal(cache_invalidate_tag(other, &(cache_request){0}, tag), CACHE_OK);
    cache_close(other);
}

CACHE_TEST(an_entry_is_kept_for_its_ttl_apart_from_the_value_of_its_name)
{
    set(f, "a", HOUR, 9);
    assert_int_equal(entry(f, "a", &plain, 1), 1);
    f->now += MINUTE - 1;
    assert_int_equal(entry(f, "a", &plain, 2), 1);
    assert_int_equal(entry_get(f, "a"), 1);
    f->now += 1;
    assert_int_equal(entry_get(f, "a"), MISS);
    assert_int_equal(entry(f, "a", &plain, 3), 3);
    assert_int_equal(cache_entry_delete(f->cache, &f->request, "a"), CACHE_OK);
    assert_int_equal(entry_get(f, "a"), MISS);
    assert_int_equal(get(f, "a"), 9);
}

CACHE_TEST(one_call_ends_every_entry_with_the_tag_and_no_other)
{
    entry(f, "apple", &both, 1);
    entry_set(f, "brick", &red, 2);
    entry(f, "sky", &plain, 3);
    invalidate_elsewhere(f, "round");
    assert_int_equal(entry_get(f, "apple"), MISS);
    assert_int_equal(entry_get(f, "brick"), 2);
    assert_int_equal(entry(f, "apple", &both, 4), 4);

    f->calls[DELETE] = 0;
    invalidate_elsewhere(f, "red");
    assert_int_equal(f->calls[DELETE], 1);
    assert_int_equal(entry(f, "apple", &both, 5), 5);
    assert_int_equal(entry_get(f, "brick"), MISS); /* though the tag has a stamp again */
    assert_int_equal(entry_get(f, "sky"), 3);
}

CACHE_TEST(a_hit_reads_the_row_and_each_stamp)
{
    entry(f, "a", &both, 1);
    memset(f->calls, 0, sizeof f->calls);
    assert_int_equal(entry(f, "a", &both, 2), 1);
    assert_int_equal(f->calls[GET], 4);
    assert_int_equal(f->calls[SET] + f->calls[ADD] + f->calls[EXTEND], 0);
}

CACHE_TEST(an_entry_that_lacks_a_tag_of_the_readers_is_a_miss)
{
    entry(f, "a", &red, 1);
    assert_int_equal(entry(f, "a", &both, 2), 2);
    assert_int_equal(entry(f, "a", &red, 3), 2);
}

static void invalidate_red(fixture *f)
{
    invalidate_elsewhere(f, "red");
}

static void delete_a(fixture *f)
{
    cache_entry_delete(f->cache, &f->request, "a");
}

static void set_a(fixture *f)
{
    entry_set(f, "a", &red, 7);
}

static void (*const writes[])(fixture *f) = {invalidate_red, delete_a, set_a};

CACHE_TEST(a_write_during_a_load_wins)
{
    for (int i = 0; i < 3; i++) {
        reading r = {f->cache, "a", &red, &(loader){.number = 1, .during = writes[i], .f = f}};
        read_entry(&r);
        assert_int_equal(r.got, 1);
        assert_int_equal(entry_get(f, "a"), writes[i] == set_a ? 7 : MISS);
    }
}

static void (*late_write)(fixture *f);

static void after_the_last_check(fixture *f)
{
    f->after[GET] = late_write;
}

CACHE_TEST(a_value_that_is_written_late_is_never_served)
{
    for (int i = 1; i < 3; i++) {
        late_write = writes[i];
        f->calls[SET] = 0;
        reading r = {f->cache, "a", &plain,
                     &(loader){.number = 1, .during = after_the_last_check, .f = f}};
        read_entry(&r);
        assert_int_equal(f->calls[SET], late_write == set_a ? 3 : 1);
        assert_int_equal(entry_get(f, "a"), MISS);
    }
}

static void race_two_readers(fixture *f, void (*between)(fixture *f), int expected)
{
    sem_t gate;
    sem_init(&gate, 0, 0);
    loader slow = {.number = 1, .gate = &gate};
    reading first = {f->cache, "a", &red, &slow};
    reading second = {f->cache, "a", &red, &(loader){.number = 2}};
    start_reading(&first);
    AWAIT(slow.runs);
    if (between)
        between(f);
    start_reading(&second);
    AWAIT(waiters(f) == 1);
    sem_post(&gate);
    assert_int_equal(finish_reading(&first), 1);
    assert_int_equal(finish_reading(&second), expected);
}

CACHE_TEST(threads_share_a_load)
{
    race_two_readers(f, NULL, 1);
}

CACHE_TEST(but_not_one_that_began_before_an_invalidation)
{
    race_two_readers(f, invalidate_red, 2);
}

CACHE_TEST(a_stamp_in_use_does_not_lapse)
{
    const cache_policy weekly = {.ttl_ms = 7 * DAY, .tags = red_tag};
    for (int week = 1; week < 8; week++) {
        assert_int_equal(entry(f, "a", &weekly, week), week);
        entry(f, "short", &red, 0);
        f->now += 7 * DAY - 1;
        assert_int_equal(entry_get(f, "a"), week);
        f->now += 1;
    }
}

CACHE_TEST(tags_work_with_get_set_and_delete_alone)
{
    cache_driver *driver = reopen_on_own_driver(f);
    driver->abi = 1;
    driver->add = NULL;
    driver->delete_if = NULL;
    entry(f, "a", &red, 1);
    entry(f, "b", &red, 2);
    assert_int_equal(entry_get(f, "a"), 1);
    invalidate_red(f);
    assert_int_equal(entry_get(f, "a"), MISS);
    assert_int_equal(f->calls[EXTEND], 0);
}

CACHE_TEST(a_failing_store_fails_a_write_but_not_a_load)
{
    f->forced = CACHE_ERROR;
    assert_int_equal(entry(f, "a", &red, 1), 1);
    assert_true(f->logs > 0);
    assert_refused(f, entry_set(f, "a", &red, 1), CACHE_CAUSE_STORE, "down");
    assert_refused(f, cache_invalidate_tag(f->cache, &f->request, "red"), CACHE_CAUSE_STORE,
                   "down");
    assert_int_equal(entry_get(f, "a"), FAILED);
}

CACHE_TEST(the_row_is_as_documented_and_any_damage_to_it_is_a_miss)
{
    uint8_t row[10 + 48 + 1] = {1, 0, 0, 0x03, 0xa3, 0x52, 0x95, 0x2a, 0x60, 1, [58] = '7'};
    cache_key stamp = cache_key_of("stamp", "a");
    memcpy(row + 10, &stamp, sizeof stamp);
    memset(row + 42, 'n', 16);
    f->last_key = stamp;
    overwrite_stored(f, row + 42, 16);
    for (size_t size = 0; size <= sizeof row; size++) {
        f->last_key = cache_key_of("entry", "a");
        overwrite_stored(f, row, size);
        assert_int_equal(entry_get(f, "a"), size == sizeof row ? 7 : MISS);
    }
    const size_t fields[] = {0, 1, 9, 10, 42, 58};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        row[fields[i]] ^= 0x80;
        f->last_key = cache_key_of("entry", "a");
        overwrite_stored(f, row, sizeof row);
        assert_int_equal(entry_get(f, "a"), MISS);
        row[fields[i]] ^= 0x80;
    }
    assert_int_equal(entry(f, "a", &plain, 7), 7);
    f->last_key = cache_key_of("entry", "a");
    assert_stored(f, row, sizeof row);
}

CACHE_TEST(a_bad_policy_is_refused)
{
    const char *tags[CACHE_MAX_TAGS + 2] = {0};
    for (int i = 0; i < CACHE_MAX_TAGS; i++)
        tags[i] = "t";
    cache_policy policy = {.ttl_ms = INT64_MAX, .tags = tags, .stale_ms = INT64_MAX};
    assert_int_equal(entry_set(f, "a", &policy, 1), CACHE_OK);
    assert_int_equal(entry_get(f, "a"), 1);
    tags[CACHE_MAX_TAGS] = "t";
    assert_refused(f, entry_set(f, "a", &policy, 1), CACHE_CAUSE_INVALID, "at most 32 tags");
    assert_refused(f, entry_set(f, "a", &(cache_policy){0}, 1), CACHE_CAUSE_INVALID, "ttl");
    assert_refused(f, entry_set(f, "a", &(cache_policy){.ttl_ms = 1, .stale_ms = -1}, 1),
                   CACHE_CAUSE_INVALID, "negative");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(an_entry_is_kept_for_its_ttl_apart_from_the_value_of_its_name),
        WITH_FIXTURE(one_call_ends_every_entry_with_the_tag_and_no_other),
        WITH_FIXTURE(a_hit_reads_the_row_and_each_stamp),
        WITH_FIXTURE(an_entry_that_lacks_a_tag_of_the_readers_is_a_miss),
        WITH_FIXTURE(a_write_during_a_load_wins),
        WITH_FIXTURE(a_value_that_is_written_late_is_never_served),
        WITH_FIXTURE(threads_share_a_load),
        WITH_FIXTURE(but_not_one_that_began_before_an_invalidation),
        WITH_FIXTURE(a_stamp_in_use_does_not_lapse),
        WITH_FIXTURE(tags_work_with_get_set_and_delete_alone),
        WITH_FIXTURE(a_failing_store_fails_a_write_but_not_a_load),
        WITH_FIXTURE(the_row_is_as_documented_and_any_damage_to_it_is_a_miss),
        WITH_FIXTURE(a_bad_policy_is_refused),
    };
    return RUN_ON_EACH_STORE(tests);
}
