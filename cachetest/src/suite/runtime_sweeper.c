#include "suite/runtime_sweeper.h"

#include "execute/calls.h"
#include "suite/cases.h"

enum {
    AT_ONCE_US = 3000,
    WAKES_WITHIN_US = 110000,
    LEAST_ROUNDS = 12
};

/* What sets the store to work on the expired row. */
typedef enum prompt {
    TIME_PASSES,
    A_GET_FINDS_IT
} prompt;

typedef enum progress {
    NOTHING_WOKE,
    PAUSED,
    BACK_TO_SLEEP /* before it came to the point */
} progress;

static int64_t patience_for(const ct_case *t, prompt how)
{
    return (how == TIME_PASSES ? WAKES_WITHIN_US : AT_ONCE_US) *
           (ct_depth_of(t) == CT_DEEP ? 10 : 1);
}

/* A sweeper that wakes too soon is kept at its first point, so each round counts from there. */
static void leave_expired_row(ct_case *t, const ct_runtime *runtime, prompt how)
{
    cache_time expires = after(t, 2);
    if (how == TIME_PASSES) {
        runtime->trap(1);
        expect_set(t, KEY, "old", expires);
        ct_move_to(t, expires);
        expect_miss(t, OTHER_KEY); /* tells it the time */
    } else {
        expect_set(t, KEY, "old", expires);
        outlive(t, expires);
        runtime->trap(1);
        expect_miss(t, KEY);
    }
}

static const char *pause_at(const ct_runtime *runtime, uint32_t nth, int64_t patience_us)
{
    runtime->trap(nth);
    return runtime->await_trap(patience_us);
}

static progress renew_at(ct_case *t, prompt how, uint32_t nth, ct_operation write)
{
    const ct_runtime *runtime = t->host->site.runtime;
    ct_scene(t);
    leave_expired_row(t, runtime, how);
    bool woke = pause_at(runtime, 1, patience_for(t, how));
    const char *place = woke ? pause_at(runtime, nth, AT_ONCE_US) : NULL;
    if (place)
        ct_note(t, "its thread pauses at %s", place);
    expect(t, write, KEY, ct_text("new"), later(t) + CT_DAY, CACHE_OK);
    if (woke && !place) /* it may be asleep between its look and its delete */
        pause_at(runtime, 1, patience_for(t, how));
    runtime->release();
    expect_hit(t, KEY, "new");
    return !woke ? NOTHING_WOKE : place ? PAUSED : BACK_TO_SLEEP;
}

/* Goes through the points of one waking, and again if they are few. */
static void renew_at_each_point(ct_case *t, prompt how)
{
    /* A store's own clock may be the very thread that is paused, and then add may answer no. */
    bool may_add = !ct_claims(t, CACHE_OWN_CLOCK);
    size_t most = ct_races(t, 4, 160, 600);
    for (uint32_t round = 0, nth = 1; round < most && ct_in_time(t); round++) {
        progress reached = renew_at(t, how, nth, may_add && round % 2 ? a_write(t) : CT_SET);
        if (reached == NOTHING_WOKE || (reached == BACK_TO_SLEEP && round >= LEAST_ROUNDS))
            return;
        nth = reached == PAUSED ? nth + 1 : 1;
    }
}

static void wait_for_sweeper(ct_case *t)
{
    expect_set(t, KEY, "old", soon(t));
    if (t->host->site.runtime->count_tasks() != 0 || ct_claims(t, CACHE_OWN_CLOCK))
        renew_at_each_point(t, TIME_PASSES);
}

void ct_overtake_runtime_sweeper(ct_case *t)
{
    ct_need(t, ct_can_watch(t, CT_FIRST_THREAD, CT_WATCH_POINTS), "its threads cannot be paused");
    wait_for_sweeper(t);
    renew_at_each_point(t, A_GET_FINDS_IT);
    /* It may go by the machine's clock, for which the kit's rows are far from expired. */
    if (!ct_claims(t, CACHE_OWN_CLOCK)) {
        ct_start_afresh(t, ct_machine_time() - CT_HOUR);
        renew_at_each_point(t, TIME_PASSES);
    }
}
