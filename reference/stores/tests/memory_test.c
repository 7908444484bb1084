/* What the memory store does beyond the contract, which the kit checks. */
#include "handle.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static handle h = {.driver = &cache_memory_driver};

static cache_result open_with(const char *target)
{
    if (h.store)
        h.driver->close(h.store);
    h.store = NULL;
    return h.driver->open(&h.call, &(cache_config){.target = target, .space = "s"}, &h.store);
}

static uint64_t rows(void)
{
    return cache_memory_count(h.store).rows;
}

static uint64_t capacity_of(const char *target)
{
    cache_traits traits = {0};
    assert_int_equal(open_with(target), CACHE_OK);
    h.driver->describe(h.store, &traits);
    return traits.capacity;
}

TEST(the_target_is_read_as_people_type_it)
{
    assert_int_equal(capacity_of(NULL), 0);
    assert_int_equal(capacity_of(" \r\n"), 0);
    assert_int_equal(capacity_of("max_size=1"), 1);
    assert_int_equal(capacity_of(" MAX_SIZE = 010\r\n"), 10);
    assert_int_equal(capacity_of("max_size=1000000000"), 1000000000);
}

TEST(a_bad_target_is_named_in_the_error)
{
    const char *bad[] = {"max_size",    "max_size=",           "max_size=0",
                         "max_size=-1", "max_size=1k",         "max_size=1 2",
                         "size=5",      "max_size=1000000001", "max_size=18446744073709551617",
                         "max_sizes=5"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_int_equal(open_with(bad[i]), CACHE_ERROR);
        assert_non_null(strstr(h.call.error, bad[i]));
    }
}

TEST(writes_shed_expired_rows)
{
    const char *targets[] = {NULL, "max_size=1000000"};
    for (int t = 0; t < 2; t++) {
        open_with(targets[t]);
        for (int i = 0; i < 30000; i++) {
            get(&h, i, T + i);
            set(&h, i, 100, T + i + 100);
        }
        assert_in_range(rows(), 100, 3000);
        assert_int_equal(cache_memory_count(h.store).reclaimed, 30000 - rows());
        for (int i = 29900; i < 30000; i++)
            assert_int_equal(get(&h, i, T + 29999), CACHE_OK);
    }
}

TEST(a_burst_that_has_expired_is_shed_by_overwrites_too)
{
    open_with(NULL);
    for (int i = 0; i < 20000; i++)
        add(&h, i, T + 1, T);
    get(&h, 0, T + 1);
    for (int i = 0; i < 5000; i++)
        set(&h, i % 1000, 8, T + 2);
    assert_int_equal(rows(), 1000);
}

TEST(prune_frees_every_expired_row_and_no_other)
{
    const char *targets[] = {NULL, "max_size=5000"};
    for (int t = 0; t < 2; t++) {
        open_with(targets[t]);
        for (int i = 1; i <= 3000; i++)
            set(&h, i, 8, T + i);
        assert_int_equal(h.driver->prune(h.store, &h.call, T + 2000), CACHE_OK);
        assert_int_equal(rows(), 1000);
        assert_int_equal(get(&h, 2001, T + 2000), CACHE_OK);
    }
}

TEST(rows_are_found_after_their_neighbours_go)
{
    static cache_time expires[5000];
    cache_time now = T;
    unsigned seed = 1;
    open_with(NULL);
    for (int step = 0; step < 50000; step++, now++) {
        int key = rand_r(&seed) % 5000;
        assert_int_equal(get(&h, key, now), expires[key] > now ? CACHE_OK : CACHE_NO);
        expires[key] = rand_r(&seed) % 4 ? now + rand_r(&seed) % 10000 : 0;
        assert_int_equal(expires[key] ? set(&h, key, (size_t)step % 64, expires[key])
                                      : delete_key(&h, key),
                         CACHE_OK);
    }
}

TEST(it_recovers_from_a_clock_that_jumped_ahead)
{
    open_with(NULL);
    assert_recovers_from_a_jump(&h, 5000);
    open_with("max_size=10000");
    assert_recovers_from_a_jump(&h, 5000);
}

static cache_time real_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (cache_time)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Sets new keys that last 5 ms, and waits until they have expired. */
static void set_brief_rows(int first_key, int count)
{
    cache_time expires = real_now() + 5;
    for (int key = first_key; key < first_key + count; key++)
        assert_int_equal(set(&h, key, 100, expires), CACHE_OK);
    while (real_now() < expires)
        usleep(500);
}

static void assert_sets_alone_shed_expired_rows(void)
{
    set(&h, -1, 1, real_now() + 3600000);
    for (int burst = 0; burst < 20; burst++)
        set_brief_rows(burst * 1000, 1000);
    assert_in_range(rows(), 1, 5000);
    assert_int_equal(get(&h, -1, real_now()), CACHE_OK);
}

TEST(a_store_that_is_only_set_goes_by_the_real_clock)
{
    open_with(NULL);
    assert_sets_alone_shed_expired_rows();
    assert_sets_alone_shed_expired_rows(); /* now after a get, whose time grows old */
    open_with("max_size=1000000");
    assert_sets_alone_shed_expired_rows();
}

TEST(even_after_a_clock_that_jumped_ahead)
{
    open_with(NULL);
    get(&h, 0, T);
    assert_sets_alone_shed_expired_rows();
}

TEST(a_set_finds_room_once_the_real_clock_has_passed_a_row)
{
    open_with("max_size=50");
    for (int burst = 0; burst < 3; burst++)
        set_brief_rows(burst * 50, 50);
    for (int key = 1000; key < 1050; key++)
        assert_int_equal(set(&h, key, 1, real_now() + 3600000), CACHE_OK);
    assert_int_equal(set(&h, 0, 1, real_now() + 3600000), CACHE_FULL);
}

TEST(a_simulated_clock_in_the_past_loses_no_row_to_the_real_one)
{
    open_with("max_size=5000");
    for (int key = 0; key < 5000; key++)
        assert_int_equal(set(&h, key, 100, 2000), CACHE_OK);
    assert_int_equal(set(&h, -1, 100, 2000), CACHE_FULL);
    assert_int_equal(get(&h, 0, 1000), CACHE_OK);
    assert_int_equal(set(&h, -1, 100, T), CACHE_FULL);
    assert_int_equal(rows(), 5000);
}

enum {
    KEYS = 200,
    BOUND = 50
};

static int count_live(const cache_time expires[KEYS], cache_time now)
{
    int live = 0;
    for (int key = 0; key < KEYS; key++)
        live += expires[key] > now;
    return live;
}

TEST(it_is_full_exactly_when_its_bound_of_rows_is_live)
{
    cache_time expires[KEYS] = {0}, now = T;
    unsigned seed = 1;
    int refusals = 0;
    open_with("max_size=50");
    for (int step = 0; step < 20000; step++) {
        int key = rand_r(&seed) % KEYS;
        now += rand_r(&seed) % 2;
        assert_int_equal(get(&h, key, now), expires[key] > now ? CACHE_OK : CACHE_NO);
        if (step % 1000 == 0) {
            h.driver->prune(h.store, &h.call, now);
            assert_int_equal(rows(), count_live(expires, now));
        }
        if (rand_r(&seed) % 8 == 0) {
            delete_key(&h, key);
            expires[key] = 0;
            continue;
        }
        if (rand_r(&seed) % 4 == 0 && expires[key] > now) {
            expires[key] = now + 1 + rand_r(&seed) % 100;
            assert_int_equal(touch(&h, key, expires[key], now), CACHE_OK);
            continue;
        }
        bool full = expires[key] <= now && count_live(expires, now) == BOUND;
        cache_time until = now + 1 + rand_r(&seed) % 100;
        assert_int_equal(set(&h, key, (size_t)rand_r(&seed) % 64, until),
                         full ? CACHE_FULL : CACHE_OK);
        expires[key] = full ? 0 : until;
        refusals += full;
    }
    assert_in_range(refusals, 1000, 15000);
}

TEST(a_row_whose_life_was_cut_short_is_pruned)
{
    open_with(NULL);
    set(&h, 0, 1, CACHE_NEVER);
    touch(&h, 0, T + 1, T);
    h.driver->prune(h.store, &h.call, T + 1);
    assert_int_equal(rows(), 0);
}

TEST(clear_gives_all_the_room_back_and_counts_no_row_as_expired)
{
    open_with("max_size=1000");
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 1000; i++)
            assert_int_equal(set(&h, 1000 * round + i, 1, CACHE_NEVER), CACHE_OK);
        assert_int_equal(increment(&h, -1, 1), CACHE_FULL);
        assert_int_equal(h.driver->clear(h.store, &h.call), CACHE_OK);
        assert_int_equal(rows(), 0);
    }
    assert_int_equal(cache_memory_count(h.store).reclaimed, 0);
}

TEST(a_misused_counter_is_left_alone)
{
    open_with(NULL);
    assert_a_misused_counter_is_left_alone(&h);
}

static void *fill(void *first_key)
{
    handle mine = {.driver = h.driver, .store = h.store};
    for (int i = 0; i < 2000; i++) {
        add(&mine, *(int *)first_key + i, T + i / 100 + 1, T + i / 100);
        get(&mine, i, T + i / 100);
        set(&mine, *(int *)first_key + i, 8, T + 1000);
    }
    return NULL;
}

TEST(threads_fill_it_to_its_bound_and_no_further)
{
    pthread_t threads[4];
    int first_keys[] = {0, 10000, 20000, 30000};
    open_with("max_size=3000");
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, fill, &first_keys[i]), 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(rows(), 3000);
}

static void count_mixed_bytes(void *mixed, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *(size_t *)mixed += ((const uint8_t *)data)[i] != size;
}

/* So few writes that readers are seated between them. Each byte of a value is its size. */
static void *mostly_read(void *mixed)
{
    cache_call call = {0};
    cache_key key = key_of(0);
    for (size_t size = 1; size < 200; size++) {
        uint8_t bytes[200];
        memset(bytes, (int)size, size);
        h.driver->set(h.store, &call, &key, (cache_value){bytes, size}, T + 1);
        for (int i = 0; i < 300; i++)
            h.driver->get(h.store, &call, &key, T, (cache_sink){count_mixed_bytes, mixed});
    }
    return NULL;
}

TEST(a_row_that_is_mostly_read_is_read_whole)
{
    pthread_t threads[4];
    size_t mixed[4] = {0};
    open_with(NULL);
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, mostly_read, &mixed[i]), 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(mixed[0] + mixed[1] + mixed[2] + mixed[3], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_target_is_read_as_people_type_it),
        cmocka_unit_test(a_bad_target_is_named_in_the_error),
        cmocka_unit_test(writes_shed_expired_rows),
        cmocka_unit_test(a_burst_that_has_expired_is_shed_by_overwrites_too),
        cmocka_unit_test(prune_frees_every_expired_row_and_no_other),
        cmocka_unit_test(rows_are_found_after_their_neighbours_go),
        cmocka_unit_test(it_recovers_from_a_clock_that_jumped_ahead),
        cmocka_unit_test(a_store_that_is_only_set_goes_by_the_real_clock),
        cmocka_unit_test(even_after_a_clock_that_jumped_ahead),
        cmocka_unit_test(a_set_finds_room_once_the_real_clock_has_passed_a_row),
        cmocka_unit_test(a_simulated_clock_in_the_past_loses_no_row_to_the_real_one),
        cmocka_unit_test(it_is_full_exactly_when_its_bound_of_rows_is_live),
        cmocka_unit_test(a_row_whose_life_was_cut_short_is_pruned),
        cmocka_unit_test(clear_gives_all_the_room_back_and_counts_no_row_as_expired),
        cmocka_unit_test(a_misused_counter_is_left_alone),
        cmocka_unit_test(threads_fill_it_to_its_bound_and_no_further),
        cmocka_unit_test(a_row_that_is_mostly_read_is_read_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
