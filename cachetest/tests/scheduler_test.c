/*
 * The order in which overlapping calls run. The store only sets: a value is a client's letter and
 * how its call behaves. It logs the capital as it enters, and the small letter once past its gate.
 */
#include "inject/watch.h"
#include "programs.h"
#include "rig.h"

#include <ctype.h>
#include <time.h>

#define SET(value) "set k1 \"" value "\" until T+1s "
#define PAUSED "pause \"gate\" "

enum {
    LOCKS = 'l',
    LOCKS_UNSEEN = 'u', /* as a lock that the kit has no hook for */
    WORKS_HARD = 'w',
    HARD_WORK_US = 5000
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char events[64];
static atomic_size_t event_count;

static void log_event(int letter)
{
    events[event_count++] = (char)letter;
}

static void take_the_lock(bool is_hooked)
{
    if (pthread_mutex_trylock(&mutex) == 0)
        return;
    if (is_hooked)
        ct_hook_blocked(&mutex);
    pthread_mutex_lock(&mutex);
    if (is_hooked)
        ct_hook_locked(true);
}

static void work_hard(void)
{
    int64_t until = ct_clock_us(CLOCK_THREAD_CPUTIME_ID) + HARD_WORK_US;
    while (ct_clock_us(CLOCK_THREAD_CPUTIME_ID) < until)
        continue;
}

static cache_result logging_set(void *store, cache_call *call, const cache_key *key,
                                cache_value value, cache_time expires)
{
    (void)store, (void)call, (void)key, (void)expires;
    int manner = value.size > 1 ? value.data[1] : 0;
    bool locks = manner == LOCKS || manner == LOCKS_UNSEEN;
    log_event(value.data[0]);
    if (locks)
        take_the_lock(manner == LOCKS);
    if (ct_hooked)
        ct_hook_before_lock("gate", NULL);
    if (manner == WORKS_HARD)
        work_hard();
    log_event(tolower(value.data[0]));
    if (locks)
        pthread_mutex_unlock(&mutex);
    return CACHE_OK;
}

static cache_result open_nothing(cache_call *call, const cache_config *config, void **store)
{
    (void)call, (void)config;
    *store = events;
    return CACHE_OK;
}

static void close_nothing(void *store)
{
    (void)store;
}

static rig_result expect_order(const char *steps, const char *expected)
{
    memset(events, 0, sizeof events);
    event_count = 0;
    rig_result result = rig_run("", steps_of(steps));
    assert_int_equal(result.status, CT_PASS);
    assert_string_equal(events, expected);
    return result;
}

static const ct_call *call_by(const rig_result *result, unsigned thread)
{
    const ct_call *call = result->history->calls;
    while (call->step.op != CT_SET || call->step.client != thread)
        assert_true(++call < result->history->calls + result->history->count);
    return call;
}

TEST(with_no_pause_clients_run_in_the_order_of_the_schedule)
{
    expect_order(SET("A") "\n&" SET("B") "\n&" SET("C"), "AaBbCc");
    expect_order(SET("A") "schedule CAB\n&" SET("B") "\n&" SET("C"), "CcAaBb");
    expect_order(SET("A") "schedule C\n&" SET("B") "\n&" SET("C"), "CcAaBb");
    expect_order(SET("A") "schedule DBB\n&" SET("B"), "BbAa");
}

TEST(a_paused_client_is_overtaken)
{
    rig_result result = expect_order(SET("A") PAUSED "schedule ABA\n&" SET("B"), "ABba");
    const ct_call *paused = call_by(&result, 1);
    const ct_call *other = call_by(&result, 2);
    assert_true(paused->injected);
    assert_false(other->injected);
    assert_true(paused->start < other->start && other->end < paused->end);
    assert_false(result.end.blocked);
}

TEST(a_pause_ends_at_its_letter_or_else_once_all_have_started)
{
    expect_order(SET("A") PAUSED "schedule ABAC\n&" SET("B") "\n&" SET("C"), "ABbaCc");
    expect_order(SET("A") PAUSED "schedule AAB\n&" SET("B"), "AaBb");
    expect_order(SET("A") PAUSED "\n&" SET("B") "\n&" SET("C"), "ABbCca");
}

TEST(a_point_that_is_never_reached_pauses_nothing)
{
    rig_result result = expect_order(SET("A") PAUSED "2 schedule ABA\n&" SET("B"), "AaBb");
    assert_false(call_by(&result, 1)->injected);
    expect_order(SET("A") "pause \"elsewhere\" schedule ABA\n&" SET("B"), "AaBb");
}

TEST(a_client_is_paused_in_the_call_that_has_the_injection)
{
    expect_order(SET("A") "thread 1\n&" SET("X") "thread 1 " PAUSED
                                                 "\n&" SET("Y") "thread 1\n&" SET("B") "thread 2",
                 "AaXBbxYy");
}

TEST(three_clients_and_two_pauses_go_in_every_order)
{
    static const char *const orders[][2] = {
        {"ABCAB", "ABCcab"}, {"ABCBA", "ABCcba"}, {"ABACB", "ABaCcb"}, {"ABBCA", "ABbCca"},
        {"ACBAB", "ACcBab"}, {"BACAB", "BACcab"}, {"BABCA", "BAbCca"}, {"CBAAB", "CcBAab"},
    };
    for (size_t i = 0; i < CT_COUNT(orders); i++) {
        char steps[256];
        CT_FORMAT(steps, SET("A") PAUSED "schedule %s\n&" SET("B") PAUSED "\n&" SET("C"),
                  orders[i][0]);
        expect_order(steps, orders[i][1]);
    }
}

TEST(a_client_that_waits_for_the_paused_one_is_blocked)
{
    rig_result result = expect_order(SET("Al") PAUSED "\n&" SET("Bl") "\n&" SET("C"), "ABCcab");
    assert_true(result.end.blocked);
    assert_int_equal(result.end.lock, (uintptr_t)&mutex);
}

TEST(so_is_one_that_sleeps_on_a_lock_with_no_hook)
{
    rig_result result = expect_order(SET("Au") PAUSED "\n&" SET("Bu"), "ABab");
    assert_true(result.end.blocked);
    assert_int_equal(result.end.lock, 0);
}

TEST(a_slow_client_is_waited_for)
{
    assert_false(expect_order(SET("Al") PAUSED "\n&" SET("Bw"), "ABba").end.blocked);
    expect_order(SET("Aw") PAUSED "schedule ABAC\n&" SET("B") "\n&" SET("C"), "ABbaCc");
}

TEST(a_client_that_was_blocked_goes_on_to_its_own_pause)
{
    rig_result result = expect_order(
        SET("Al") PAUSED "schedule ABACB\n&" SET("Bl") PAUSED "\n&" SET("C"), "ABaCcb");
    assert_true(call_by(&result, 2)->injected);
}

int main(int argc, char **argv)
{
    static const cache_driver logger = {CACHE_STORE_ABI, "logger", open_nothing, close_nothing,
                                        .set = logging_set};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_pause_clients_run_in_the_order_of_the_schedule),
        cmocka_unit_test(a_paused_client_is_overtaken),
        cmocka_unit_test(a_pause_ends_at_its_letter_or_else_once_all_have_started),
        cmocka_unit_test(a_point_that_is_never_reached_pauses_nothing),
        cmocka_unit_test(a_client_is_paused_in_the_call_that_has_the_injection),
        cmocka_unit_test(three_clients_and_two_pauses_go_in_every_order),
        cmocka_unit_test(a_client_that_waits_for_the_paused_one_is_blocked),
        cmocka_unit_test(so_is_one_that_sleeps_on_a_lock_with_no_hook),
        cmocka_unit_test(a_slow_client_is_waited_for),
        cmocka_unit_test(a_client_that_was_blocked_goes_on_to_its_own_pause),
    };
    rig_start(&logger, argc, argv);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rig_stop();
    return failures;
}
