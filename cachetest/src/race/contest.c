#include "race/contest.h"

#include "run/history.h"
#include "run/spaces.h"

#include <malloc.h>
#include <stdlib.h>

struct ct_known_survey {
    struct ct_known_survey *next;
    ct_scenario alone; /* with the one move that was surveyed */
    ct_survey survey;
};

ct_contest ct_contest_open(ct_case *t, ct_arrangement arrangement)
{
    ct_contest contest = {t, arrangement};
    ct_use_rival(t, arrangement, 0);
    bool any = false;
    for (ct_watch_mode mode = CT_WATCH_POINTS; mode < CT_SHAKE; mode++)
        any |= contest.can_watch[mode] = ct_can_watch(t, t->seat, mode);
    ct_need(t, any, "its calls cannot be paused there, so only stress can race them");
    return contest;
}

ct_bout ct_line_up(ct_contest *contest, const ct_scenario *scenario, int32_t timeout_ms,
                   ct_order orders[static CT_RIVAL_LIMIT])
{
    ct_case *t = contest->t;
    /* The first handle in and the last one out may have more to do, so no other stands by. */
    bool visits = scenario->moves[0].opens || scenario->moves[0].closes;
    ct_use_rival(t, contest->arrangement, 0);
    ct_bout bout = ct_bout_set_up(t, scenario, visits ? t->seat : 0);
    for (size_t i = 0; i < scenario->count; i++) {
        ct_use_rival(t, contest->arrangement, i);
        if (scenario->moves[i].opens)
            ct_close(t, t->handle);
        else
            ct_open(t);
    }
    t->timeout_ms = timeout_ms;
    bout.first = t->stage->call_count;
    for (size_t i = 0; i < scenario->count; i++) {
        ct_use_rival(t, contest->arrangement, i);
        orders[i] = ct_bout_plan(t, &bout, i);
    }
    t->timeout_ms = CT_CALL_TIMEOUT_MS;
    return bout;
}

static ct_bout set_up(ct_contest *contest, const ct_scenario *scenario, ct_order *orders)
{
    /* A store may wait for a lock in quite another way when it has no limit. */
    return ct_line_up(contest, scenario, contest->trials++ % 2 ? 0 : CT_CALL_TIMEOUT_MS, orders);
}

static void finish(ct_contest *contest, const ct_bout *bout)
{
    ct_case *t = contest->t;
    ct_police_history(t, bout->first);

    ct_use_first_handle(t);
    ct_bout_look_back(t, bout);
    /* Whoever was paused may have kept a copy that has gone stale. */
    ct_use_rival(t, contest->arrangement, 0);
    if (!bout->scenario->moves[0].closes)
        ct_bout_glance(t, bout);
    ct_use_first_handle(t);
    ct_bout_read_back(t, bout);
    ct_bout_judge(t, bout);
}

ct_jam ct_trial(ct_contest *contest, const ct_scenario *scenario,
                const ct_plan plans[static CT_RIVAL_LIMIT], const char *script)
{
    ct_order orders[CT_RIVAL_LIMIT];
    ct_bout bout = set_up(contest, scenario, orders);
    for (size_t i = 0; i < scenario->count; i++) {
        orders[i].plan = plans[i];
        /* One with no stop is watched all the same, to hear when it has to wait. */
        if (plans[i].mode == CT_UNWATCHED)
            orders[i].plan = (ct_plan){CT_WATCH_POINTS, .restless = contest->trials % 3 == 0};
    }
    /* A value that is read after it is freed should look it. malloc marks only large blocks. */
    bool marks_freed_blocks = scenario->sizing == CT_LARGE && !scenario->new_space &&
                              plans[0].mode == CT_WATCH_POINTS && !getenv("MALLOC_PERTURB_");
    if (marks_freed_blocks)
        mallopt(M_PERTURB, 0xdd);
    ct_jam jam = ct_run_script(contest->t, orders, script);
    if (marks_freed_blocks)
        mallopt(M_PERTURB, 0);
    finish(contest, &bout);
    return jam;
}

ct_jam ct_overtake(ct_contest *contest, const ct_scenario *scenario, ct_plan plan)
{
    static const char *const scripts[] = {[2] = "ABA", [3] = "ABCA", [4] = "ABCDA"};
    const ct_plan plans[CT_RIVAL_LIMIT] = {plan};
    ct_jam jam = ct_trial(contest, scenario, plans, scripts[scenario->count]);
    /* A call that a busy machine holds up looks like one that waits, but seldom twice running. */
    if (jam.happened && !contest->has_jammed)
        jam = ct_trial(contest, scenario, plans, scripts[scenario->count]);
    contest->has_jammed |= jam.happened;
    contest->has_overtaken = true;
    return jam;
}

static bool same_path(const ct_scenario *a, const ct_scenario *b)
{
    return a->start == b->start && a->sizing == b->sizing && a->new_space == b->new_space &&
           a->rows == b->rows && a->rewrites == b->rewrites &&
           a->moves[0].method == b->moves[0].method && a->moves[0].value == b->moves[0].value &&
           a->moves[0].opens == b->moves[0].opens && a->moves[0].past == b->moves[0].past &&
           a->moves[0].idle == b->moves[0].idle;
}

static void take_survey(ct_contest *contest, struct ct_known_survey *known, ct_watch_mode mode)
{
    /* A call's first time is often not like its others. */
    if (!known->alone.new_space)
        ct_trial(contest, &known->alone, (ct_plan[CT_RIVAL_LIMIT]){0}, "A");
    ct_order orders[CT_RIVAL_LIMIT];
    ct_bout bout = set_up(contest, &known->alone, orders);
    ct_take_survey(contest->t, &known->survey, orders[0], mode);
    finish(contest, &bout);
    for (size_t i = 0; i < known->survey.count; i++)
        contest->makes_syscalls |= known->survey.points[i].kind == CT_BEFORE_SYSCALL;
}

const ct_survey *ct_points_of(ct_contest *contest, const ct_scenario *scenario, size_t move,
                              ct_watch_mode mode)
{
    static const ct_survey none;
    if (!contest->can_watch[mode])
        return &none;
    ct_scenario alone = *scenario;
    alone.moves[0] = scenario->moves[move];
    alone.moves[0].other_key = false;
    alone.count = 1;

    struct ct_known_survey *known = contest->surveys;
    while (known && !(known->survey.plan.mode == mode && same_path(&known->alone, &alone)))
        known = known->next;
    if (!known) {
        known = ct_scratch(contest->t, 1, sizeof *known);
        known->alone = alone;
        take_survey(contest, known, mode);
        known->next = contest->surveys;
        contest->surveys = known;
    }
    return &known->survey;
}

static bool has_time(const ct_contest *contest, int64_t budget_ms)
{
    return contest->has_raced ? ct_within(contest->t, budget_ms)
                              : ct_bearable(contest->t) || !contest->trials;
}

void ct_sweep(ct_contest *contest, const ct_scenario *scenario, ct_watch_mode mode,
              int64_t budget_ms)
{
    if (!ct_scenario_fits(contest->t, scenario) || !has_time(contest, budget_ms))
        return;
    const ct_survey *survey = ct_points_of(contest, scenario, 0, mode);
    for (size_t left = survey->count; left > 0 && has_time(contest, 2 * budget_ms);) {
        ct_jam jam = ct_overtake(contest, scenario, ct_stop_at(survey, left - 1));
        contest->has_raced |= mode == CT_WATCH_INSTRUCTIONS;
        left = ct_points_left(survey, left - 1, jam);
    }
    contest->has_raced |= survey->count > 0;
}
