/* Readers race a writer who changes a number and then tells the cache. None may see an older one.
 */
#include "fixture.h"

enum {
    READERS = 3,
    CHANGES = 200
};

typedef struct race {
    fixture *f;
    atomic_int truth, announced; /* the number, before and after the cache is told */
    atomic_int reads, stale_reads;
} race;

static cache_result load_truth(void *user, cache_request *request, void *value)
{
    (void)request;
    *(json_t **)value = json_integer(((race *)user)->truth);
    sched_yield(); /* lets the value go stale */
    return CACHE_OK;
}

static void *read_until_the_last_change(void *argument)
{
    race *r = argument;
    const cache_codec *codec = &cache_json_integer;
    for (int oldest; (oldest = r->announced) < CHANGES; r->reads++) {
        cache_request request = {0};
        json_t *json = NULL;
        cache_result result =
            r->f->near
                ? cache_near_get(r->f->near, &request, "a", HOUR, codec, &json, load_truth, r, NULL)
                : cache_remember(r->f->cache, &request, "a", HOUR, codec, &json, load_truth, r);
        r->stale_reads += number_of(result, json) < oldest;
        sched_yield();
    }
    return NULL;
}

/* Mostly by dropping the name, which is what sets off loads. */
static cache_result announce(fixture *f, int number)
{
    if (number % 4 == 0)
        return f->near ? near_put(f->near, "a", HOUR, number, NULL) : set(f, "a", HOUR, number);
    return f->near ? cache_near_invalidate(f->near, &f->request, "a")
                   : cache_delete(f->cache, &f->request, "a");
}

static void assert_no_read_is_stale(fixture *f)
{
    race r = {.f = f};
    pthread_t readers[READERS];
    for (int i = 0; i < READERS; i++)
        assert_int_equal(pthread_create(&readers[i], NULL, read_until_the_last_change, &r), 0);
    int failed_writes = 0;
    for (int number = 1; number <= CHANGES; number++) {
        AWAIT(r.reads >= number);
        r.truth = number;
        failed_writes += announce(f, number) != CACHE_OK;
        r.announced = number;
        sched_yield();
    }
    for (int i = 0; i < READERS; i++)
        pthread_join(readers[i], NULL);
    assert_int_equal(failed_writes, 0);
    assert_int_equal(r.stale_reads, 0);
}

CACHE_TEST(remember_gives_nothing_older_than_the_last_write)
{
    assert_no_read_is_stale(f);
}

CACHE_TEST(nor_does_the_near_cache)
{
    open_near(f, (cache_near_options){0});
    assert_no_read_is_stale(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(remember_gives_nothing_older_than_the_last_write),
        WITH_FIXTURE(nor_does_the_near_cache),
    };
    return RUN_ON_EACH_STORE(tests);
}
