/* Races on the store's lock itself: several calls are paused or waiting at once. */
#include "cases/ambush.h"
#include "run/history.h"

enum {
    EDGE_LIMIT = 6
};

/* The points at which a call has just taken its lock, is about to, or is about to let it go. */
typedef struct edges {
    ct_plan holding[EDGE_LIMIT];
    size_t holding_count;
    ct_plan taking; /* its stop's ordinal is 0 if there is none */
} edges;

/* From the last point back, until the lock is about to be taken or enough points hold it. */
static edges find_edges(ct_contest *contest, ct_scenario scenario, ct_watch_mode mode,
                        size_t enough)
{
    scenario.count = 2;
    const ct_survey *survey = ct_points_of(contest, &scenario, 0, mode);
    edges found = {0};
    for (size_t left = survey->count; left > 0 && ct_within(contest->t, 1000);) {
        ct_plan plan = ct_stop_at(survey, left - 1);
        ct_jam jam = ct_overtake(contest, &scenario, plan);
        if (jam.happened && found.holding_count < EDGE_LIMIT)
            found.holding[found.holding_count++] = plan;
        /* Step by step where the lock is made by hand, since any store may be what takes it. */
        size_t next =
            mode == CT_WATCH_INSTRUCTIONS ? left - 1 : ct_points_left(survey, left - 1, jam);
        if (!jam.happened && found.holding_count)
            found.taking = plan;
        left = found.taking.stop.ordinal || found.holding_count >= enough ? 0 : next;
    }
    return found;
}

/* Tries the second move at each of its points, with the first paused as planned. */
static void sweep_second(ct_contest *contest, const ct_scenario *scenario, ct_plan first,
                         ct_watch_mode mode, const char *script)
{
    const ct_survey *survey = ct_points_of(contest, scenario, 1, mode);
    for (size_t i = 0; i < survey->count && ct_within(contest->t, 600); i++) {
        ct_plan plans[CT_RIVAL_LIMIT] = {first, ct_stop_at(survey, i)};
        if (mode == CT_WATCH_POINTS)
            plans[2] = plans[1];
        ct_trial(contest, scenario, plans, script);
    }
}

static void contend(ct_contest *contest, ct_watch_mode mode)
{
    ct_method write = ct_has(contest->t, CT_ADD) ? CT_ADD : CT_SET;
    const ct_scenario two = {CT_ABSENT, CT_SMALL, 2, {{write}, {write}}};
    const ct_scenario three = {CT_ABSENT, CT_SMALL, 3, {{CT_DELETE}, {write}, {write}}};

    /* Both get past the lock's test. */
    edges found = find_edges(contest, two, mode, SIZE_MAX);
    if (found.taking.stop.ordinal)
        sweep_second(contest, &two, found.taking, mode, "ABAB");

    /* One finds the lock taken, and it is let go before that one has begun to wait. */
    if (found.holding_count && mode == CT_WATCH_POINTS)
        sweep_second(contest, &two, found.holding[found.holding_count - 1], mode, "ABAB");

    /* The lock passes to a waiter, and then a newcomer or a second waiter gets in as well. */
    found = find_edges(contest, three, mode, mode == CT_WATCH_POINTS ? 2 : 1);
    for (size_t i = 0; i < found.holding_count; i++) {
        sweep_second(contest, &three, found.holding[i], mode, "ABACB");
        if (mode == CT_WATCH_POINTS)
            sweep_second(contest, &three, found.holding[i], mode, "ABCABC");
    }
}

static void pause_at_random(ct_contest *contest)
{
    static const char *const scripts[] = {"ABAB", "ABAB", "ABCABC", "ABACB", "ABCBAC"};
    ct_case *t = contest->t;
    size_t script = pick(t, CT_COUNT(scripts));
    ct_scenario scenario = ct_random_scenario(t, script < 2 ? 2 : 3);
    ct_plan plans[CT_RIVAL_LIMIT] = {0};
    for (size_t i = 0; i < scenario.count; i++) {
        ct_watch_mode mode = i == 0 && pick(t, 3) == 0 ? CT_WATCH_INSTRUCTIONS : CT_WATCH_POINTS;
        const ct_survey *survey = ct_points_of(contest, &scenario, i, mode);
        if (survey->count)
            plans[i] = ct_stop_at(survey, pick(t, survey->count));
    }
    ct_trial(contest, &scenario, plans, scripts[script]);
}

static void the_lock_has_one_holder(ct_case *t)
{
    ct_contest contest = ct_contest_open(t, arrangement_of(t));
    contend(&contest, CT_WATCH_POINTS);
    if (ct_within(t, 300))
        contend(&contest, CT_WATCH_INSTRUCTIONS);
}

static void several_calls_pause(ct_case *t)
{
    ct_contest contest = ct_contest_open(t, arrangement_of(t));
    t->suspects_any_method = true;
    do
        pause_at_random(&contest);
    while (ct_within(t, 200));
}

/* What becomes of the call that has the lock, once the others wait for it. */
typedef struct fate {
    void (*befall)(ct_case *t, const ct_order *holder);
    int32_t timeout_ms; /* of the others */
} fate;

static void hold_on(ct_case *t, const ct_order *holder)
{
    static const int64_t holds_ms[] = {[CT_QUICK] = 2, [CT_STANDARD] = 150, [CT_DEEP] = 6000};
    ct_mark_stop(t, holder, "held for a while");
    ct_crew_linger(t, holds_ms[ct_depth_of(t)]);
}

static void die(ct_case *t, const ct_order *holder)
{
    ct_mark_stop(t, holder, "killed");
    ct_crew_linger(t, ct_depth_of(t) == CT_QUICK ? 2 : 20);
    ct_use_process(t, CT_VICTIM);
    ct_kill_the_caller(t);
    ct_technique_used(t, CT_KILLS);
}

/* The first move is held where it has the lock, and the others all wait for it at once. */
static void hold_up_the_others(ct_contest *contest, const ct_scenario *scenario, ct_plan holding,
                               fate end)
{
    ct_case *t = contest->t;
    ct_order orders[CT_RIVAL_LIMIT];
    ct_bout bout = ct_line_up(contest, scenario, end.timeout_ms, orders);
    orders[0].plan = holding;
    bool paused = ct_crew_await(t, ct_start_order(t, &orders[0]), 0) == CT_PAUSED;
    for (size_t i = 1; i < scenario->count; i++)
        ct_start_order(t, &orders[i]);
    if (paused)
        end.befall(t, &orders[0]);
    ct_crew_settle(t);
    ct_use_first_handle(t);
    ct_bout_read_back(t, &bout);
    ct_bout_judge(t, &bout);
}

/* Returns whether the first move was seen to hold a lock. */
static bool make_them_wait(ct_contest *contest, ct_scenario scenario, fate end)
{
    if (contest->arrangement == CT_IN_PROCESSES)
        scenario.count = CT_MIN(scenario.count, CT_PROCESS_COUNT);
    for (size_t i = 0; i < scenario.count; i++) {
        if (!ct_has(contest->t, scenario.moves[i].method))
            scenario.moves[i].method = CT_GET;
    }
    const ct_scenario probe = {scenario.start, CT_SMALL, 2, {scenario.moves[0], {CT_SET}}};
    edges found = find_edges(contest, probe, CT_WATCH_POINTS, 2);
    if (!found.holding_count)
        found = find_edges(contest, probe, CT_WATCH_INSTRUCTIONS, 1);
    /* The first to be found may be past the unlock, if the rival was merely slow. */
    if (found.holding_count)
        hold_up_the_others(contest, &scenario, found.holding[found.holding_count - 1], end);
    return found.holding_count;
}

static void a_long_wait_is_waited_out(ct_case *t)
{
    /* In each, no order of the others explains the answer of a waiter that gave up. */
    static const ct_scenario scenarios[] = {
        {CT_LIVE, CT_SMALL, 4, {{CT_SET}, {CT_GET}, {CT_SET}, {CT_ADD}}},
        {CT_ABSENT, CT_SMALL, 3, {{CT_DELETE}, {CT_ADD}, {CT_DELETE}}},
        {CT_LIVE, CT_SMALL, 3, {{CT_SET, CT_OLD_VALUE}, {CT_DELETE_IF, CT_OLD_VALUE}, {CT_PRUNE}}},
        {CT_LIVE, CT_SMALL, 2, {{CT_DELETE_IF}, {CT_SET}}},
    };
    const fate held = {hold_on, CT_CALL_TIMEOUT_MS};
    ct_contest contest = ct_contest_open(t, arrangement_of(t));
    ct_need(t, make_them_wait(&contest, scenarios[0], held),
            "no call was seen to wait for another");
    for (size_t i = 1; i < CT_COUNT(scenarios) && ct_within(t, 1000); i++)
        make_them_wait(&contest, scenarios[i], held);
}

static void waiters_outlive_the_holder(ct_case *t)
{
    const ct_scenario scenario = {CT_LIVE, CT_SMALL, 3, {{CT_SET}, {CT_SET}, {CT_ADD}}};
    ct_contest contest = ct_contest_open(t, CT_IN_PROCESSES);
    ct_need(t, make_them_wait(&contest, scenario, (fate){die, CT_SURVIVOR_TIMEOUT_MS}),
            "no call was seen to wait for another");
}

const ct_case_def ct_contention_cases[] = {
    EACH_WAY(
        "handover", the_lock_has_one_holder, "the store's own lock has one holder",
        "the lock is tested and then set, a waiter does not look again, or a lock file is removed",
        0, CT_BUSY_WORK),
    EACH_WAY("two-pauses", several_calls_pause, "calls take effect in one step, however they mix",
             "a call is made in steps, and state is carried from one to the next", 0, CT_BUSY_WORK),
    EACH_WAY("long-wait", a_long_wait_is_waited_out, "contention is waited out, up to timeout_ms",
             "the store gives up after a fixed time or number of tries", 0, CT_ASLEEP),
    ARRANGED("shared/killed-holder", waiters_outlive_the_holder,
             "calls that wait for a process go on when it is killed",
             "a waiter looks for a dead holder only before it waits, or a lock outlives its holder",
             CT_IN_PROCESSES, 0, CT_BUSY_WORK),
    {0},
};
