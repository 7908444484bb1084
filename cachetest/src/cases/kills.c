/* A process is killed within a call. Its write is whole or absent, and it blocks nobody. */
#include "cases/races.h"
#include "crew/crew.h"
#include "points/faults.h"
#include "race/rare.h"
#include "run/history.h"

enum {
    VICTIM = CT_AT_HOME,
    SURVIVOR_TIMEOUT_MS = 3000,
    WRITES_UNDER_FIRE = 400
};

/* Otherwise nobody has the space open when the victim dies, and it is opened again afterwards. */
static bool has_survivor(const ct_case *t)
{
    return detail_of(t) & 1;
}

static void prepare(ct_case *t)
{
    ct_need_claim(t, has_survivor(t) ? CACHE_SHARED : CACHE_DURABLE);
    ct_crew_hire(t, VICTIM);
    ct_technique_used(t, CT_KILLS);
}

static ct_bout set_up(ct_case *t, const ct_scenario *scenario)
{
    ct_bout bout = ct_bout_set_up(t, scenario, VICTIM);
    if (has_survivor(t) && !scenario->moves[0].opens) {
        ct_use_first_handle(t);
        ct_bout_glance(t, &bout);
        ct_use_process(t, VICTIM);
    }
    return bout;
}

static void kill_the_victim(ct_case *t)
{
    ct_crew_kill(t, VICTIM);
    ct_note(t, "process 1 is killed with SIGKILL");
    ct_use_first_handle(t);
    t->timeout_ms = SURVIVOR_TIMEOUT_MS;
}

static void judge_what_is_left(ct_case *t, const ct_bout *bout)
{
    ct_bout_read_back(t, bout);

    /* What it left half done may spoil only later writes, and show only at the next open. */
    for (size_t i = 0; i < bout->key_count; i++) {
        ct_value value = ct_scenario_value(t, CT_SMALL, 'z');
        ct_unjudged_call(t, CT_SET, &bout->keys[i], &value, later(t));
    }
    if (!has_survivor(t))
        ct_close_all(t);
    ct_bout_glance(t, bout);
    ct_bout_judge(t, bout);
    t->timeout_ms = CT_CALL_TIMEOUT_MS;
}

static ct_bout kill_within(ct_case *t, const ct_scenario *scenario, ct_plan plan)
{
    ct_bout bout = set_up(t, scenario);
    ct_order order = ct_bout_plan(t, &bout, 0);
    order.plan = plan;
    if (ct_crew_await(t, ct_start_order(t, &order), 0) == CT_PAUSED)
        ct_mark_stop(t, &order, plan.fault ? "killed partway" : "killed");
    kill_the_victim(t);
    return bout;
}

static void kill_at(ct_case *t, const ct_scenario *scenario, ct_plan plan)
{
    ct_bout bout = kill_within(t, scenario, plan);
    judge_what_is_left(t, &bout);

    /* A row that is deleted next may come back from what a compaction left behind. */
    bool leaves_a_draft = scenario->rewrites && plan.stop.io == CT_IO_PATH;
    for (size_t key = 0; leaves_a_draft && key < bout.key_count; key++) {
        bout = kill_within(t, scenario, plan);
        ct_bout_glance(t, &bout);
        ct_unjudged_call(t, CT_DELETE, &bout.keys[key], NULL, 0);
        ct_close_all(t);
        judge_what_is_left(t, &bout);
    }
}

static const ct_survey *survey_of(ct_case *t, const ct_scenario *scenario, ct_watch_mode mode)
{
    ct_survey *survey = ct_scratch(t, 1, sizeof *survey);
    ct_crew_hire(t, VICTIM);
    if (ct_can_watch(t, VICTIM, mode)) {
        ct_bout bout = set_up(t, scenario);
        ct_take_survey(t, survey, ct_bout_plan(t, &bout, 0), mode);
        kill_the_victim(t);
        judge_what_is_left(t, &bout);
    }
    return survey;
}

/* Dying just before a call that changes nothing is the same as dying just after it. */
static bool leaves_a_mark(const ct_point *point)
{
    return point->kind != CT_BEFORE_SYSCALL ||
           (point->io != CT_IO_FILE_READ && point->io != CT_IO_WAIT);
}

static void kill_at_each(ct_case *t, const ct_scenario *scenario, const ct_survey *survey,
                         int64_t budget_ms)
{
    /* From the end, where the writes are, and in ever finer steps if there are many. */
    size_t widest = survey->count > 16 ? 8 : 1;
    for (size_t step = widest; step > 0; step /= 2) {
        for (size_t back = 0; back < survey->count && ct_within(t, budget_ms); back += step) {
            ct_plan plan = ct_stop_at(survey, survey->count - 1 - back);
            if ((step < widest && back % (2 * step) == 0) || !leaves_a_mark(&plan.stop))
                continue;
            kill_at(t, scenario, plan);
            plan.fault = CT_FAULT_TORN;
            if (plan.stop.kind == CT_BEFORE_SYSCALL && ct_fault_fits(plan.fault, plan.stop.io) &&
                scenario->sizing == CT_LARGE)
                kill_at(t, scenario, plan);
        }
    }
}

static ct_scenario killable(const ct_case *t, ct_scenario scenario)
{
    scenario.count = 1;
    scenario.new_space = true;
    scenario.neighbour = !scenario.moves[0].opens && !scenario.rows;
    scenario.brief = ct_claims(t, CACHE_OWN_CLOCK) && scenario.moves[0].method == CT_ADD &&
                     t->traits->clock_grain_ms < 100;
    scenario.neighbour &= ct_scenario_fits(t, &scenario);
    return scenario;
}

static void kill_throughout(ct_case *t, ct_scenario scenario, int64_t budget_ms)
{
    scenario = killable(t, scenario);
    if (!ct_scenario_fits(t, &scenario))
        return;
    const ct_survey *survey = survey_of(t, &scenario, CT_WATCH_SYSCALLS);
    kill_at_each(t, &scenario, survey, budget_ms);
    /* With no system call to speak of, it keeps its rows in memory that outlives it. */
    if (survey->count <= 2 && ct_within(t, budget_ms))
        kill_at_each(t, &scenario, survey_of(t, &scenario, CT_WATCH_INSTRUCTIONS), budget_ms);
}

static void a_killed_write_is_whole_or_absent(ct_case *t)
{
    static const ct_scenario scenarios[] = {
        {CT_LIVE, CT_SMALL, .moves = {{CT_SET}}},
        {CT_ABSENT, CT_SMALL, .moves = {{CT_ADD}}},
        {CT_LIVE, CT_SMALL, .moves = {{CT_GET}}},
        {CT_EXPIRED, CT_SMALL, .moves = {{CT_ADD}}},
        {CT_LIVE, CT_SMALL, .moves = {{CT_DELETE_IF, CT_OLD_VALUE}}},
        {CT_EXPIRED, CT_SMALL, .moves = {{CT_PRUNE}}},
        {CT_LIVE, CT_SMALL, .moves = {{CT_DELETE}}},
        {CT_ABSENT, CT_UNEVEN, .moves = {{CT_SET}}},
        {CT_EXPIRED, CT_SMALL, .moves = {{CT_GET}}},
    };
    prepare(t);
    for (size_t i = 0; i < CT_COUNT(scenarios) && (i == 0 || ct_within(t, i < 2 ? 1500 : 400)); i++)
        kill_throughout(t, scenarios[i], i < 2 ? 1500 : 400);
}

static void a_killed_large_write_is_too(ct_case *t)
{
    prepare(t);
    kill_throughout(t, (ct_scenario){CT_LIVE, CT_LARGE, .moves = {{CT_SET}}}, 400);
}

static void a_killed_reorganisation_loses_nothing(ct_case *t)
{
    prepare(t);
    ct_need(t, ct_can_watch(t, VICTIM, CT_WATCH_SYSCALLS), "its system calls cannot be seen");
    ct_scenario rare[CT_RARE_LIMIT];
    size_t count = ct_find_rare_writes(t, VICTIM, CT_WATCH_SYSCALLS, rare);
    for (size_t i = 0; i < count; i++)
        kill_throughout(t, rare[i], 600 * ((int64_t)i + 1));
}

static void a_killed_open_spoils_nothing(ct_case *t)
{
    prepare(t);
    ct_need(t, ct_can_watch(t, VICTIM, CT_WATCH_SYSCALLS), "its system calls cannot be seen");
    ct_scenario scenario = killable(t, (ct_scenario){.moves = {{CT_GET, .opens = true}}});
    kill_at_each(t, &scenario, survey_of(t, &scenario, CT_WATCH_SYSCALLS), 400);
}

static void kill_at_a_random_moment(ct_case *t)
{
    ct_scenario scenario = {CT_LIVE, (ct_sizing)pick(t, 3), 1, {{CT_SET}}, .new_space = true};
    ct_bout bout = set_up(t, &scenario);
    ct_order order = {t->stage->call_count, WRITES_UNDER_FIRE};
    for (size_t i = 0; i < WRITES_UNDER_FIRE; i++) {
        ct_value value = ct_scenario_value(t, scenario.sizing, (char)('a' + i % 3));
        ct_journal_add(t, CT_SET, &bout.keys[0], &value, ct_now(t) + CT_HOUR);
    }
    const ct_seat *victim = &t->stage->seats[VICTIM];
    uint64_t begun = victim->beats;
    ct_start_order(t, &order);
    for (int naps = 0; victim->beats < begun + 2 && naps < 1000; naps++)
        ct_sleep_us(50);
    ct_sleep_us((int64_t)pick(t, 1000));
    kill_the_victim(t);
    judge_what_is_left(t, &bout);
}

static void a_writer_is_killed_at_random(ct_case *t)
{
    prepare(t);
    for (int kills = 0; kills == 0 || ct_within(t, kills < 10 ? 1000 : 200); kills++)
        kill_at_a_random_moment(t);
}

/* A reader may hold a lock too, or one of a fixed number of places in a table of readers. */
static void readers_die_one_after_another(ct_case *t)
{
    const ct_scenario scenario = {CT_LIVE, CT_SMALL, 1, {{CT_GET}}};
    prepare(t);
    ct_bout bout = ct_bout_set_up(t, &scenario, 0);
    ct_survey *survey = ct_scratch(t, 1, sizeof *survey);
    ct_use_process(t, VICTIM);
    ct_bout_glance(t, &bout);
    ct_take_survey(t, survey, ct_bout_plan(t, &bout, 0), CT_WATCH_POINTS);
    size_t sink = 0;
    while (sink < survey->count && survey->points[sink].kind != CT_INSIDE_SINK)
        sink++;
    ct_need(t, sink < survey->count, "its sink cannot be paused");

    t->timeout_ms = SURVIVOR_TIMEOUT_MS;
    for (int kills = 1; kills <= 300 && (kills <= 16 ? ct_bearable(t) : ct_within(t, 150));
         kills++) {
        ct_order order = ct_bout_plan(t, &bout, 0);
        order.plan = ct_stop_at(survey, sink);
        ct_crew_await(t, ct_start_order(t, &order), 0);
        ct_crew_kill(t, VICTIM);
        ct_scene(t);
        ct_note(t, "processes killed inside get so far: %d", kills);
        ct_use_first_handle(t);
        expect_set(t, bout.keys[0], "old", later(t));
        ct_use_process(t, VICTIM);
        expect_hit(t, bout.keys[0], "old");
    }
}

#define KILL(id, run, claim, often, survivor) \
    ARRANGED(id, run, claim, often, CT_IN_PROCESSES, survivor, CT_BUSY_WORK)

#define WHOLE "a write whose process is killed is whole or absent, and earlier ones stay"
#define IN_PLACE "a row is rewritten in place, a write waits in a buffer, or a draft is left over"
#define BLOCKS_NOBODY "a process that is killed blocks no other, and leaves no half of a write"
#define STALE_LOCK "a lock file, or a lock in shared memory, outlives its holder"

const ct_case_def ct_kills_cases[] = {
    KILL("durable/killed-writer", a_killed_write_is_whole_or_absent, WHOLE, IN_PLACE, false),
    KILL("durable/killed-large-write", a_killed_large_write_is_too, WHOLE,
         "a torn record is read as a whole one, or written after", false),
    KILL("durable/killed-compacting", a_killed_reorganisation_loses_nothing,
         "a kill while the store reorganises loses no row",
         "a file is compacted in place, or removed before the rename; or an old draft is reused",
         false),
    KILL("durable/killed-opening", a_killed_open_spoils_nothing,
         "a space whose first open was killed can be opened",
         "a file that exists is taken to have been filled in", false),
    KILL("durable/killed-at-random", a_writer_is_killed_at_random, WHOLE, IN_PLACE, false),
    KILL("shared/killed-writer", a_killed_write_is_whole_or_absent, BLOCKS_NOBODY, STALE_LOCK,
         true),
    KILL("shared/killed-readers", readers_die_one_after_another,
         "readers that are killed block nobody",
         "a read lock, or a place among the readers, outlives its process", true),
    KILL("shared/killed-at-random", a_writer_is_killed_at_random, BLOCKS_NOBODY, STALE_LOCK, true),
    {0},
};
