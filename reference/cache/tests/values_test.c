/* Opening, Get, Set, Delete, codecs, deadlines and pruning. */
#include "fixture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

CACHE_TEST(a_value_is_kept_until_its_ttl_or_a_delete)
{
    assert_int_equal(get(f, "a"), MISS);
    assert_int_equal(set(f, "a", SECOND, 1), CACHE_OK);
    assert_int_equal(set(f, "b", HOUR, 2), CACHE_OK);
    f->now += SECOND - 1;
    assert_int_equal(get(f, "a"), 1);
    f->now += 1;
    assert_int_equal(get(f, "a"), MISS);

    assert_int_equal(get(f, "b"), 2);
    assert_int_equal(cache_delete(f->cache, &f->request, "b"), CACHE_OK);
    assert_int_equal(get(f, "b"), MISS);
    assert_int_equal(cache_delete(f->cache, &f->request, "b"), CACHE_OK);
}

CACHE_TEST(with_no_store_given_it_uses_memory_of_its_own)
{
    f->options = (cache_options){0};
    reopen(f);
    assert_int_equal(set(f, "a", HOUR, 1), CACHE_OK);
    assert_int_equal(get(f, "a"), 1);
    reopen(f);
    assert_int_equal(get(f, "a"), MISS);
}

CACHE_TEST(bad_options_are_refused_with_the_cause)
{
    const char *spaces[] = {"", "9a", "_a", "Cache", "a\"b", "a23456789012345678901234567890123"};
    for (size_t i = 0; i < sizeof spaces / sizeof *spaces; i++) {
        assert_null(cache_open(&f->request, &(cache_options){.config.space = spaces[i]}));
        assert_non_null(strstr(f->request.error, "space"));
    }
    assert_null(cache_open(&f->request, &(cache_options){.store = f}));
    assert_int_equal(f->request.cause, CACHE_CAUSE_INVALID);
    assert_null(cache_open(&f->request, &(cache_options){.config.target = "huge"}));
    assert_int_equal(f->request.cause, CACHE_CAUSE_STORE);
    assert_non_null(strstr(f->request.error, "max_size"));
}

/* The digests are from sha256sum. */
CACHE_TEST(the_store_sees_the_hash_of_a_kind_and_the_name)
{
    get(f, "report");
    assert_last_key(f, "213c3bc0a32f46d807c155cb94cc02bb7523bda895fe6760112564a416a9e840");
    get(f, "");
    assert_last_key(f, "2ac3e771679dfe9ec82b8748f6f7718f3ad0e4eaafabc9f68f4bc25187a5f230");

    cache_lock *lock = cache_lock_new(f->cache, &f->request, "report", SECOND);
    assert_int_equal(cache_lock_try(lock, &f->request), CACHE_OK);
    assert_last_key(f, "0d645c9d8c622ee1b986a4fe420a304329f6b00217da3efaaed74e0d20870fc5");
    cache_lock_free(lock);

    open_near(f, (cache_near_options){0});
    near_put(f->near, "report", SECOND, 1, NULL);
    assert_last_key(f, "fc5936eb327411cd5745a89a5a7db2424134e7f05be7cc12985bd2c2d3b9e71a");
    assert_int_equal(get(f, "report"), MISS);
}

CACHE_TEST(the_stores_errors_are_passed_on)
{
    f->forced = CACHE_ERROR;
    assert_int_equal(get(f, "a"), FAILED);
    assert_int_equal(set(f, "a", SECOND, 1), CACHE_ERROR);
    assert_int_equal(cache_delete(f->cache, &f->request, "a"), CACHE_ERROR);
    assert_int_equal(f->request.cause, CACHE_CAUSE_STORE);
    assert_string_equal(f->request.error, "the store is down");

    f->forced = CACHE_FULL;
    assert_int_equal(set(f, "a", SECOND, 1), CACHE_ERROR);
    assert_int_equal(f->request.cause, CACHE_CAUSE_FULL);
}

CACHE_TEST(a_ttl_of_zero_or_less_is_refused_and_nothing_is_written)
{
    assert_int_equal(set(f, "a", 0, 1), CACHE_ERROR);
    assert_int_equal(set(f, "a", -1, 1), CACHE_ERROR);
    assert_int_equal(f->request.cause, CACHE_CAUSE_INVALID);
    loader load = {.number = 1};
    json_t *json;
    assert_int_equal(
        cache_remember(f->cache, &f->request, "a", 0, &cache_json_any, &json, load_number, &load),
        CACHE_ERROR);
    assert_int_equal(load.runs + f->calls[SET], 0);
}

CACHE_TEST(an_endless_ttl_stops_at_the_year_2200)
{
    assert_int_equal(set(f, "a", INT64_MAX, 1), CACHE_OK);
    f->now = INT64_C(7258118400000) - 1;
    assert_int_equal(get(f, "a"), 1);
    f->now += 1;
    assert_int_equal(get(f, "a"), MISS);
}

CACHE_TEST(values_are_stored_as_bare_json)
{
    json_t *user = json_pack("{s:s,s:[i,b]}", "name", "Zoë", "tags", 7, true), *back;
    assert_int_equal(cache_set(f->cache, &f->request, "u", HOUR, &cache_json_object, &user),
                     CACHE_OK);
    const char *text = "{\"name\":\"Zoë\",\"tags\":[7,true]}";
    assert_stored(f, text, strlen(text));
    assert_int_equal(cache_get(f->cache, &f->request, "u", &cache_json_object, &back), CACHE_OK);
    assert_true(json_equal(user, back));
    json_decref(user);
    json_decref(back);
}

CACHE_TEST(raw_bytes_come_back_whole_at_any_size)
{
    static char bytes[70000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(i % 251);
    const size_t sizes[] = {0, 1, 511, 512, 513, sizeof bytes};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        cache_bytes in = {bytes, sizes[i]}, out;
        assert_int_equal(cache_set(f->cache, &f->request, "a", HOUR, &cache_raw, &in), CACHE_OK);
        assert_int_equal(cache_get(f->cache, &f->request, "a", &cache_raw, &out), CACHE_OK);
        assert_int_equal(out.size, in.size);
        assert_memory_equal(out.data, bytes, out.size);
        assert_int_equal(((char *)out.data)[out.size], '\0');
        free(out.data);
    }
}

CACHE_TEST(each_json_codec_takes_only_its_type)
{
    const char *texts[] = {"{}", "[]", "\"a\\u0000\"", "1", "1.5", "false", "null", "{", ""};
    const struct {
        const cache_codec *codec;
        const char *takes;
    } codecs[] = {
        {&cache_json_object, "y........"}, {&cache_json_array, ".y......."},
        {&cache_json_string, "..y......"}, {&cache_json_integer, "...y....."},
        {&cache_json_number, "...yy...."}, {&cache_json_boolean, ".....y..."},
        {&cache_json_any, "yyyyyyy.."},
    };
    get(f, "a");
    for (size_t t = 0; t < sizeof texts / sizeof *texts; t++) {
        overwrite_stored(f, texts[t], strlen(texts[t]));
        for (size_t c = 0; c < sizeof codecs / sizeof *codecs; c++) {
            json_t *json = NULL;
            assert_int_equal(cache_get(f->cache, &f->request, "a", codecs[c].codec, &json),
                             codecs[c].takes[t] == 'y' ? CACHE_OK : CACHE_NO);
            json_decref(json);
        }
    }
}

CACHE_TEST(a_value_that_does_not_encode_is_an_error)
{
    json_t *text = json_string("seven"), *none = NULL, *loop = json_array(), *inner = json_array();
    json_array_append(loop, inner);
    json_array_append(inner, loop);
    assert_int_equal(cache_set(f->cache, &f->request, "a", HOUR, &cache_json_integer, &text),
                     CACHE_ERROR);
    assert_int_equal(cache_set(f->cache, &f->request, "a", HOUR, &cache_json_any, &none),
                     CACHE_ERROR);
    assert_int_equal(cache_set(f->cache, &f->request, "a", HOUR, &cache_json_any, &loop),
                     CACHE_ERROR);
    assert_int_equal(f->request.cause, CACHE_CAUSE_INVALID);
    assert_int_equal(f->calls[SET], 0);
    json_array_clear(inner);
    json_decref(inner);
    json_decref(loop);
    json_decref(text);
}

CACHE_TEST(a_store_call_gets_what_is_left_of_the_deadline)
{
    get(f, "a");
    assert_int_equal(f->last_timeout_ms, 0);
    f->request = cache_within(f->cache, 500);
    f->now += 200;
    get(f, "a");
    assert_int_equal(f->last_timeout_ms, 300);
    f->now += 299;
    set(f, "a", HOUR, 1);
    assert_int_equal(f->last_timeout_ms, 1);
}

CACHE_TEST(a_spent_or_cancelled_request_does_not_reach_the_store)
{
    f->request = cache_within(f->cache, 0);
    assert_int_equal(get(f, "a"), FAILED);
    assert_int_equal(set(f, "a", HOUR, 1), CACHE_ERROR);
    assert_int_equal(remember(f, "a", &(loader){.number = 1}), FAILED);
    assert_int_equal(f->request.cause, CACHE_CAUSE_DEADLINE);

    f->request = (cache_request){0};
    assert_int_equal(cache_check(f->cache, &f->request), CACHE_OK);
    cache_cancel(f->cache, &f->request);
    assert_int_equal(cache_delete(f->cache, &f->request, "a"), CACHE_ERROR);
    assert_int_equal(f->request.cause, CACHE_CAUSE_CANCELLED);
    assert_int_equal(f->calls[GET] + f->calls[SET] + f->calls[DELETE], 0);
}

CACHE_TEST(expired_rows_are_pruned_hourly)
{
    set(f, "a", MINUTE, 1);
    f->now += HOUR - 1;
    cache_tick(f->cache);
    assert_int_equal(f->calls[PRUNE], 0);
    f->now += 1;
    cache_tick(f->cache);
    cache_tick(f->cache);
    assert_int_equal(f->calls[PRUNE], 1);

    f->now += 5 * HOUR;
    f->forced = CACHE_ERROR;
    cache_tick(f->cache);
    cache_tick(f->cache);
    assert_int_equal(f->calls[PRUNE], 2);
    assert_string_equal(f->last_log, "prune: the store is down");

    f->forced = CACHE_OK;
    f->now = START;
    assert_int_equal(get(f, "a"), MISS);
}

/* A client that never ticks, as in a program that exits long before the first hour is over. */
CACHE_TEST(a_short_program_prunes_what_earlier_ones_left)
{
    set(f, "a", MINUTE, 1);
    f->now += MINUTE;
    reopen(f);
    f->now = START;
    assert_int_equal(get(f, "a"), MISS);
}

CACHE_TEST(a_prune_that_fails_or_hangs_does_not_fail_the_open)
{
    f->forced = CACHE_ERROR;
    reopen(f);
    assert_string_equal(f->last_log, "prune: the store is down");
    assert_int_equal(f->last_timeout_ms, SECOND);
    f->request = cache_within(f->cache, 100);
    reopen(f);
    assert_int_equal(f->last_timeout_ms, 50);
}

CACHE_TEST(nothing_is_pruned_when_turned_off_or_where_the_store_cannot)
{
    f->options.prune_every_ms = -1;
    f->forced = CACHE_ERROR;
    reopen(f);
    assert_int_equal(f->logs, 0);
    f->now += 2 * HOUR;
    cache_tick(f->cache);

    static cache_driver without_prune;
    without_prune = *f->options.driver;
    without_prune.prune = NULL;
    f->options.driver = &without_prune;
    f->options.prune_every_ms = 0;
    reopen(f);
    f->now += 2 * HOUR;
    cache_tick(f->cache);
    assert_int_equal(f->calls[PRUNE], 0);
}

/* The driver ends where a page that cannot be read begins. */
CACHE_TEST(nothing_is_read_past_the_end_of_an_abi_1_driver)
{
    size_t page = (size_t)getpagesize(), size = offsetof(cache_driver, extend);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    cache_driver old = *f->options.driver;
    old.abi = 1;
    f->options.driver = memcpy(pages + page - size, &old, size);
    reopen(f);

    assert_int_equal(set(f, "a", HOUR, 1), CACHE_OK);
    assert_int_equal(remember(f, "b", &(loader){.number = 2}), 2);
    assert_int_equal(cache_delete(f->cache, &f->request, "a"), CACHE_OK);
    cache_lock *lock = cache_lock_new(f->cache, &f->request, "c", HOUR);
    assert_int_equal(cache_lock_try(lock, &f->request), CACHE_OK);
    assert_int_equal(cache_lock_release(lock, &f->request), CACHE_OK);
    cache_lock_free(lock);
    open_near(f, (cache_near_options){0});
    assert_int_equal(near_put(f->near, "d", HOUR, 4, NULL), CACHE_OK);
    assert_read(f->near, "d", 4, CACHE_FROM_L1);
}

CACHE_TEST(by_default_threads_prune_and_sweep)
{
    f->options.manual_ticks = false;
    f->options.prune_every_ms = 1;
    reopen(f);
    open_near(f, (cache_near_options){.sweep_every_ms = 1});
    near_put(f->near, "a", 1, 1, NULL);
    f->now += 1;
    AWAIT(f->calls[PRUNE] > 0 && cache_near_count(f->near).sweeps > 0);
    assert_int_equal(f->calls[PRUNE], 1);
    assert_int_equal(cache_near_count(f->near).swept, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_value_is_kept_until_its_ttl_or_a_delete),
        WITH_FIXTURE(with_no_store_given_it_uses_memory_of_its_own),
        WITH_FIXTURE(bad_options_are_refused_with_the_cause),
        WITH_FIXTURE(the_store_sees_the_hash_of_a_kind_and_the_name),
        WITH_FIXTURE(the_stores_errors_are_passed_on),
        WITH_FIXTURE(a_ttl_of_zero_or_less_is_refused_and_nothing_is_written),
        WITH_FIXTURE(an_endless_ttl_stops_at_the_year_2200),
        WITH_FIXTURE(values_are_stored_as_bare_json),
        WITH_FIXTURE(raw_bytes_come_back_whole_at_any_size),
        WITH_FIXTURE(each_json_codec_takes_only_its_type),
        WITH_FIXTURE(a_value_that_does_not_encode_is_an_error),
        WITH_FIXTURE(a_store_call_gets_what_is_left_of_the_deadline),
        WITH_FIXTURE(a_spent_or_cancelled_request_does_not_reach_the_store),
        WITH_FIXTURE(expired_rows_are_pruned_hourly),
        WITH_FIXTURE(a_short_program_prunes_what_earlier_ones_left),
        WITH_FIXTURE(a_prune_that_fails_or_hangs_does_not_fail_the_open),
        WITH_FIXTURE(nothing_is_pruned_when_turned_off_or_where_the_store_cannot),
        WITH_FIXTURE(nothing_is_read_past_the_end_of_an_abi_1_driver),
        WITH_FIXTURE(by_default_threads_prune_and_sweep),
    };
    return RUN_ON_EACH_STORE(tests);
}
