/* A process is killed within a call. Its write is whole or absent, and it blocks nobody. */
#include "cases/ambush.h"
#include "points/faults.h"
#include "race/rare.h"
#include "race/wear.h"

enum {
    WRITES_UNDER_FIRE = 400
};

static bool has_survivor(const ct_case *t)
{
    return detail_of(t) & 1;
}

static void prepare(ct_case *t)
{
    ct_need_claim(t, has_survivor(t) ? CACHE_SHARED : CACHE_DURABLE);
    ct_crew_hire(t, CT_VICTIM);
    ct_technique_used(t, CT_KILLS);
}

static void prepare_for_system_calls(ct_case *t)
{
    prepare(t);
    ct_need(t, ct_can_watch(t, CT_VICTIM, CT_WATCH_SYSCALLS), "its system calls cannot be seen");
}

static ct_ambush ambush_of(const ct_case *t, ct_scenario scenario)
{
    scenario.count = 1;
    scenario.new_space = true;
    scenario.neighbour = !ct_is_first_open(&scenario) && !scenario.rows;
    scenario.brief = ct_claims(t, CACHE_OWN_CLOCK) && scenario.moves[0].method == CT_ADD &&
                     t->traits->clock_grain_ms < 100;
    scenario.neighbour &= ct_scenario_fits(t, &scenario);
    return (ct_ambush){scenario, has_survivor(t)};
}

/* With no system call to speak of, it keeps its rows in memory that outlives it. */
static bool writes_to_memory(const ct_survey *system_calls)
{
    return system_calls->count <= 2;
}

static void kill_throughout(ct_case *t, ct_scenario scenario, int64_t budget_ms)
{
    const ct_ambush ambush = ambush_of(t, scenario);
    if (!ct_scenario_fits(t, &ambush.scenario))
        return;
    const ct_survey *survey = ct_ambush_points(t, &ambush, CT_WATCH_SYSCALLS);
    ct_kill_at_each(t, &ambush, survey, budget_ms);
    if (writes_to_memory(survey) && ct_within(t, budget_ms))
        ct_kill_at_each(t, &ambush, ct_ambush_points(t, &ambush, CT_WATCH_INSTRUCTIONS), budget_ms);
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
    prepare_for_system_calls(t);
    ct_scenario rare[CT_RARE_LIMIT];
    size_t count = ct_find_rare_writes(t, CT_VICTIM, CT_WATCH_SYSCALLS, rare);
    for (size_t i = 0; i < count; i++)
        kill_throughout(t, rare[i], 600 * ((int64_t)i + 1));
}

static void kill_at_each_system_call(ct_case *t, ct_ambush ambush, int64_t budget_ms)
{
    ct_kill_at_each(t, &ambush, ct_ambush_points(t, &ambush, CT_WATCH_SYSCALLS), budget_ms);
}

static void a_killed_open_spoils_nothing(ct_case *t)
{
    prepare_for_system_calls(t);
    const ct_ambush ambush = ambush_of(t, (ct_scenario){.moves = {OPENING}});
    /* For a store that is both shared and durable, the other case does the same. */
    int64_t budget_ms = has_survivor(t) && ct_claims(t, CACHE_DURABLE) ? 100 : 1500;
    kill_at_each_system_call(t, ambush, CT_MIN(budget_ms, 400));
    const ct_ambush write = ambush_of(t, (ct_scenario){.moves = {{CT_SET}}});
    if (ct_within(t, budget_ms) && writes_to_memory(ct_ambush_points(t, &write, CT_WATCH_SYSCALLS)))
        ct_kill_at_each(t, &ambush, ct_ambush_points(t, &ambush, CT_WATCH_INSTRUCTIONS), budget_ms);
}

static void a_clean_close_is_forgotten(ct_case *t)
{
    prepare(t);
    kill_throughout(t, (ct_scenario){CT_LIVE, CT_SMALL, .moves = {{CT_SET}}, .reopened = true},
                    100);
}

static void a_killed_close_loses_nothing(ct_case *t)
{
    prepare_for_system_calls(t);
    kill_at_each_system_call(t, ambush_of(t, ct_find_wear(t, CT_VICTIM, CLOSING)), 1000);
}

static void a_killed_reopening_loses_nothing(ct_case *t)
{
    prepare_for_system_calls(t);
    ct_scenario worn = ct_find_wear(t, CT_VICTIM, OPENING);
    /* The process before it has closed the space, or has died with it open. */
    const ct_move last_moves[] = {CLOSING, {CT_SET}};
    for (size_t i = 0; i < CT_COUNT(last_moves); i++) {
        worn.moves[0] = last_moves[i];
        ct_ambush ambush = ambush_of(t, worn);
        ambush.twice = true;
        kill_at_each_system_call(t, ambush, 300 * ((int64_t)i + 1));
    }
}

static size_t marks_in(const ct_survey *survey)
{
    size_t count = 0;
    for (size_t i = 0; i < survey->count; i++)
        count += ct_leaves_a_mark(&survey->points[i]);
    return count;
}

static void a_killed_repair_loses_nothing(ct_case *t)
{
    prepare_for_system_calls(t);
    ct_ambush ambush = ambush_of(t, (ct_scenario){CT_LIVE, CT_LARGE, .moves = {{CT_SET}}});
    const ct_survey *write = ct_ambush_points(t, &ambush, CT_WATCH_SYSCALLS);
    ambush.twice = true;
    size_t usual = marks_in(ct_ambush_points(t, &ambush, CT_WATCH_SYSCALLS));
    for (size_t i = write->count; i-- > 0 && ct_within(t, 400);) {
        ambush.earlier = ct_stop_at(write, i);
        if (ct_fault_fits(CT_FAULT_TORN, write->points[i].io))
            ambush.earlier.fault = CT_FAULT_TORN;
        else if (write->points[i].io != CT_IO_PATH && write->points[i].io != CT_IO_FILE_SYNC)
            continue;
        const ct_survey *repair = ct_ambush_points(t, &ambush, CT_WATCH_SYSCALLS);
        if (marks_in(repair) > usual)
            ct_kill_at_each(t, &ambush, repair, 600);
    }
}

static void kill_at_a_random_moment(ct_case *t)
{
    const ct_scenario scenario = {CT_LIVE, (ct_sizing)pick(t, 3), 1, {{CT_SET}}, .new_space = true};
    const ct_ambush ambush = {scenario, has_survivor(t)};
    ct_bout bout = ct_ambush_set_up(t, &ambush);
    ct_order order = {t->stage->call_count, WRITES_UNDER_FIRE};
    for (size_t i = 0; i < WRITES_UNDER_FIRE; i++) {
        ct_value value = ct_scenario_value(t, scenario.sizing, (char)('a' + i % 3));
        ct_journal_add(t, CT_SET, &bout.keys[0], &value, ct_now(t) + CT_HOUR);
    }
    const ct_seat *victim = &t->stage->seats[CT_VICTIM];
    uint64_t begun = victim->beats;
    ct_start_order(t, &order);
    for (int naps = 0; victim->beats < begun + 2 && naps < 1000; naps++)
        ct_sleep_us(50);
    ct_sleep_us((int64_t)pick(t, 1000));
    ct_kill_the_caller(t);
    ct_judge_what_is_left(t, &ambush, &bout);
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
    ct_use_process(t, CT_VICTIM);
    ct_bout_glance(t, &bout);
    ct_take_survey(t, survey, ct_bout_plan(t, &bout, 0), CT_WATCH_POINTS);
    size_t sink = 0;
    while (sink < survey->count && survey->points[sink].kind != CT_INSIDE_SINK)
        sink++;
    ct_need(t, sink < survey->count, "its sink cannot be paused");

    t->timeout_ms = CT_SURVIVOR_TIMEOUT_MS;
    for (int kills = 1; kills <= 300 && (kills <= 16 ? ct_bearable(t) : ct_within(t, 150));
         kills++) {
        ct_order order = ct_bout_plan(t, &bout, 0);
        order.plan = ct_stop_at(survey, sink);
        ct_crew_await(t, ct_start_order(t, &order), 0);
        ct_crew_kill(t, CT_VICTIM);
        ct_scene(t);
        ct_note(t, "processes killed inside get so far: %d", kills);
        ct_use_first_handle(t);
        expect_set(t, bout.keys[0], "old", later(t));
        ct_use_process(t, CT_VICTIM);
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
    KILL("durable/killed-after-a-reopen", a_clean_close_is_forgotten, WHOLE,
         "the mark of a clean close outlasts the next open, so the log is not replayed", false),
    KILL("durable/killed-closing", a_killed_close_loses_nothing, "a kill within close loses no row",
         "close rewrites a file in place, or removes a log before its rows are safe", false),
    KILL("durable/killed-reopening", a_killed_reopening_loses_nothing,
         "a kill within a later open loses no row",
         "open rewrites a file in place, or removes a log before its rows are safe", false),
    KILL("durable/killed-twice", a_killed_repair_loses_nothing,
         "a kill while open repairs what another kill left loses no row",
         "a torn file is rewritten in place, or a journal is removed before it is applied", false),
    KILL("durable/killed-at-random", a_writer_is_killed_at_random, WHOLE, IN_PLACE, false),
    KILL("shared/killed-writer", a_killed_write_is_whole_or_absent, BLOCKS_NOBODY, STALE_LOCK,
         true),
    KILL("shared/killed-readers", readers_die_one_after_another,
         "readers that are killed block nobody",
         "a read lock, or a place among the readers, outlives its process", true),
    KILL("shared/killed-opening", a_killed_open_spoils_nothing,
         "a first open that is killed blocks no other",
         "a space that exists is taken to be set up, or the others wait for whoever made it", true),
    KILL("shared/killed-at-random", a_writer_is_killed_at_random, BLOCKS_NOBODY, STALE_LOCK, true),
    {0},
};
