#include "cases/ambush.h"

#include "points/faults.h"
#include "run/history.h"

enum {
    NEXT_VICTIM = CT_ABROAD
};

ct_bout ct_ambush_set_up(ct_case *t, const ct_ambush *ambush)
{
    ct_bout bout = ct_bout_set_up(t, &ambush->scenario, CT_VICTIM);
    if (ambush->survivor && !ct_is_first_open(&ambush->scenario)) {
        ct_use_first_handle(t);
        ct_bout_glance(t, &bout);
        ct_use_process(t, CT_VICTIM);
    }
    return bout;
}

void ct_kill_the_caller(ct_case *t)
{
    ct_crew_kill(t, t->seat);
    ct_note(t, "process %d is killed with SIGKILL", t->seat - CT_FIRST_PROCESS + 1);
    ct_use_first_handle(t);
    t->timeout_ms = CT_SURVIVOR_TIMEOUT_MS;
}

void ct_judge_what_is_left(ct_case *t, const ct_ambush *ambush, const ct_bout *bout)
{
    ct_bout_read_back(t, bout);

    /* What it left half done may spoil only later writes, and show only at the next open. */
    for (size_t i = 0; i < bout->key_count; i++) {
        ct_value value = ct_scenario_value(t, CT_SMALL, 'z');
        ct_unjudged_call(t, CT_SET, &bout->keys[i], &value, later(t));
    }
    if (!ambush->survivor)
        ct_close_all(t);
    ct_bout_glance(t, bout);
    ct_bout_judge(t, bout);
    t->timeout_ms = CT_CALL_TIMEOUT_MS;
}

static void kill_within(ct_case *t, ct_order order, ct_plan plan)
{
    order.plan = plan;
    if (ct_crew_await(t, ct_start_order(t, &order), 0) == CT_PAUSED)
        ct_mark_stop(t, &order, plan.fault ? "killed partway" : "killed");
    ct_kill_the_caller(t);
}

/* Returns the call that is to be killed, having made all that come before it. */
static ct_order lead_up(ct_case *t, const ct_ambush *ambush, ct_bout *bout)
{
    *bout = ct_ambush_set_up(t, ambush);
    ct_order order = ct_bout_plan(t, bout, 0);
    if (!ambush->twice)
        return order;
    kill_within(t, order, ambush->earlier);
    ct_crew_hire_with(t, NEXT_VICTIM, NULL); /* in the same time zone as the first */
    ct_use_process(t, NEXT_VICTIM);
    return (ct_order){(uint32_t)(ct_plan_open(t) - t->stage->calls), 1};
}

static void kill_at(ct_case *t, const ct_ambush *ambush, ct_plan plan)
{
    ct_bout bout;
    kill_within(t, lead_up(t, ambush, &bout), plan);
    ct_judge_what_is_left(t, ambush, &bout);

    /* A row that is deleted next may come back from what a compaction left behind. */
    bool leaves_a_draft = ambush->scenario.rewrites && plan.stop.io == CT_IO_PATH;
    for (size_t key = 0; leaves_a_draft && key < bout.key_count; key++) {
        kill_within(t, lead_up(t, ambush, &bout), plan);
        ct_bout_glance(t, &bout);
        ct_unjudged_call(t, CT_DELETE, &bout.keys[key], NULL, 0);
        ct_close_all(t);
        ct_judge_what_is_left(t, ambush, &bout);
    }
}

const ct_survey *ct_ambush_points(ct_case *t, const ct_ambush *ambush, ct_watch_mode mode)
{
    ct_survey *survey = ct_scratch(t, 1, sizeof *survey);
    ct_crew_hire(t, CT_VICTIM);
    if (ct_can_watch(t, CT_VICTIM, mode)) {
        ct_bout bout;
        ct_take_survey(t, survey, lead_up(t, ambush, &bout), mode);
        ct_kill_the_caller(t);
        ct_judge_what_is_left(t, ambush, &bout);
    }
    return survey;
}

bool ct_leaves_a_mark(const ct_point *point)
{
    return point->kind != CT_BEFORE_SYSCALL ||
           (point->io != CT_IO_FILE_READ && point->io != CT_IO_WAIT);
}

void ct_kill_at_each(ct_case *t, const ct_ambush *ambush, const ct_survey *survey,
                     int64_t budget_ms)
{
    /* From the end, where the writes are, and in ever finer steps if there are many. */
    size_t widest = survey->count > 16 ? 8 : 1;
    bool begun = false;
    for (size_t step = widest; step > 0; step /= 2) {
        for (size_t back = 0; back < survey->count && (!begun || ct_within(t, budget_ms));
             back += step) {
            ct_plan plan = ct_stop_at(survey, survey->count - 1 - back);
            if ((step < widest && back % (2 * step) == 0) || !ct_leaves_a_mark(&plan.stop))
                continue;
            begun = true;
            kill_at(t, ambush, plan);
            plan.fault = CT_FAULT_TORN;
            if (plan.stop.kind == CT_BEFORE_SYSCALL && ct_fault_fits(plan.fault, plan.stop.io) &&
                ambush->scenario.sizing == CT_LARGE)
                kill_at(t, ambush, plan);
        }
    }
}
