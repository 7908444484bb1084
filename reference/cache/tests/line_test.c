/* Processes that wait for one lock. The clock stands still, so no stall can cost one its place. */
#include "processes.h"

#include <string.h>
#include <unistd.h>

enum {
    WAITERS = 8,
    ROUNDS = 4,
    PATIENCE_MS = 60000,
};

static struct {
    atomic_bool napping[WAITERS], finished[WAITERS], go, give_up;
    atomic_int holds, holder[WAITERS * ROUNDS];
} * seen;

static int self, rounds;
static cache_client *cache;
static cache_request request;

#define AWAIT(condition)                               \
    for (int ms = 0; !(condition); ms++, usleep(1000)) \
    assert_true(ms < PATIENCE_MS)

static void nap(void *user, int64_t ms)
{
    (void)user, (void)ms;
    seen->napping[self] = true;
    if (seen->give_up && self == 1)
        cache_cancel(cache, &request);
    usleep(2000);
}

static cache_lock *contend(void)
{
    cache = open_client(nap);
    return cache_lock_new(cache, &request, "job", HOUR);
}

static bool hold_until_told(void)
{
    cache_lock *lock = contend();
    assert_int_equal(cache_lock_try(lock, &request), CACHE_OK);
    seen->holds = 0;
    AWAIT(seen->go);
    return cache_lock_release(lock, &request) == CACHE_OK;
}

/* Every other one tries first, as a program does that says when it has to wait. */
static bool take_turns(void)
{
    cache_lock *lock = contend();
    for (int round = 0; round < rounds; round++) {
        if ((self % 2 == 0 || cache_lock_try(lock, &request) != CACHE_OK) &&
            cache_lock_wait(lock, &request) != CACHE_OK)
            return request.cause == CACHE_CAUSE_CANCELLED;
        seen->napping[self] = false;
        int hold = seen->holds++;
        seen->holder[hold] = self;
        int previous = hold ? seen->holder[hold - 1] : self;
        AWAIT(previous == self || seen->napping[previous] || seen->finished[previous]);
        assert_int_equal(cache_lock_release(lock, &request), CACHE_OK);
    }
    seen->finished[self] = true;
    return true;
}

static pid_t holder, waiters[WAITERS];

static void line_up(int count, int rounds_each)
{
    memset(seen, 0, sizeof *seen);
    seen->holds = -1;
    holder = spawn(hold_until_told);
    AWAIT(seen->holds == 0);
    rounds = rounds_each;
    for (self = 0; self < count; self++) {
        waiters[self] = spawn(take_turns);
        AWAIT(seen->napping[self]);
    }
}

static void await_the_end(void)
{
    await_stop(&holder);
    for (int i = 0; i < WAITERS; i++)
        if (waiters[i])
            await_stop(&waiters[i]);
}

TEST(eight_that_wait_work_and_release_in_a_loop_take_turns)
{
    line_up(WAITERS, ROUNDS);
    seen->go = true;
    await_the_end();
    for (int hold = 0; hold < WAITERS * ROUNDS; hold++)
        assert_int_equal(seen->holder[hold], hold % WAITERS);
}

TEST(one_that_gives_up_leaves_the_rest_in_order)
{
    line_up(4, 1);
    seen->give_up = true;
    await_stop(&waiters[1]);
    seen->go = true;
    await_the_end();
    assert_int_equal(seen->holds, 3);
    assert_int_equal(seen->holder[0], 0);
    assert_int_equal(seen->holder[1], 2);
    assert_int_equal(seen->holder[2], 3);
}

TEST(one_that_dies_holds_up_the_line_for_two_seconds)
{
    line_up(2, 1);
    kill_child(&waiters[0]);
    seen->go = true;
    *shared_now += 2000;
    AWAIT(seen->holds == 1);
    await_the_end();
    assert_int_equal(seen->holder[0], 1);
}

int main(void)
{
    seen = shared_zeros(sizeof *seen);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_that_wait_work_and_release_in_a_loop_take_turns),
        cmocka_unit_test(one_that_gives_up_leaves_the_rest_in_order),
        cmocka_unit_test(one_that_dies_holds_up_the_line_for_two_seconds),
    };
    return cmocka_run_group_tests(tests, processes_set_up, processes_tear_down);
}
