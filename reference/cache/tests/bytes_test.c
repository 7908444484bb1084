/* The near cache's bound on bytes. */
#include "fixture.h"

#include <stdlib.h>

static void put_bytes(fixture *f, const char *name, int64_t ttl_ms, size_t size)
{
    static char zeros[1000];
    cache_bytes value = {zeros, size};
    assert_int_equal(cache_near_put(f->near, &f->request, name, ttl_ms, &cache_raw, &value, NULL),
                     CACHE_OK);
}

static cache_result load_4_mib(void *user, cache_request *request, void *value)
{
    (void)user, (void)request;
    *(cache_bytes *)value = (cache_bytes){calloc(1, 4 << 20), 4 << 20};
    return CACHE_OK;
}

CACHE_TEST(by_default_l1_holds_64_mib)
{
    open_near(f, (cache_near_options){0});
    f->forced = CACHE_FULL; /* so that only L1 has to hold the values */
    for (char name[] = "A"; *name < 'A' + 17; ++*name) {
        cache_bytes value;
        assert_int_equal(cache_near_get(f->near, &f->request, name, HOUR, &cache_raw, &value,
                                        load_4_mib, NULL, NULL),
                         CACHE_OK);
        free(value.data);
    }
    assert_stats(f, .misses = 17, .fills = 17, .full_skips = 2, .size = 15);
}

/* A row is its value and a header of 23 bytes. */
CACHE_TEST(every_way_out_of_l1_gives_the_bytes_back)
{
    open_near(f, (cache_near_options){.max_bytes = 1023});
    put_bytes(f, "replaced", HOUR, 1000);
    put_bytes(f, "replaced", MINUTE, 1000);
    cache_near_invalidate(f->near, &f->request, "replaced");
    put_bytes(f, "evicted", HOUR, 1000);
    cache_near_receive(f->near, "evicted", "ord00000000001");
    cache_near_receive(f->near, "evicted", "delzzzzzzzzzzz");
    put_bytes(f, "cleared", HOUR, 1000);
    cache_near_clear(f->near);
    put_bytes(f, "swept", SECOND, 1000);
    f->now += SECOND;
    cache_near_tick(f->near);
    put_bytes(f, "expired", SECOND, 1000);
    f->now += SECOND;
    put_bytes(f, "last", HOUR, 1000);
    put_bytes(f, "one too many", HOUR, 0);
    assert_stats(f, .swept = 2, .full_skips = 1, .sweeps = 1, .coh_applied = 1, .coh_stale = 1,
                 .size = 1);
}

CACHE_TEST(a_value_too_large_for_l1_leaves_no_old_one_there)
{
    open_near(f, (cache_near_options){.max_bytes = 24});
    near_put(f->near, "a", HOUR, 9, NULL);
    assert_read(f->near, "a", 9, CACHE_FROM_L1);
    near_put(f->near, "a", HOUR, 10, NULL);
    assert_read(f->near, "a", 10, CACHE_FROM_L2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(by_default_l1_holds_64_mib),
        WITH_FIXTURE(every_way_out_of_l1_gives_the_bytes_back),
        WITH_FIXTURE(a_value_too_large_for_l1_leaves_no_old_one_there),
    };
    return RUN_ON_EACH_STORE(tests);
}
