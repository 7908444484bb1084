/*
 * The power is cut within a call, or once it has returned. Within one, only its syncs are tried:
 * whatever an earlier cut could leave, a cut just before the next sync can leave too.
 */
#include "execute/power.h"
#include "search/housekeeping.h"
#include "suite/races.h"

enum {
    LOSS_LIMIT = 200,
    SINGLES = 3 /* of the names, and of the files, that are each lost alone */
};

static const ct_point on_return = {CT_RETURN, 1};

typedef struct losses {
    size_t count;
    ct_loss at[LOSS_LIMIT];
} losses;

static void add_if(losses *list, bool is_telling, ct_loss_kind kind, size_t nth)
{
    if (is_telling && list->count < LOSS_LIMIT)
        list->at[list->count++] = (ct_loss){(uint16_t)kind, (uint16_t)nth};
}

/* Beside losing it all, and the likeliest to do harm first. */
static void list_losses(ct_case *t, ct_unsynced has, losses *list)
{
    add_if(list, has.names && has.files, CT_LOSE_DATA, 0);
    add_if(list, has.has_growth, CT_LOSE_CONTENTS, 0);
    add_if(list, has.sectors > 1, CT_LOSE_TAIL, has.sectors / 2);
    add_if(list, has.sectors > 1, CT_LOSE_SECTOR, 0);
    add_if(list, has.sectors > 2, CT_LOSE_SECTOR, has.sectors / 2);
    add_if(list, has.names && has.files, CT_LOSE_NAMES, 0);
    for (size_t i = 0; i < SINGLES; i++) {
        add_if(list, has.names > CT_MAX(i, 1), CT_LOSE_NAME, has.names - 1 - i);
        add_if(list, has.files > CT_MAX(i, 1), CT_LOSE_FILE, i);
    }
    add_if(list, has.sectors > 1, CT_LOSE_SECTOR, has.sectors - 1);
    uint32_t pieces = has.names + has.sectors;
    for (uint32_t i = 0; pieces > 1 && i < CT_MIN(pieces * pieces / 2, LOSS_LIMIT); i++)
        add_if(list, true, CT_LOSE_MIX, ct_pick(t, UINT16_MAX));
}

/* For a step whose cut has just been tried with the loss of everything. */
static void try_other_losses(ct_case *t, ct_program *program, ct_step *step, size_t usual)
{
    losses list = {0};
    list_losses(t, t->unsynced, &list);
    size_t count = CT_MIN(list.count, ct_kills(t, CT_MIN(usual, 2), usual, LOSS_LIMIT));
    for (size_t i = 0; i < count && ct_in_time(t); i++) {
        step->loss = list.at[i];
        ct_try(t, program);
    }
    step->loss = (ct_loss){0};
}

/* Up to so many. In its dry run, a step that is to be cut is cut once it has returned. */
static void find_syncs(ct_case *t, ct_program *program, const ct_step *step, size_t most,
                       ct_choices *syncs)
{
    const ct_aim aim = {CT_WATCH_SYSCALLS, CT_CHOICE_LIMIT,
                        .io = CT_ON(FILE_SYNC) | CT_ON(FILE_WRITE), .exhaustive = true};
    ct_find_choices(t, program, step, &aim, syncs);
    size_t count = 0;
    for (size_t i = 0; i < syncs->count; i++) {
        if (syncs->at[i].point.syncs)
            syncs->at[count++] = syncs->at[i];
    }
    for (; count > most; count--) {
        size_t spared = ct_pick(t, count);
        memmove(&syncs->at[spared], &syncs->at[spared + 1],
                (count - spared - 1) * sizeof *syncs->at);
    }
    syncs->count = count;
}

/* Sweeps the program's first cut that has no point, with about so many losses at each. */
static void cut_throughout(ct_case *t, ct_program *program, size_t usual_losses)
{
    ct_step *step = ct_unaimed_step(program);
    if (!step)
        return;
    const ct_injection unaimed = step->injection;
    ct_choices syncs;
    find_syncs(t, program, step, ct_kills(t, 2, 8, CT_CHOICE_LIMIT), &syncs);
    step->injection.point = on_return;
    try_other_losses(t, program, step, usual_losses);
    for (size_t i = syncs.count; i-- > 0 && ct_in_time(t);) {
        step->injection = syncs.at[i];
        ct_try(t, program);
        try_other_losses(t, program, step, usual_losses);
    }
    step->injection = unaimed;
}

static ct_program *draft(ct_case *t, ct_sketch sketch)
{
    sketch.count = 1;
    sketch.setup.new_space = sketch.setup.alone = true;
    return ct_draft(t, &sketch, CT_IN_PROCESSES);
}

static void cut_the_move(ct_case *t, ct_sketch sketch, size_t usual_losses)
{
    sketch.moves[0].action = CT_CUT;
    cut_throughout(t, draft(t, sketch), usual_losses);
}

/* The move is made whole, and the power is cut once the next one has returned. */
static ct_program *draft_with_sequel(ct_case *t, ct_sketch sketch, ct_operation next)
{
    sketch.sequel[sketch.sequel_count++] =
        (ct_move){next, .target = CT_NEIGHBOUR, .action = CT_CUT};
    ct_program *program = draft(t, sketch);
    ct_step *last = NULL;
    EACH_STEP (program, step)
        last = step->injection.action ? step : last;
    if (last && last->op == next && last->injection.action == CT_CUT)
        last->injection.point = on_return;
    return program;
}

static const ct_sketch writes[] = {
    {{CT_LIVE}, 1, {{CT_SET}}},
    {{CT_LIVE}, 1, {{CT_DELETE}}},
    {{CT_ABSENT}, 1, {{CT_ADD}}},
    {{CT_LIVE}, 1, {{CT_DELETE_IF, CT_OLD_VALUE}}},
    {{CT_LIVE}, 1, {{CT_EXTEND, CT_OLD_VALUE}}},
    {{CT_LIVE}, 1, {{CT_TOUCH}}},
    {{CT_LIVE}, 1, {{CT_INCREMENT}}},
    {{CT_LIVE}, 1, {{CT_CLEAR}}},
    {{CT_ABSENT, CT_UNEVEN}, 1, {{CT_SET}}},
    {{CT_EXPIRED}, 1, {{CT_ADD}}},
    {{CT_EXPIRED}, 1, {{CT_PRUNE}}},
    {{CT_LIVE, .reopened = true}, 1, {{CT_SET}}},
};

static void a_write_outlives_a_cut(ct_case *t)
{
    ct_need_power_cuts(t);
    EACH_PROGRAM (t, i, ct_depth_of(t) == CT_QUICK ? 2 : CT_COUNT(writes)) {
        if (ct_sketch_fits(t, &writes[i]))
            cut_the_move(t, writes[i], i == 0 ? 16 : 2);
    }
}

static void a_large_write_is_never_torn(ct_case *t)
{
    ct_need_power_cuts(t);
    EACH_PROGRAM (t, only, 1)
        cut_the_move(t, (ct_sketch){{CT_LIVE, CT_LARGE}, 1, {{CT_SET}}}, 20);
}

static void a_new_space_outlives_a_cut(ct_case *t)
{
    ct_need_power_cuts(t);
    EACH_PROGRAM (t, i, 2) {
        ct_program *program =
            draft(t, (ct_sketch){.moves = {{a_write(t), .opens = true, .action = CT_CUT}}});
        ct_step *open = ct_unaimed_step(program);
        if (i == 0) {
            open[1].injection = open->injection;
            open->injection = (ct_injection){0};
        }
        cut_throughout(t, program, 6);
    }
}

/* The write that follows may go to a file whose name is not safe yet. */
static void cut_housekeeping(ct_case *t, ct_sketch sketch)
{
    bool is_dear = ct_points_after_wear(t, &sketch, LOSS_LIMIT) < 16;
    ct_try(t, draft_with_sequel(t, sketch, CT_SET));
    cut_the_move(t, sketch, is_dear ? 4 : 10);
}

static void a_reorganisation_outlives_a_cut(ct_case *t)
{
    ct_need_power_cuts(t);
    ct_sketch triggers[CT_TRIGGER_LIMIT];
    size_t count = ct_find_compaction_triggers(t, CT_IN_PROCESSES, triggers);
    EACH_PROGRAM (t, i, CT_MAX(count, 1)) {
        if (count)
            cut_housekeeping(t, triggers[i]);
    }
}

static void a_reopening_outlives_a_cut(ct_case *t)
{
    ct_need_power_cuts(t);
    EACH_PROGRAM (t, i, 2) {
        ct_sketch sketch = ct_find_housekeeping(t, CT_IN_PROCESSES, i ? OPENING : CLOSING);
        if (i == 0) {
            cut_housekeeping(t, sketch);
            continue;
        }
        sketch.moves[0] = CLOSING;
        sketch.sequel[sketch.sequel_count++] = (ct_move){CT_OPEN, .action = CT_CUT};
        cut_throughout(t, draft(t, sketch), 6);
    }
}

/* A write that then says ok has to be on the disk, and so has the one after it. */
static void fail_each_sync(ct_case *t, ct_sketch sketch, ct_operation next)
{
    sketch.moves[0].action = CT_FAULT_EIO;
    ct_program *program = draft_with_sequel(t, sketch, next);
    ct_step *write = ct_unaimed_step(program);
    ct_choices syncs;
    find_syncs(t, program, write, ct_kills(t, 2, 8, CT_CHOICE_LIMIT), &syncs);
    for (size_t i = 0; i < syncs.count && ct_in_time(t); i++) {
        write->injection = syncs.at[i];
        ct_try(t, program);
    }
}

static void a_failed_sync_is_an_error(ct_case *t)
{
    ct_need_power_cuts(t);
    EACH_PROGRAM (t, i, ct_kills(t, 2, 10, CT_COUNT(writes))) {
        if (i == 0 || ct_sketch_fits(t, &writes[i - 1]))
            fail_each_sync(t, writes[i ? i - 1 : 0], i ? CT_GET : CT_SET);
    }
}

/* The first cut tears a write. The second comes in the open that repairs it, or in the next write.
 */
static void a_repair_outlives_a_cut(ct_case *t)
{
    ct_need_power_cuts(t);
    EACH_PROGRAM (t, i, ct_kills(t, 1, 4, 20)) {
        const ct_move next = i % 2 ? (ct_move){CT_OPEN, .action = CT_CUT}
                                   : (ct_move){CT_SET, .target = CT_NEIGHBOUR, .action = CT_CUT};
        ct_program *program = draft(t, (ct_sketch){{CT_LIVE, CT_LARGE},
                                                   .moves = {{CT_SET, .action = CT_CUT}},
                                                   .sequel_count = 1,
                                                   .sequel = {next}});
        ct_step *write = ct_unaimed_step(program);
        ct_choices syncs;
        find_syncs(t, program, write, CT_CHOICE_LIMIT, &syncs);
        write->injection.point =
            syncs.count ? syncs.at[i < 2 ? 0 : ct_pick(t, syncs.count)].point : on_return;
        write->loss = i < 2 ? (ct_loss){CT_LOSE_TAIL, 20}
                            : (ct_loss){CT_LOSE_MIX, (uint16_t)ct_pick(t, UINT16_MAX)};
        cut_throughout(t, program, 4);
    }
}

#define CUT(id, run, claim, hint) ARRANGED(id, run, claim, hint, CT_IN_PROCESSES, 0, CT_BUSY_WORK)

const ct_case_def ct_power_cases[] = {
    CUT("synced/writes", a_write_outlives_a_cut,
        "after a power cut, a write that returned is there, and one in flight is whole or absent",
        "the file is not synced, or only after its rename; or its folder is not"),
    CUT("synced/large-write", a_large_write_is_never_torn,
        "a write that a power cut tears is absent, and earlier ones stay",
        "a record has no checksum, or what points to it is written before it is synced"),
    CUT("synced/new-space", a_new_space_outlives_a_cut,
        "a new space opens after a power cut, and holds its first write",
        "the folder is not synced once the store's files are made"),
    CUT("synced/compacting", a_reorganisation_outlives_a_cut,
        "a power cut while the store reorganises, or just after, loses no row",
        "a new file takes the old one's place before it is synced, or its folder is not synced"),
    CUT("synced/reopening", a_reopening_outlives_a_cut,
        "a power cut within a close or a later open loses no row",
        "a log is emptied before the snapshot that replaces it, and its name, are synced"),
    CUT("synced/failed-sync", a_failed_sync_is_an_error, "a write whose sync fails does not say ok",
        "the result of fsync or msync is ignored, or fsync is only tried again"),
    CUT("synced/cut-twice", a_repair_outlives_a_cut,
        "a power cut after the repair of another loses no row",
        "open rewrites a torn file without syncing it, or later writes go behind its torn end"),
    {0},
};
