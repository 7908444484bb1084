/* Races on the store's lock itself: several calls are paused or waiting at once. */
#include "suite/races.h"

enum {
    EDGE_LIMIT = 6
};

/* The points at which a call has its lock, and the one at which it is about to take it. */
typedef struct edges {
    ct_injection holding[EDGE_LIMIT];
    size_t holding_count;
    ct_injection taking; /* or none */
    bool removes_a_name; /* which may be that of its lock */
} edges;

/* From the last point back, until the lock is about to be taken or enough points hold it. */
static edges find_edges(ct_case *t, ct_start start, ct_move first, ct_move rival, ct_watch watch,
                        size_t enough)
{
    ct_program *program = ct_draft_race(t, (ct_sketch){{start}, 2, {first, rival}});
    ct_step *paused = ct_unaimed_step(program);
    ct_choices choices;
    ct_find_choices(t, program, paused, &(ct_aim){watch, CT_CHOICE_LIMIT}, &choices);
    edges found = {0};
    for (size_t i = 0; i < choices.count; i++)
        found.removes_a_name |=
            choices.at[i].point.io == CT_IO_PATH && !strstr(choices.at[i].point.name, "stat");
    for (size_t left = choices.count; left > 0 && ct_in_time(t);) {
        paused->injection = choices.at[--left];
        ct_overlap_end end = ct_try(t, program);
        /* A call that a busy machine holds up looks like one that waits, but seldom twice. */
        if (end.blocked && !found.holding_count)
            end = ct_try(t, program);
        if (end.blocked && found.holding_count < EDGE_LIMIT)
            found.holding[found.holding_count++] = paused->injection;
        if (!end.blocked && found.holding_count)
            found.taking = paused->injection;
        if (found.taking.action || found.holding_count >= enough)
            break;
        /* Step by step where the lock is made by hand, since any store may be what takes it. */
        if (watch != CT_WATCH_INSTRUCTIONS)
            left = ct_choices_left(&choices, left, end);
    }
    return found;
}

/* Tries the second move at each of its points, and the third at the same one if it pauses. */
static void sweep_second(ct_case *t, ct_sketch sketch, ct_injection first, ct_watch watch,
                         bool thoroughly)
{
    sketch.moves[1].action = CT_PAUSE;
    ct_program *program = ct_draft_race(t, sketch);
    ct_step *steps = ct_unaimed_step(program);
    steps[0].injection = first;
    for (size_t i = 1; i < sketch.count; i++)
        steps[i].restless = t->program % 2;
    bool pauses_the_third = strchr(sketch.schedule, 'C') != strrchr(sketch.schedule, 'C');
    ct_choices choices;
    size_t most = ct_points_to_try(t, watch) / (ct_is_in_memory(t) && sketch.count == 2 ? 1
                                                : ct_is_in_memory(t)                    ? 4
                                                                                        : 6);
    ct_find_choices(t, program, &steps[1], &(ct_aim){watch, thoroughly ? 2 * most : most},
                    &choices);
    for (size_t i = 0; i < choices.count && ct_in_time(t); i++) {
        steps[1].injection = choices.at[i];
        if (pauses_the_third)
            steps[2].injection = choices.at[i];
        ct_try(t, program);
    }
}

static void the_lock_has_one_holder(ct_case *t)
{
    static const struct {
        const char *schedule;
        ct_watch watch;
        bool from_holding;
    } shapes[] = {
        {"ABAB", CT_WATCH_POINTS, false},  /* both get past the lock's test */
        {"ABACB", CT_WATCH_POINTS, true},  /* it passes to a waiter, and a newcomer gets in too */
        {"ABAB", CT_WATCH_POINTS, true},   /* it is let go before the other has begun to wait */
        {"ABCABC", CT_WATCH_POINTS, true}, /* a second waiter gets in too */
        {"ABAB", CT_WATCH_INSTRUCTIONS, false}, {"ABACB", CT_WATCH_INSTRUCTIONS, true},
    };
    enum {
        TO_A_WAITER = 1,
        AT_POINTS = 2 * 4 /* with waits that wake for no reason, and without */
    };
    ct_need_pauses(t);
    const ct_move write = {a_write(t)};
    size_t count = ct_races(t, 2, AT_POINTS, CT_COUNT(shapes) + AT_POINTS / 2);
    /* A clear may remove the lock file with the rows. */
    bool tries_a_clear = ct_has(t, CT_CLEAR) && arrangement_of(t) == CT_IN_PROCESSES;
    EACH_PROGRAM (t, i, count + tries_a_clear) {
        size_t shape = i == count ? TO_A_WAITER : i < AT_POINTS ? i / 2 : i - AT_POINTS / 2;
        const ct_move holder = {i == count ? CT_CLEAR : CT_DELETE};
        ct_watch watch = shapes[shape].watch;
        ct_sketch sketch = {{CT_ABSENT}, 2, {write, write, write}, shapes[shape].schedule};
        if (strchr(sketch.schedule, 'C'))
            sketch = (ct_sketch){{CT_ABSENT}, 3, {holder, write, write}, sketch.schedule};
        size_t enough = sketch.count == 2 ? SIZE_MAX : watch == CT_WATCH_POINTS ? 2 : 1;
        edges found = find_edges(t, CT_ABSENT, sketch.moves[0], write, watch, enough);

        if (!shapes[shape].from_holding && found.taking.action)
            sweep_second(t, sketch, found.taking, watch, false);
        size_t first = sketch.count == 2 && found.holding_count ? found.holding_count - 1 : 0;
        for (size_t j = first; shapes[shape].from_holding && j < found.holding_count; j++)
            sweep_second(t, sketch, found.holding[j], watch,
                         shape == TO_A_WAITER && found.removes_a_name);
    }
}

static void pause_at_random(ct_case *t)
{
    static const char *const schedules[] = {"ABAB", "ABAB", "ABCABC", "ABACB", "ABCBAC"};
    size_t schedule = ct_pick(t, CT_COUNT(schedules));
    ct_sketch sketch = ct_random_sketch(t, schedule < 2 ? 2 : 3);
    sketch.schedule = schedules[schedule];
    for (size_t i = 0; i < sketch.count; i++)
        sketch.moves[i].action = CT_PAUSE;
    bool steps = ct_is_in_memory(t) && ct_pick(t, 12) == 0;
    ct_sweep(t, ct_draft_race(t, sketch),
             &(ct_aim){steps ? CT_WATCH_INSTRUCTIONS : CT_WATCH_POINTS,
                       sketch.count == 2 && !steps ? 3 : 2, .at_random = true});
}

/*
 * Every way for A and B to be paused once while C runs whole. Orders that are left out are the
 * same as others: those in which C runs first or last, or B's halves have nothing between them,
 * have one pause or two clients; B going first is these with the moves swapped; reads alone
 * commute; and the sweep takes the points within one hold of a lock for one.
 */
static size_t list_every_order(ct_case *t, ct_sketch **sketches)
{
    static const char *const schedules[] = {"ABCAB", "ABACB", "ABCBA", "ACBAB"};
    enum {
        MIXES = CT_PLAIN_MOVES * CT_PLAIN_MOVES * CT_PLAIN_MOVES,
        ORDERS = MIXES * CT_START_COUNT * CT_COUNT(schedules)
    };
    size_t count = 0;
    *sketches = ct_scratch(t, ORDERS, sizeof **sketches);
    for (size_t order = 0; order < ORDERS; order++) {
        size_t digits = order;
        ct_sketch sketch = {.count = 3};
        bool writes = false;
        for (size_t i = 0; i < sketch.count; i++, digits /= CT_PLAIN_MOVES) {
            sketch.moves[i] = ct_moves[digits % CT_PLAIN_MOVES];
            sketch.moves[i].action = i < 2 ? CT_PAUSE : CT_NO_ACTION;
            writes |= !ct_is(sketch.moves[i].op, CT_DELIVERS);
        }
        sketch.setup.start = (ct_start)(digits % CT_START_COUNT);
        sketch.schedule = schedules[digits / CT_START_COUNT];
        if (writes && ct_sketch_fits(t, &sketch))
            (*sketches)[count++] = sketch;
    }
    ct_shuffle(t, *sketches, count);
    return count;
}

static void several_calls_pause(ct_case *t)
{
    ct_need_pauses(t);
    ct_sketch *orders = NULL;
    size_t systematic =
        ct_depth_of(t) == CT_DEEP ? ct_races(t, 0, 130, list_every_order(t, &orders)) : 0;
    EACH_PROGRAM (t, i, systematic + ct_races(t, 1, 8, SIZE_MAX)) {
        if (i < systematic)
            ct_sweep(t, ct_draft_race(t, orders[i]),
                     &(ct_aim){CT_WATCH_POINTS, ct_is_in_memory(t) ? CT_CHOICE_LIMIT : 6});
        else
            pause_at_random(t);
    }
}

/* Where the first move has the lock. It is kept for the next sketch, since finding it is dear. */
typedef struct grip {
    ct_move move;
    ct_start start;
    bool is_known;
    edges found;
} grip;

static const edges *find_grip(ct_case *t, grip *last, const ct_sketch *sketch)
{
    const ct_move move = sketch->moves[0], set = {CT_SET};
    const ct_start start = sketch->setup.start;
    if (last->is_known && last->start == start && last->move.op == move.op &&
        last->move.value == move.value)
        return &last->found;
    *last = (grip){move, start, true, find_edges(t, start, move, set, CT_WATCH_POINTS, 2)};
    if (!last->found.holding_count)
        last->found = find_edges(t, start, move, set, CT_WATCH_INSTRUCTIONS, 1);
    return &last->found;
}

/* The first move is held where it has the lock, and the others all wait for it at once. */
static void make_them_wait(ct_case *t, grip *last, ct_sketch sketch, uint16_t hold_ms)
{
    if (arrangement_of(t) == CT_IN_PROCESSES)
        sketch.count = CT_MIN(sketch.count, CT_PROCESS_COUNT);
    for (size_t i = 0; i < sketch.count; i++) {
        if (!ct_has(t, sketch.moves[i].op))
            sketch.moves[i].op = CT_GET;
    }
    const edges found = *find_grip(t, last, &sketch);
    ct_need(t, found.holding_count || t->program > 0 || !ct_in_time(t),
            "no call was seen to wait for another");
    if (!found.holding_count)
        return;

    ct_program *program = ct_draft(t, &sketch, arrangement_of(t));
    ct_step *steps = ct_unaimed_step(program);
    /* The first to be found may be past the unlock, if the rival was merely slow. */
    steps->injection.point = found.holding[found.holding_count - 1].point;
    steps->injection.hold_ms = hold_ms;
    for (size_t i = 0; i < sketch.count; i++)
        steps[i].patient = false;
    ct_try(t, program);
}

/* Leaves out those that are there for extras, if the store has none of theirs. */
static size_t list_for_its_extras(const ct_case *t, ct_sketch *sketches, size_t count)
{
    size_t kept = 0;
    for (const ct_sketch *sketch = sketches; sketch < sketches + count; sketch++) {
        bool needs_one = false, has_one = false;
        for (const ct_move *move = sketch->moves; move < sketch->moves + sketch->count; move++) {
            needs_one |= ct_is(move->op, CT_EXTRA);
            has_one |= ct_is(move->op, CT_EXTRA) && ct_has(t, move->op);
        }
        if (has_one || !needs_one)
            sketches[kept++] = *sketch;
    }
    return kept;
}

static void a_long_wait_is_waited_out(ct_case *t)
{
    static const uint16_t holds_ms[] = {
        [CT_QUICK] = 2, [CT_STANDARD] = 150, [CT_DEEP] = CT_LONGEST_HOLD_MS};
    static const uint16_t sleepless_ms[] = {[CT_STANDARD] = 2500, [CT_DEEP] = CT_MOST_SLEEPLESS_MS};
    /* In each, no order of the others explains the answer of a waiter that gave up. */
    ct_sketch sketches[] = {
        {{CT_LIVE}, 4, {{CT_SET}, {CT_GET}, {CT_SET}, {CT_ADD}}},
        {{CT_LIVE}, 3, {{CT_SET}, {CT_INCREMENT}, {CT_CLEAR}}},
        {{CT_ABSENT}, 3, {{CT_DELETE}, {CT_ADD}, {CT_DELETE}}},
        {{CT_LIVE}, 3, {{CT_SET, CT_OLD_VALUE}, {CT_EXTEND, CT_OLD_VALUE}, {CT_TOUCH}}},
        {{CT_LIVE}, 3, {{CT_SET, CT_OLD_VALUE}, {CT_DELETE_IF, CT_OLD_VALUE}, {CT_PRUNE}}},
        {{CT_LIVE}, 2, {{CT_DELETE_IF}, {CT_SET}}},
        {{CT_LIVE}, 3, {{CT_DELETE_IF}, {CT_GET}, {CT_ADD}}},
    };
    ct_need_pauses(t);
    grip last = {0};
    size_t count = list_for_its_extras(t, sketches, CT_COUNT(sketches));
    EACH_PROGRAM (t, i, ct_depth_of(t) == CT_QUICK ? 1 : count) {
        sketches[i].moves[0].action = CT_PAUSE;
        /* A waiter that gets no sleep keeps a processor busy, so a standard run has few. */
        for (size_t nth = 1; nth < sketches[i].count && (i == 0 || ct_depth_of(t) == CT_DEEP);
             nth++)
            sketches[i].moves[nth].sleepless_ms = sleepless_ms[ct_depth_of(t)];
        make_them_wait(t, &last, sketches[i], holds_ms[ct_depth_of(t)]);
    }
}

/* More give up than a pool has places. Each method may have its own way out. */
static void calls_that_time_out_keep_nothing(ct_case *t)
{
    ct_sketch sketches[] = {
        {{CT_LIVE}, 3, {{CT_SET}, {CT_SET}, {CT_GET}}},
        {{CT_LIVE}, 3, {{CT_SET}, {CT_DELETE_IF}, {CT_DELETE}}},
        {{CT_LIVE}, 3, {{CT_SET}, {CT_EXTEND}, {CT_TOUCH}}},
        {{CT_LIVE}, 3, {{CT_SET}, {CT_INCREMENT}, {CT_CLEAR}}},
        {{CT_LIVE}, 3, {{CT_GET}, {CT_SET}, {CT_ADD}}},
    };
    ct_need_pauses(t);
    grip last = {0};
    EACH_PROGRAM (t, i, list_for_its_extras(t, sketches, CT_COUNT(sketches))) {
        ct_move *moves = sketches[i].moves;
        moves[0].action = CT_PAUSE;
        for (size_t nth = 1; nth < sketches[i].count; nth++)
            moves[nth] =
                (ct_move){moves[nth].op, .target = CT_OTHER_KEY, .again = 19, .hasty = true};
        if (ct_capacity(t) > 1)
            make_them_wait(t, &last, sketches[i], ct_depth_of(t) == CT_QUICK ? 8 : 60);
    }
}

static void waiters_outlive_the_holder(ct_case *t)
{
    const ct_sketch sketch = {{CT_LIVE}, 3, {{CT_SET, .action = CT_KILL}, {CT_SET}, {CT_ADD}}};
    ct_need_pauses(t);
    EACH_PROGRAM (t, only, 1)
        make_them_wait(t, &(grip){0}, sketch, ct_depth_of(t) == CT_QUICK ? 2 : 20);
}

#define TIMEOUTS(id, arrangement)                                                                  \
    ARRANGED(id, calls_that_time_out_keep_nothing,                                                 \
             "after calls have timed out, the next ones work",                                     \
             "a call that gives up keeps a lock, a transaction or a place in a pool", arrangement, \
             0, CT_ASLEEP)

const ct_case_def ct_contention_cases[] = {
    EACH_WAY(
        "handover", the_lock_has_one_holder, "the store's own lock has one holder",
        "the lock is tested and then set, a waiter does not look again, or a lock file is removed",
        0, CT_BUSY_WORK),
    EACH_WAY("two-pauses", several_calls_pause, "calls take effect in one step, however they mix",
             "a call is made in steps, and state is carried from one to the next", 0,
             CT_BUSY_WORK | CT_ANY_METHOD),
    EACH_WAY("long-wait", a_long_wait_is_waited_out, "contention is waited out, up to timeout_ms",
             "the store gives up after a fixed time or number of tries", 0, CT_ASLEEP),
    TIMEOUTS("honest/timeouts", CT_ON_ONE_HANDLE),
    TIMEOUTS("honest/timeouts-in-processes", CT_IN_PROCESSES),
    ARRANGED("shared/killed-holder", waiters_outlive_the_holder,
             "calls that wait for a process go on when it is killed",
             "a waiter looks for a dead holder only before it waits, or a lock outlives its holder",
             CT_IN_PROCESSES, 0, CT_BUSY_WORK),
    {0},
};
