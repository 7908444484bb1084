/* Versions, and the messages that carry them. */
#include "fixture.h"

#include <string.h>

static const char *const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

typedef struct version {
    char text[CACHE_VERSION_LENGTH + 1];
} version;

static version mint(cache_near *near)
{
    version v;
    assert_true(cache_near_mint(near, "usr", v.text));
    return v;
}

static cache_source source_of(cache_near *near)
{
    cache_source source = 0;
    near_get(near, "a", &(loader){.number = 99}, &source);
    return source;
}

CACHE_TEST(a_version_is_a_kind_and_the_digits_of_time_node_and_sequence)
{
    open_near(f, (cache_near_options){.node = 5});
    mint(f->near);
    version v = mint(f->near);
    assert_int_equal(strlen(v.text), 14);
    assert_memory_equal(v.text, "usr", 3);
    uint64_t id = 0;
    for (const char *digit = v.text + 3; *digit; digit++)
        id = id * 62 + (uint64_t)(strchr(digits, *digit) - digits);
    assert_int_equal(id, (uint64_t)START << 21 | 5 << 11 | 1);

    assert_false(cache_near_mint(f->near, "us", v.text));
    assert_false(cache_near_mint(f->near, "us3", v.text));
    assert_false(cache_near_mint(f->near, "user", v.text));
}

CACHE_TEST(byte_order_is_minting_order_whatever_the_clock_does)
{
    open_near(f, (cache_near_options){.node = 1023});
    const cache_time times[] = {1, START, START + 1, START - HOUR, INT64_C(7258118400000)};
    version last = {{0}};
    for (size_t t = 0; t < sizeof times / sizeof *times; t++) {
        f->now = times[t];
        for (int i = 0; i < 5000; i++) {
            version next = mint(f->near);
            assert_true(strcmp(last.text, next.text) < 0);
            last = next;
        }
    }
}

CACHE_TEST(writes_publish_their_name_and_version_and_loads_do_not)
{
    open_near(f, (cache_near_options){0});
    source_of(f->near);
    assert_int_equal(f->messages, 0);

    near_put(f->near, "b", HOUR, 1, "ord00000000005");
    assert_string_equal(f->last_message.name, "b");
    assert_string_equal(f->last_message.version, "ord00000000005");

    version before = mint(f->near);
    cache_near_invalidate(f->near, &f->request, "c");
    assert_string_equal(f->last_message.name, "c");
    assert_true(strcmp(before.text + 3, f->last_message.version + 3) < 0);
    assert_int_equal(f->messages, 2);
}

CACHE_TEST(only_the_digits_are_compared)
{
    open_near(f, (cache_near_options){0});
    near_put(f->near, "a", HOUR, 1, "mmm0000000000Z");
    assert_int_equal(cache_near_receive(f->near, "a", "zzz0000000000Z"), CACHE_NO);
    assert_int_equal(cache_near_receive(f->near, "a", "zzz00000000009"), CACHE_NO);
    assert_int_equal(cache_near_receive(f->near, "b", "AAA0000000000a"), CACHE_NO);
    assert_int_equal(cache_near_receive(f->near, "a", "AAA0000000000a"), CACHE_OK);
    assert_int_equal(source_of(f->near), CACHE_FROM_L2);
}

CACHE_TEST(a_malformed_version_is_an_error)
{
    const char *bad[] = {"",
                         "put",
                         "put0000000000",
                         "put000000000000",
                         "pu100000000000",
                         "put0000000000-",
                         "put00000000000\n"};
    open_near(f, (cache_near_options){0});
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_int_equal(cache_near_receive(f->near, "a", bad[i]), CACHE_ERROR);
        assert_int_equal(near_put(f->near, "a", HOUR, 1, bad[i]), CACHE_ERROR);
    }
    assert_int_equal(f->calls[SET], 0);
}

/* Every sequence of four messages, repeats included, against a row at the second version. */
CACHE_TEST(messages_in_every_order_evict_once_and_only_if_newer)
{
    const char *versions[] = {"put00000000001", "put00000000002", "put00000000003",
                              "del00000000004"};
    open_near(f, (cache_near_options){0});
    uint64_t evictions = 0;
    for (int order = 0; order < 256; order++) {
        near_put(f->near, "a", HOUR, 1, versions[1]);
        bool evicted = false;
        for (int place = 0; place < 4; place++) {
            int which = order >> 2 * place & 3;
            bool evicts = which > 1 && !evicted;
            assert_int_equal(cache_near_receive(f->near, "a", versions[which]),
                             evicts ? CACHE_OK : CACHE_NO);
            evicted |= evicts;
        }
        assert_int_equal(cache_near_count(f->near).size, !evicted);
        evictions += evicted;
    }
    assert_int_equal(cache_near_count(f->near).coh_applied, evictions);
    assert_int_equal(cache_near_count(f->near).coh_stale, 4 * 256 - evictions);
}

static version pending;

static void mint_pending(fixture *f)
{
    pending = mint(f->near);
}

static void deliver(fixture *f)
{
    cache_near_receive(f->near, "a", pending.text);
}

static void mint_and_deliver(fixture *f)
{
    mint_pending(f);
    deliver(f);
}

CACHE_TEST(a_loads_version_is_minted_when_it_starts)
{
    open_near(f, (cache_near_options){0});
    near_get(f->near, "a", &(loader){1, .during = mint_pending, .f = f}, NULL);
    assert_int_equal(cache_near_receive(f->near, "a", pending.text), CACHE_OK);
}

CACHE_TEST(a_load_that_began_before_the_message_does_not_put_its_value_back)
{
    open_near(f, (cache_near_options){0});
    assert_int_equal(near_get(f->near, "a", &(loader){1, .during = mint_and_deliver, .f = f}, NULL),
                     1);
    assert_int_equal(f->calls[ADD] + f->calls[SET], 0);
    assert_int_equal(source_of(f->near), CACHE_FROM_LOADER);
}

CACHE_TEST(nor_if_the_message_comes_while_it_is_writing_to_l2)
{
    open_near(f, (cache_near_options){0});
    f->after[ADD] = mint_and_deliver;
    near_get(f->near, "a", &(loader){.number = 1}, NULL);
    assert_int_equal(source_of(f->near), CACHE_FROM_LOADER);
}

CACHE_TEST(nor_does_a_read_from_l2_or_a_put)
{
    open_near(f, (cache_near_options){0});
    f->after[ADD] = mint_and_deliver;
    near_put(f->near, "a", HOUR, 1, NULL);
    f->after[GET] = deliver;
    assert_int_equal(source_of(f->near), CACHE_FROM_L2);
    assert_int_equal(cache_near_count(f->near).size, 0);
}

CACHE_TEST(a_late_message_does_not_stop_a_newer_load)
{
    open_near(f, (cache_near_options){0});
    mint_pending(f);
    near_get(f->near, "a", &(loader){1, .during = deliver, .f = f}, NULL);
    assert_int_equal(source_of(f->near), CACHE_FROM_L1);
}

static caller latecomer;

static void deliver_then_ask(fixture *f)
{
    mint_and_deliver(f);
    start(&latecomer);
    AWAIT(waiters(f) == 1);
}

CACHE_TEST(a_caller_who_comes_after_the_message_does_not_share_the_older_load)
{
    open_near(f, (cache_near_options){0});
    latecomer = (caller){f, "a", .load = &(loader){.number = 2}};
    near_get(f->near, "a", &(loader){1, .during = deliver_then_ask, .f = f}, NULL);
    assert_int_equal(finish(&latecomer), 2);
}

static void deliver_from_a_fast_clock_then_ask(fixture *f)
{
    cache_near_receive(f->near, "a", "delzzzzzzzzzzz");
    start(&latecomer);
    AWAIT(waiters(f) == 1);
}

CACHE_TEST(a_message_does_not_hold_back_the_loads_that_begin_after_it)
{
    open_near(f, (cache_near_options){0});
    latecomer = (caller){f, "a", .load = &(loader){.number = 2}};
    near_get(f->near, "a", &(loader){1, .during = deliver_from_a_fast_clock_then_ask, .f = f},
             NULL);
    assert_int_equal(finish(&latecomer), 2);
    assert_int_equal(source_of(f->near), CACHE_FROM_L1);
}

static void clear_then_put(fixture *f)
{
    cache_near_clear(f->near);
    near_put(f->near, "a", HOUR, 2, NULL);
}

CACHE_TEST(nor_does_a_clear_hold_back_a_later_put)
{
    open_near(f, (cache_near_options){0});
    near_get(f->near, "a", &(loader){1, .during = clear_then_put, .f = f}, NULL);
    cache_source source = 0;
    assert_int_equal(near_get(f->near, "a", &(loader){.number = 3}, &source), 2);
    assert_int_equal(source, CACHE_FROM_L1);
}

static void put_from_another_instance(fixture *f)
{
    cache_client *cache = cache_open(&f->request, &f->options);
    cache_near *near = cache_near_open(cache, &f->request, NULL);
    near_put(near, "a", HOUR, 2, NULL);
    cache_near_close(near);
    cache_close(cache);
}

CACHE_TEST(a_load_leaves_alone_a_put_whose_message_has_not_come_yet)
{
    open_near(f, (cache_near_options){0});
    near_get(f->near, "a", &(loader){1, .during = put_from_another_instance, .f = f}, NULL);
    assert_int_equal(near_get(f->near, "a", &(loader){.number = 3}, NULL), 2);
}

static cache_result tell_peer(void *peer, cache_request *request, const char *name,
                              const char *text)
{
    (void)request;
    return cache_near_receive(peer, name, text);
}

CACHE_TEST(a_write_from_a_slower_clock_still_evicts)
{
    open_near(f, (cache_near_options){.node = 9});
    source_of(f->near);
    f->now -= SECOND;
    cache_near *slow =
        new_near(f, (cache_near_options){.node = 1, .publish = tell_peer, .user = f->near});
    near_put(slow, "a", HOUR, 2, NULL);
    assert_int_equal(near_get(f->near, "a", &(loader){.number = 3}, NULL), 2);
    cache_near_invalidate(slow, &f->request, "a");
    assert_int_equal(source_of(f->near), CACHE_FROM_LOADER);
    cache_near_close(slow);
}

static cache_result fail_to_publish(void *user, cache_request *request, const char *name,
                                    const char *text)
{
    (void)user, (void)request, (void)name, (void)text;
    return CACHE_ERROR;
}

CACHE_TEST(a_failed_publish_is_an_error_but_the_write_stands)
{
    open_near(f, (cache_near_options){.publish = fail_to_publish});
    assert_int_equal(near_put(f->near, "a", HOUR, 1, NULL), CACHE_ERROR);
    assert_int_equal(source_of(f->near), CACHE_FROM_L1);
    assert_int_equal(cache_near_invalidate(f->near, &f->request, "a"), CACHE_ERROR);
    assert_int_equal(f->request.cause, CACHE_CAUSE_CALLBACK);
    f->forced = CACHE_ERROR;
    cache_near_invalidate(f->near, &f->request, "a");
    assert_int_equal(f->request.cause, CACHE_CAUSE_STORE);
}

static void clear(fixture *f)
{
    cache_near_clear(f->near);
}

CACHE_TEST(clear_empties_l1_and_keeps_a_read_in_flight_out_of_it)
{
    open_near(f, (cache_near_options){0});
    near_put(f->near, "b", HOUR, 1, NULL);
    near_get(f->near, "a", &(loader){1, .during = clear, .f = f}, NULL);
    assert_int_equal(cache_near_count(f->near).size, 0);
    assert_int_equal(cache_near_count(f->near).swept, 0);
    assert_int_equal(source_of(f->near), CACHE_FROM_L2);
    assert_int_equal(source_of(f->near), CACHE_FROM_L1);
}

CACHE_TEST(a_message_evicts_an_expired_row_which_a_clock_set_back_would_revive)
{
    open_near(f, (cache_near_options){0});
    near_put(f->near, "a", SECOND, 1, NULL);
    f->now += SECOND;
    cache_near_receive(f->near, "a", mint(f->near).text);
    f->now -= SECOND;
    assert_int_not_equal(source_of(f->near), CACHE_FROM_L1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_version_is_a_kind_and_the_digits_of_time_node_and_sequence),
        WITH_FIXTURE(byte_order_is_minting_order_whatever_the_clock_does),
        WITH_FIXTURE(writes_publish_their_name_and_version_and_loads_do_not),
        WITH_FIXTURE(only_the_digits_are_compared),
        WITH_FIXTURE(a_malformed_version_is_an_error),
        WITH_FIXTURE(messages_in_every_order_evict_once_and_only_if_newer),
        WITH_FIXTURE(a_loads_version_is_minted_when_it_starts),
        WITH_FIXTURE(a_load_that_began_before_the_message_does_not_put_its_value_back),
        WITH_FIXTURE(nor_if_the_message_comes_while_it_is_writing_to_l2),
        WITH_FIXTURE(nor_does_a_read_from_l2_or_a_put),
        WITH_FIXTURE(a_late_message_does_not_stop_a_newer_load),
        WITH_FIXTURE(a_caller_who_comes_after_the_message_does_not_share_the_older_load),
        WITH_FIXTURE(a_message_does_not_hold_back_the_loads_that_begin_after_it),
        WITH_FIXTURE(nor_does_a_clear_hold_back_a_later_put),
        WITH_FIXTURE(a_load_leaves_alone_a_put_whose_message_has_not_come_yet),
        WITH_FIXTURE(a_write_from_a_slower_clock_still_evicts),
        WITH_FIXTURE(a_failed_publish_is_an_error_but_the_write_stands),
        WITH_FIXTURE(clear_empties_l1_and_keeps_a_read_in_flight_out_of_it),
        WITH_FIXTURE(a_message_evicts_an_expired_row_which_a_clock_set_back_would_revive),
    };
    return RUN_ON_EACH_STORE(tests);
}
