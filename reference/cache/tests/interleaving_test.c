/* One process is stopped before each of its calls to the store in turn, while another writes. */
#include "processes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct instance {
    cache_client *cache;
    cache_near *near; /* NULL to use cache_remember */
} instance;

static bool through_near;
static char name[32];
static _Atomic char *source;
static int loads;
static pid_t other;

static instance start(void (*sleep)(void *user, int64_t ms))
{
    instance self = {open_client(sleep)};
    if (through_near)
        self.near = cache_near_open(self.cache, &(cache_request){0}, NULL);
    return self;
}

static void stop(instance *self)
{
    cache_near_close(self->near);
    cache_close(self->cache);
}

static cache_result load(void *user, cache_request *request, void *value)
{
    (void)user, (void)request;
    loads++;
    *(cache_bytes *)value = (cache_bytes){strdup((char[]){*source, 0}), 1};
    return CACHE_OK;
}

/* Always from the store or the source, never from L1. */
static char read_letter(instance *self)
{
    cache_request request = {0};
    cache_bytes value;
    if (self->near)
        cache_near_clear(self->near);
    assert_int_equal(
        self->near
            ? cache_near_get(self->near, &request, name, HOUR, &cache_raw, &value, load, NULL, NULL)
            : cache_remember(self->cache, &request, name, HOUR, &cache_raw, &value, load, NULL),
        CACHE_OK);
    assert_int_equal(value.size, 1);
    char letter = *(char *)value.data;
    free(value.data);
    return letter;
}

static cache_result put(instance *self, char letter, const char *version)
{
    cache_request request = {0};
    cache_bytes value = {&letter, 1};
    return self->near
               ? cache_near_put(self->near, &request, name, HOUR, &cache_raw, &value, version)
               : cache_set(self->cache, &request, name, HOUR, &cache_raw, &value);
}

static cache_result invalidate(instance *self)
{
    cache_request request = {0};
    return self->near ? cache_near_invalidate(self->near, &request, name)
                      : cache_delete(self->cache, &request, name);
}

/* Starts the job on a new name, and stops it after so many calls. False if it made no more. */
static bool stop_other_after(int calls, bool (*job)(void))
{
    static int names;
    snprintf(name, sizeof name, "%d", ++names);
    *source = 'o';
    other = spawn(job);
    bool stopped = await_stop(&other);
    while (stopped && calls-- > 0)
        stopped = step(&other);
    return stopped;
}

/* Loads against writes */

static bool load_the_old_letter(void)
{
    instance self = start(NULL);
    stop_at_each_call();
    return read_letter(&self);
}

static void do_not_wait(void *user, int64_t ms)
{
    (void)user, (void)ms;
}

static void make_one_call_and_die(void *user, int64_t ms)
{
    (void)user, (void)ms;
    step(&other);
    kill_child(&other);
}

/* The loader meets its fate in the writer's first nap, or else once the writer has returned. */
static void assert_nothing_old_is_kept(void (*fate)(void *user, int64_t ms), int64_t stall_ms)
{
    for (int variant = 0; variant < 4; variant++) {
        through_near = variant & 1;
        bool by_put = variant & 2;
        int calls = 0;
        for (; stop_other_after(calls, load_the_old_letter); calls++) {
            instance writer = start(fate);
            *shared_now += stall_ms;
            *source = 'n';
            assert_int_equal(by_put ? put(&writer, 'n', NULL) : invalidate(&writer), CACHE_OK);
            fate(NULL, 0);
            run_to_the_end(&other);
            if (read_letter(&writer) != 'n')
                fail_msg("variant %d kept the old value, stopped after %d calls", variant, calls);
            int before = loads;
            assert_int_equal(read_letter(&writer), 'n');
            assert_int_equal(loads, before);
            stop(&writer);
        }
        assert_true(calls >= 2);
    }
}

TEST(a_stalled_loader_keeps_nothing_old)
{
    assert_nothing_old_is_kept(do_not_wait, 0);
}

TEST(nor_when_it_stalls_until_every_row_has_expired)
{
    assert_nothing_old_is_kept(do_not_wait, INT64_C(48) * HOUR);
}

TEST(nor_when_it_dies_after_its_next_call)
{
    assert_nothing_old_is_kept(make_one_call_and_die, 0);
}

TEST(nor_on_a_store_without_add_and_delete_if)
{
    store_is_minimal = true;
    assert_nothing_old_is_kept(do_not_wait, 0);
    assert_nothing_old_is_kept(make_one_call_and_die, 0);
}

TEST(a_loader_that_dies_at_any_call_stops_nobody_from_keeping)
{
    through_near = false;
    for (int calls = 0; stop_other_after(calls, load_the_old_letter); calls++) {
        kill_child(&other);
        instance next = start(do_not_wait);
        loads = 0;
        assert_int_equal(read_letter(&next), 'o');
        assert_int_equal(read_letter(&next), 'o');
        assert_in_range(loads, 0, 1);
        stop(&next);
    }
}

/* Unlike a delete, it leaves a row that refuses the late add. */
TEST(a_set_stands_even_if_a_stalled_loader_makes_one_more_call_and_dies)
{
    for (int variant = 0; variant < 2; variant++) {
        through_near = variant;
        for (int calls = 0; stop_other_after(calls, load_the_old_letter); calls++) {
            instance writer = start(do_not_wait);
            assert_int_equal(put(&writer, 'n', NULL), CACHE_OK);
            make_one_call_and_die(NULL, 0);
            assert_int_equal(read_letter(&writer), 'n');
            stop(&writer);
        }
    }
}

/* Puts against puts */

static const char *version_of_other;

static bool put_over_an_older_row(void)
{
    instance self = start(NULL);
    put(&self, 'a', "ord00000000001");
    stop_at_each_call();
    return put(&self, 'c', version_of_other) == CACHE_OK;
}

TEST(of_two_puts_the_newer_version_stays_whichever_call_comes_last)
{
    through_near = true;
    for (int other_is_newer = 0; other_is_newer <= 1; other_is_newer++) {
        version_of_other = other_is_newer ? "ord00000000004" : "ord00000000002";
        for (int calls = 0; stop_other_after(calls, put_over_an_older_row); calls++) {
            instance writer = start(NULL);
            assert_int_equal(put(&writer, 'p', "ord00000000003"), CACHE_OK);
            run_to_the_end(&other);
            assert_int_equal(read_letter(&writer), other_is_newer ? 'c' : 'p');
            stop(&writer);
        }
    }
}

TEST(a_load_in_the_middle_of_a_put_does_not_replace_it)
{
    through_near = true;
    version_of_other = "ord00000000002";
    for (int calls = 0; stop_other_after(calls, put_over_an_older_row); calls++) {
        instance reader = start(NULL);
        read_letter(&reader);
        run_to_the_end(&other);
        assert_int_equal(read_letter(&reader), 'c');
        stop(&reader);
    }
}

static int use_every_method(void **state)
{
    (void)state;
    store_is_minimal = false;
    return 0;
}

int main(void)
{
    source = shared_zeros(sizeof *source);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stalled_loader_keeps_nothing_old),
        cmocka_unit_test(nor_when_it_stalls_until_every_row_has_expired),
        cmocka_unit_test(nor_when_it_dies_after_its_next_call),
        cmocka_unit_test_teardown(nor_on_a_store_without_add_and_delete_if, use_every_method),
        cmocka_unit_test(a_loader_that_dies_at_any_call_stops_nobody_from_keeping),
        cmocka_unit_test(a_set_stands_even_if_a_stalled_loader_makes_one_more_call_and_dies),
        cmocka_unit_test(of_two_puts_the_newer_version_stays_whichever_call_comes_last),
        cmocka_unit_test(a_load_in_the_middle_of_a_put_does_not_replace_it),
    };
    return cmocka_run_group_tests(tests, processes_set_up, processes_tear_down);
}
