/* A process is killed within a call. Its write is whole or absent, and it blocks nobody. */
#include "search/housekeeping.h"
#include "suite/races.h"

enum {
    WRITES_UNDER_FIRE = 400,
    FEW_SYSCALLS = 2, /* a write with no more keeps its rows in memory that outlives it */
    WAYS_TO_GO_ON = 3
};

static bool has_survivor(const ct_case *t)
{
    return detail_of(t) & 1;
}

static void prepare(ct_case *t)
{
    ct_need_claim(t, has_survivor(t) ? CACHE_SHARED : CACHE_DURABLE);
    ct_need_client(t, CT_AT_HOME);
}

static void prepare_for_system_calls(ct_case *t)
{
    prepare(t);
    ct_need(t, ct_can_watch(t, CT_AT_HOME, CT_WATCH_SYSCALLS), "its system calls cannot be seen");
}

/* The move is killed, unless a sequel already is. */
static ct_program *draft_kill(ct_case *t, ct_sketch sketch)
{
    bool kills_later = false;
    for (size_t i = 0; i < sketch.sequel_count; i++)
        kills_later |= sketch.sequel[i].action;
    sketch.count = 1;
    sketch.moves[0].action = kills_later ? sketch.moves[0].action : CT_KILL;
    sketch.setup.new_space = true;
    sketch.setup.alone = !has_survivor(t);
    sketch.brief = ct_expires_ahead(sketch.moves[0].op) && sketch.setup.start == CT_ABSENT &&
                   ct_can_be_brief(t);
    return ct_draft(t, &sketch, CT_IN_PROCESSES);
}

static ct_aim at_system_calls(const ct_case *t, const ct_sketch *sketch, size_t usual)
{
    unsigned tears = sketch->setup.sizing == CT_LARGE ? CT_ONLY(CT_TEAR) : 0;
    return (ct_aim){CT_WATCH_SYSCALLS, ct_kills(t, 1, usual, CT_CHOICE_LIMIT),
                    CT_ONLY(CT_KILL) | tears};
}

static void kill_by_instruction(ct_case *t, const ct_sketch *sketch, size_t usual)
{
    ct_sweep(t, draft_kill(t, *sketch),
             &(ct_aim){CT_WATCH_INSTRUCTIONS, ct_kills(t, 1, usual, CT_CHOICE_LIMIT)});
}

/* A write in memory that outlives its process is also killed at so many of its instructions. */
static void kill_throughout(ct_case *t, ct_sketch sketch, size_t syscalls, size_t instructions)
{
    const ct_aim aim = at_system_calls(t, &sketch, syscalls);
    if (!ct_sweep(t, draft_kill(t, sketch), &aim) ||
        t->shared->clients[CT_AT_HOME].mailbox.point_count <= FEW_SYSCALLS)
        kill_by_instruction(t, &sketch, instructions);
}

/* A row that is deleted next may come back from what a compaction left behind. */
static void kill_during_housekeeping(ct_case *t, ct_sketch sketch, size_t way, size_t usual)
{
    ct_aim aim = at_system_calls(t, &sketch, way ? usual / 4 : usual);
    aim.most = ct_points_after_wear(t, &sketch, aim.most);
    if (way) {
        aim.io = CT_ON(PATH);
        sketch.sequel[sketch.sequel_count++] =
            (ct_move){CT_DELETE, .target = way == 1 ? CT_THE_KEY : CT_NEIGHBOUR};
        sketch.sequel[sketch.sequel_count++] = CLOSING;
    }
    ct_sweep(t, draft_kill(t, sketch), &aim);
}

static void a_killed_write_is_whole_or_absent(ct_case *t)
{
    static const ct_sketch sketches[] = {
        {{CT_LIVE}, 1, {{CT_SET}}},
        {{CT_ABSENT}, 1, {{CT_ADD}}},
        {{CT_LIVE}, 1, {{CT_GET}}},
        {{CT_EXPIRED}, 1, {{CT_ADD}}},
        {{CT_LIVE}, 1, {{CT_DELETE_IF, CT_OLD_VALUE}}},
        {{CT_EXPIRED}, 1, {{CT_PRUNE}}},
        {{CT_LIVE}, 1, {{CT_DELETE}}},
        {{CT_ABSENT, CT_UNEVEN}, 1, {{CT_SET}}},
        {{CT_EXPIRED}, 1, {{CT_GET}}},
    };
    static const ct_sketch of_extras[] = {
        {{CT_ABSENT}, 1, {{CT_INCREMENT}}}, {{CT_LIVE}, 1, {{CT_EXTEND, CT_OLD_VALUE}}},
        {{CT_LIVE}, 1, {{CT_TOUCH}}},       {{CT_LIVE}, 1, {{CT_CLEAR}}},
        {{CT_LIVE}, 1, {{CT_INCREMENT}}},   {{CT_LIVE}, 1, {{CT_SET, .endless = true}}},
    };
    prepare(t);
    const ct_sketch *extras[CT_COUNT(of_extras)];
    size_t extra_count = 0;
    for (size_t i = 0; i < CT_COUNT(of_extras); i++) {
        if (ct_sketch_fits(t, &of_extras[i]))
            extras[extra_count++] = &of_extras[i];
    }
    size_t count = ct_kills(t, ct_depth_of(t) == CT_QUICK ? 1 : 2, 7, CT_COUNT(sketches));
    EACH_PROGRAM (t, i, count + ct_kills(t, 0, 16, extra_count)) {
        if (i >= count)
            kill_throughout(t, *extras[i - count], 8, 12);
        else if (ct_sketch_fits(t, &sketches[i]))
            kill_throughout(t, sketches[i], i < 2 ? 24 : 4, i == 0 ? 160 : 12);
    }
}

static void a_killed_large_write_is_too(ct_case *t)
{
    prepare(t);
    EACH_PROGRAM (t, only, 1)
        kill_throughout(t, (ct_sketch){{CT_LIVE, CT_LARGE}, 1, {{CT_SET}}}, 20, 40);
}

static void a_killed_reorganisation_loses_nothing(ct_case *t)
{
    prepare_for_system_calls(t);
    ct_sketch triggers[CT_TRIGGER_LIMIT];
    size_t count =
        ct_is_in_memory(t) ? 0 : ct_find_compaction_triggers(t, CT_IN_PROCESSES, triggers);
    EACH_PROGRAM (t, i, CT_MAX(count * WAYS_TO_GO_ON, 1)) {
        if (count)
            kill_during_housekeeping(t, triggers[i % count], i / count, 16);
    }
}

static void a_killed_open_spoils_nothing(ct_case *t)
{
    prepare_for_system_calls(t);
    const ct_sketch sketch = {.moves = {OPENING}};
    /* For a store that is both shared and durable, the other case does the same. */
    size_t share = has_survivor(t) && ct_claims(t, CACHE_DURABLE) ? 1 : 4;
    EACH_PROGRAM (t, i, ct_is_in_memory(t) ? 2 : 1) {
        const ct_aim aim = at_system_calls(t, &sketch, 8 * share);
        if (i == 0)
            ct_sweep(t, draft_kill(t, sketch), &aim);
        else
            kill_by_instruction(t, &sketch, 40 * share);
    }
}

static void a_clean_close_is_forgotten(ct_case *t)
{
    prepare(t);
    EACH_PROGRAM (t, only, 1)
        kill_throughout(t, (ct_sketch){{CT_LIVE, .reopened = true}, 1, {{CT_SET}}}, 6, 6);
}

static void a_killed_close_loses_nothing(ct_case *t)
{
    prepare_for_system_calls(t);
    const ct_sketch sketch = ct_find_housekeeping(t, CT_IN_PROCESSES, CLOSING);
    EACH_PROGRAM (t, way, WAYS_TO_GO_ON)
        kill_during_housekeeping(t, sketch, way, 16);
}

static void a_killed_reopening_loses_nothing(ct_case *t)
{
    prepare_for_system_calls(t);
    const ct_sketch worn = ct_find_housekeeping(t, CT_IN_PROCESSES, OPENING);
    EACH_PROGRAM (t, i, ct_kills(t, 1, 2 * WAYS_TO_GO_ON, 2 * WAYS_TO_GO_ON)) {
        /* The process before it has closed the space, or has died with it open. */
        ct_sketch sketch = worn;
        sketch.moves[0] = i % 2 ? (ct_move){CT_SET} : CLOSING;
        if (i % 2)
            sketch.sequel[sketch.sequel_count++] = (ct_move){CT_KILL_PROCESS};
        sketch.sequel[sketch.sequel_count++] = (ct_move){CT_OPEN, .action = CT_KILL};
        kill_during_housekeeping(t, sketch, i / 2, 12);
    }
}

static void a_killed_repair_loses_nothing(ct_case *t)
{
    prepare_for_system_calls(t);
    const ct_sketch sketch = {{CT_LIVE, CT_LARGE},
                              1,
                              {{CT_SET, .action = CT_KILL}},
                              .sequel_count = 1,
                              .sequel = {{CT_OPEN, .action = CT_KILL}}};
    ct_program *program = draft_kill(t, sketch);
    ct_step *write = ct_unaimed_step(program);
    ct_step *open = write + 1;
    const ct_aim everywhere = {CT_WATCH_SYSCALLS, CT_CHOICE_LIMIT};
    ct_aim damaging = at_system_calls(t, &sketch, 8);
    damaging.io = CT_ON(FILE_WRITE) | CT_ON(PATH) | CT_ON(FILE_SYNC);
    ct_choices first, usual, repair;
    ct_find_choices(t, program, write, &damaging, &first);
    ct_find_choices(t, program, open, &everywhere, &usual);
    EACH_PROGRAM (t, i, CT_MAX(first.count, 1)) {
        if (first.count == 0)
            continue;
        write->injection = first.at[first.count - 1 - i];
        ct_find_choices(t, program, open, &everywhere, &repair);
        const ct_aim aim = at_system_calls(t, &sketch, 12);
        if (repair.count > usual.count)
            ct_sweep(t, program, &aim);
    }
}

static void kill_at_a_random_moment(ct_case *t)
{
    ct_sizing sizing = (ct_sizing)ct_pick(t, 3);
    ct_program *program = draft_kill(t, (ct_sketch){{CT_LIVE, sizing}, 1, {{CT_SET}}});
    ct_step *first = ct_unaimed_step(program);
    size_t rest = (size_t)(program->steps + program->count - first) - 1;
    memmove(first + WRITES_UNDER_FIRE, first + 1, rest * sizeof *first);
    program->count += WRITES_UNDER_FIRE - 1;
    for (size_t i = 1; i < WRITES_UNDER_FIRE; i++) {
        first[i] = *first;
        first[i].value = ct_sketch_value(t, sizing, (char)('a' + i % 3));
        first[i].injection = (ct_injection){0};
        first[i].joins = true;
    }
    first->unscheduled = CT_FREELY;
    first->injection.point = (ct_point){.nth = 1 + (uint32_t)ct_pick(t, 1000), CT_AFTER_A_WHILE};
    ct_try(t, program);
}

static void a_writer_is_killed_at_random(ct_case *t)
{
    prepare(t);
    EACH_PROGRAM (t, i, ct_kills(t, 1, 16, SIZE_MAX))
        kill_at_a_random_moment(t);
}

/* A reader may hold a lock too, or one of a fixed number of places in a table of readers. */
static void readers_die_one_after_another(ct_case *t)
{
    prepare(t);
    ct_need(t, !t->shared->settings.out_of_process, "its sink cannot be paused");
    const ct_sketch sketch = {{CT_LIVE}, 1, {{CT_GET, .action = CT_KILL}}};
    EACH_PROGRAM (t, only, 1) {
        ct_program *program = ct_draft(t, &sketch, CT_IN_PROCESSES);
        ct_unaimed_step(program)->injection.point = (ct_point){CT_SINK, 1};
        for (size_t i = 0; i < ct_kills(t, 2, 20, 300) && ct_in_time(t); i++)
            ct_try(t, program);
    }
}

#define KILL(id, run, claim, hint, survivor) \
    ARRANGED(id, run, claim, hint, CT_IN_PROCESSES, survivor, CT_BUSY_WORK)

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
