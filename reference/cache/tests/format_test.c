/*
 * The rows that instances of different releases share. Those of format 1 are written and read here
 * as its first release does. The digests are from Python's hashlib.
 */
#include "fixture.h"

#include <nettle/base16.h>
#include <string.h>

#define VALUE "213c3bc0a32f46d807c155cb94cc02bb7523bda895fe6760112564a416a9e840"
#define NEAR "fc5936eb327411cd5745a89a5a7db2424134e7f05be7cc12985bd2c2d3b9e71a"
#define LOCK "0d645c9d8c622ee1b986a4fe420a304329f6b00217da3efaaed74e0d20870fc5"
#define LEASE "6f108323b7eb1a26619999476ae947e3d88c74dcd574fb279e203d37afaa510e"
#define GUARD "873549e711acdcc44023d700f59715a3b7e49c7b1d883f50d7f0d66d27e6bb43"
#define LINE_HINT "8cc3caf3f1fcc64431247c3cc306383d53623fc47a5c2aafc20918c46b203fbd"
#define LINE_FIRST "455d6549cd96d44a318d56a6c988ed6f42a4fa3146c449c706534eda82cd9de0"
#define ALARM "91193731c8207f8a0e3dbb5cbb1bdc526f6c1d07e9bf71d17aa7bfed843405ac"

/* Expires an hour after START. */
#define NEAR_HEADER(version) "\1" version "\x00\x00\x03\xa3\x52\xcb\x2e\x80"

/* Makes it the key that the fixture looks at. */
static const cache_key *key_at(fixture *f, const char *hex)
{
    struct base16_decode_ctx decoder;
    size_t size = CACHE_KEY_SIZE;
    base16_decode_init(&decoder);
    assert_true(base16_decode_update(&decoder, &size, f->last_key.bytes, strlen(hex), hex));
    return &f->last_key;
}

#define PLANT(hex, text) (key_at(f, hex), overwrite_stored(f, text, sizeof(text) - 1))
#define EXPECT(hex, text) (key_at(f, hex), assert_stored(f, text, sizeof(text) - 1))

static void take_size(void *user, const void *data, size_t size)
{
    (void)data;
    *(int *)user = (int)size;
}

static int size_at(fixture *f, const char *hex)
{
    int size = MISS;
    f->driver->get(f->store, &(cache_call){0}, key_at(f, hex), f->now,
                   (cache_sink){take_size, &size});
    return size;
}

CACHE_TEST(rows_of_format_1_are_read)
{
    PLANT(VALUE, "7");
    assert_int_equal(remember(f, "report", &(loader){.number = MISS}), 7);

    PLANT(NEAR, NEAR_HEADER("lod0123456789z") "8");
    open_near(f, (cache_near_options){0});
    assert_int_equal(near_get(f->near, "report", &(loader){.number = MISS}, NULL), 8);

    PLANT(LOCK, "sixteen  bytes  ");
    cache_lock *lock = cache_lock_new(f->cache, &f->request, "report", HOUR);
    assert_int_equal(cache_lock_try(lock, &f->request), CACHE_NO);
    cache_lock_free(lock);
}

static void expect_only_a_lease(fixture *f)
{
    assert_int_equal(size_at(f, LEASE), 16);
    assert_int_equal(size_at(f, VALUE), MISS);
}

CACHE_TEST(a_load_leaves_bare_bytes_and_nothing_beside_them)
{
    remember(f, "report", &(loader){MISS, .during = expect_only_a_lease, .f = f});
    assert_int_equal(size_at(f, LEASE), MISS);
    remember(f, "report", &(loader){7, .during = expect_only_a_lease, .f = f});
    EXPECT(VALUE, "7");
    assert_int_equal(size_at(f, LEASE), MISS);
    assert_int_equal(size_at(f, GUARD), MISS);
}

CACHE_TEST(a_delete_outwaits_a_guard_and_leaves_no_marker)
{
    PLANT(GUARD, "sixteen  bytes  ");
    assert_int_equal(cache_delete(f->cache, &f->request, "report"), CACHE_OK);
    assert_in_range(f->now, START + SECOND, START + SECOND + 32);
    assert_int_equal(size_at(f, VALUE), MISS);
    assert_int_equal(size_at(f, GUARD), MISS);
}

CACHE_TEST(a_hurried_one_outwaits_it_within_its_deadline)
{
    PLANT(GUARD, "sixteen  bytes  ");
    f->request = cache_within(f->cache, 100);
    assert_int_equal(cache_delete(f->cache, &f->request, "report"), CACHE_OK);
    assert_int_equal(f->now, START + 50);
}

static void set_as_the_first_release_does(fixture *f)
{
    PLANT(VALUE, "8");
}

CACHE_TEST(a_load_leaves_alone_a_set_that_knows_no_leases)
{
    remember(f, "report", &(loader){7, .during = set_as_the_first_release_does, .f = f});
    EXPECT(VALUE, "8");
}

CACHE_TEST(a_put_writes_format_1_and_an_invalidation_leaves_no_marker)
{
    open_near(f, (cache_near_options){0});
    near_put(f->near, "report", HOUR, 8, "abc0123456789z");
    EXPECT(NEAR, NEAR_HEADER("abc0123456789z") "8");
    cache_near_invalidate(f->near, &f->request, "report");
    assert_int_equal(size_at(f, NEAR), MISS);
}

CACHE_TEST(a_waiter_queues_behind_a_place_and_takes_a_lock_of_format_1)
{
    PLANT(LINE_HINT, "\0\0\0\0\0\0\0\1");
    f->driver->set(f->store, &(cache_call){0}, key_at(f, LINE_FIRST),
                   (cache_value){(const uint8_t *)"sixteen  bytes  ", 16}, START + SECOND);
    cache_lock *lock = cache_lock_new(f->cache, &f->request, "report", HOUR);
    assert_int_equal(cache_lock_wait(lock, &f->request), CACHE_OK);
    assert_true(f->now >= START + SECOND);
    EXPECT(LINE_HINT, "\0\0\0\0\0\0\0\2");
    assert_int_equal(size_at(f, LOCK), 16);
    cache_lock_free(lock);
}

CACHE_TEST(a_change_of_the_alarm_empties_l1)
{
    open_near(f, (cache_near_options){0});
    near_put(f->near, "report", HOUR, 8, NULL);
    PLANT(ALARM, "8 bytes.");
    f->now += SECOND;
    cache_near_tick(f->near);
    assert_int_equal(cache_near_count(f->near).size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(rows_of_format_1_are_read),
        WITH_FIXTURE(a_load_leaves_bare_bytes_and_nothing_beside_them),
        WITH_FIXTURE(a_delete_outwaits_a_guard_and_leaves_no_marker),
        WITH_FIXTURE(a_hurried_one_outwaits_it_within_its_deadline),
        WITH_FIXTURE(a_load_leaves_alone_a_set_that_knows_no_leases),
        WITH_FIXTURE(a_put_writes_format_1_and_an_invalidation_leaves_no_marker),
        WITH_FIXTURE(a_waiter_queues_behind_a_place_and_takes_a_lock_of_format_1),
        WITH_FIXTURE(a_change_of_the_alarm_empties_l1),
    };
    return RUN_ON_EACH_STORE(tests);
}
