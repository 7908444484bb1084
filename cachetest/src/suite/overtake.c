/* One call is paused at each of its points in turn, while others run from start to end. */
#include "search/housekeeping.h"
#include "suite/pairings.h"
#include "suite/races.h"

enum {
    BRIEF_POINTS = 8,
    MOST_SKETCHES = 8 + CT_START_COUNT * CT_PLAIN_MOVES * CT_PLAIN_MOVES * CT_PLAIN_MOVES
};

/* The sketches that the store has the methods and the room for. */
typedef struct work_list {
    ct_case *t;
    ct_sketch *sketches;
    size_t count;
    size_t essential; /* the first so many keep their order, and are always tried */
} work_list;

static void add(work_list *list, ct_sketch sketch)
{
    if (ct_sketch_fits(list->t, &sketch))
        list->sketches[list->count++] = sketch;
}

static work_list list_of(ct_case *t, const ct_sketch *essentials, size_t count)
{
    ct_need_pauses(t);
    work_list list = {t, ct_scratch(t, MOST_SKETCHES, sizeof(ct_sketch))};
    for (size_t i = 0; i < count; i++)
        add(&list, essentials[i]);
    list.essential = list.count;
    return list;
}

static void add_from_each_start(work_list *list, ct_sketch sketch)
{
    for (sketch.setup.start = 0; sketch.setup.start < CT_START_COUNT; sketch.setup.start++) {
        if (ct_moves_are_telling(&sketch))
            add(list, sketch);
    }
}

/* Every way to choose the moves from the plain ones. */
static void add_every_mix(work_list *list, ct_sizing sizing, size_t count, ct_target second)
{
    ct_sketch sketch = {{.sizing = sizing}, count};
    size_t mixes = CT_PLAIN_MOVES * CT_PLAIN_MOVES * (count == 3 ? CT_PLAIN_MOVES : 1);
    for (size_t mix = 0; mix < mixes; mix++) {
        for (size_t i = 0, digits = mix; i < count; i++, digits /= CT_PLAIN_MOVES)
            sketch.moves[i] = ct_moves[digits % CT_PLAIN_MOVES];
        sketch.moves[1].target = second;
        add_from_each_start(list, sketch);
    }
}

/* So many, on a store in files, at locks and system calls; and then fewer by instruction. */
static void race_each(const work_list *list, size_t usual)
{
    ct_case *t = list->t;
    ct_need(t, list->count > 0, "the store holds too few rows");
    ct_shuffle(t, list->sketches + list->essential, list->count - list->essential);
    bool quick = ct_depth_of(t) == CT_QUICK;
    /* What two handles would show, two processes or one handle mostly show too. */
    static const size_t sixths[] = {
        [CT_ON_ONE_HANDLE] = 6, [CT_ON_OWN_HANDLES] = 3, [CT_IN_PROCESSES] = 4};
    usual = usual * sixths[arrangement_of(t)] / 6;
    size_t at_points = ct_races(t, quick ? 1 : list->essential, usual, list->count);
    size_t stepped = ct_is_in_memory(t)
                         ? ct_races(t, quick ? 1 : list->essential, 2, list->count)
                         : ct_races(t, 0, arrangement_of(t) != CT_ON_OWN_HANDLES, list->count);
    if (!ct_can_watch(t, ct_step_by(arrangement_of(t), 0).client, CT_WATCH_INSTRUCTIONS))
        stepped = 0;
    EACH_PROGRAM (t, i, at_points + stepped) {
        ct_watch watch = i < at_points ? CT_WATCH_POINTS : CT_WATCH_INSTRUCTIONS;
        const ct_sketch *sketch = &list->sketches[i < at_points ? i : i - at_points];
        /* Each execution of a brief one waits for its rows to expire. */
        bool waits = sketch->brief && ct_claims(t, CACHE_OWN_CLOCK);
        ct_race(t, sketch, watch,
                CT_MIN(ct_points_to_try(t, watch), waits ? BRIEF_POINTS : SIZE_MAX));
    }
}

static void any_call_overtakes(ct_case *t)
{
    ct_operation method = (ct_operation)detail_of(t);
    ct_need_method(t, method);
    work_list list = list_of(t, NULL, 0);
    for (size_t first = 0; first < CT_MOVE_COUNT; first++) {
        for (size_t second = 0; ct_moves[first].op == method && second < CT_MOVE_COUNT; second++) {
            add_from_each_start(&list, (ct_sketch){{0}, 2, {ct_moves[first], ct_moves[second]}});
            if (first >= CT_PLAIN_MOVES || ct_moves[second].op != CT_SET ||
                second >= CT_PLAIN_MOVES)
                continue;
            /* Only a read can see a row that is half written, and a prune one that is half gone. */
            bool tells_time = ct_is(method, CT_TAKES_NOW);
            add(&list, (ct_sketch){{tells_time ? CT_EXPIRED : CT_LIVE},
                                   2,
                                   {ct_moves[first], {tells_time ? CT_PRUNE : CT_GET}}});
            list.essential = list.count;
        }
    }
    race_each(&list, method == CT_PRUNE ? 10 : 24);
}

/* On either side, so that the other methods' cases spend nothing on it. */
static void any_call_races_an_extra(ct_case *t)
{
    const ct_move extra = ct_move_of((ct_operation)detail_of(t));
    ct_sketch pairings[CT_PAIRING_LIMIT];
    work_list list = list_of(t, pairings, ct_list_pairings(t, extra.op, pairings));
    add_from_each_start(&list, (ct_sketch){{0}, 2, {extra, extra}});
    for (size_t i = 0; i < CT_MOVE_COUNT; i++) {
        add_from_each_start(&list, (ct_sketch){{0}, 2, {extra, ct_moves[i]}});
        add_from_each_start(&list, (ct_sketch){{0}, 2, {ct_moves[i], extra}});
    }
    /* What a second handle would show, a second process shows too. */
    if (arrangement_of(t) == CT_ON_OWN_HANDLES)
        list.essential = CT_MIN(list.essential, 3);
    race_each(&list, 6);
}

static void endless_writes_are_overtaken(ct_case *t)
{
    ct_sketch pairings[CT_PAIRING_LIMIT];
    const work_list list = list_of(t, pairings, ct_list_pairings(t, CT_ENDLESS_ROWS, pairings));
    race_each(&list, list.count);
}

#define ELSEWHERE(method)              \
    {                                  \
        method, .target = CT_OTHER_KEY \
    }

static void a_call_on_another_key_overtakes(ct_case *t)
{
    static const ct_sketch essentials[] = {
        {{CT_ABSENT}, 2, {{CT_ADD}, ELSEWHERE(CT_ADD)}},
        {{CT_LIVE}, 2, {{CT_GET}, ELSEWHERE(CT_GET)}},
        {{CT_ABSENT}, 2, {{CT_SET}, ELSEWHERE(CT_SET)}},
        {{CT_LIVE}, 2, {{CT_DELETE}, ELSEWHERE(CT_DELETE)}},
        {{CT_LIVE}, 2, {{CT_GET}, ELSEWHERE(CT_DELETE)}},
        {{CT_LIVE}, 2, {{CT_DELETE_IF, CT_OLD_VALUE}, ELSEWHERE(CT_SET)}},
        {{CT_EXPIRED}, 2, {{CT_SET}, ELSEWHERE(CT_PRUNE)}},
    };
    work_list list = list_of(t, essentials, CT_COUNT(essentials));
    add_every_mix(&list, CT_SMALL, 2, CT_OTHER_KEY);
    race_each(&list, 24);
}

static void a_call_in_another_space_overtakes(ct_case *t)
{
    static const ct_sketch essentials[] = {
        {{CT_LIVE}, 2, {{CT_SET}, {CT_SET, .target = CT_OTHER_SPACE}}},
        {{CT_LIVE}, 2, {{CT_GET}, {CT_GET, .target = CT_OTHER_SPACE}}},
        {{CT_LIVE}, 2, {{CT_DELETE_IF, CT_OLD_VALUE}, {CT_GET, .target = CT_OTHER_SPACE}}},
    };
    const work_list list = list_of(t, essentials, CT_COUNT(essentials));
    race_each(&list, CT_COUNT(essentials));
}

static void a_write_that_makes_room_is_overtaken(ct_case *t)
{
    /* There are as many spare places as the two need, or too few. */
    static const ct_sketch pairs[] = {
        {{.spares = 1}, 2, {{CT_ADD}, {CT_GET}}},
        {{.spares = 2}, 2, {{CT_ADD}, ELSEWHERE(CT_ADD)}},
        {{.spares = 2}, 2, {{CT_ADD}, {CT_ADD}}},
        {{.spares = 1}, 2, {{CT_PRUNE}, {CT_ADD}}},
        {{.spares = 1}, 2, {ELSEWHERE(CT_GET), {CT_ADD}}},
        {{.spares = 2}, 2, {{CT_ADD}, ELSEWHERE(CT_SET)}},
        {{.spares = 1}, 2, {{CT_ADD}, ELSEWHERE(CT_DELETE)}},
        {{.spares = 1}, 2, {{CT_ADD}, ELSEWHERE(CT_GET)}},
        {{.spares = 1}, 2, {{CT_ADD}, ELSEWHERE(CT_ADD)}},
        {{.spares = 0}, 2, {{CT_SET}, {CT_GET, .target = CT_EVERY_ROW}}},
        {{.spares = 0}, 2, {{CT_ADD}, {CT_SET, .target = CT_EVERY_ROW}}},
    };
    uint32_t capacity = ct_need_refills(t);
    ct_need(t, capacity >= 2, "the store holds too few rows");
    ct_need_method(t, CT_ADD);
    work_list list = list_of(t, NULL, 0);
    for (size_t i = 0; i < CT_COUNT(pairs); i++) {
        ct_sketch sketch = pairs[i];
        sketch.setup.new_space = true;
        sketch.setup.rows = capacity - sketch.setup.spares;
        bool is_too_long = sketch.moves[1].target == CT_EVERY_ROW && capacity >= CT_OVERLAP_LIMIT;
        if (ct_sketch_fits(t, &pairs[i]) && !is_too_long)
            list.sketches[list.count++] = sketch;
    }
    /* Each execution fills the store anew. The first gets most, since a get may take no lock. */
    size_t stepped = ct_calls(t, 0, 8000, SIZE_MAX) / capacity;
    EACH_PROGRAM (t, i, ct_races(t, 1, 20, 2 * list.count)) {
        ct_watch watch = i < list.count ? CT_WATCH_POINTS : CT_WATCH_INSTRUCTIONS;
        size_t most = ct_points_to_try(t, watch);
        ct_race(t, &list.sketches[i % list.count], watch,
                i < list.count ? most : CT_MIN(most, i == list.count ? stepped : stepped / 4));
    }
}

static void values_of_other_sizes_race(ct_case *t)
{
    static const ct_sketch essentials[] = {
        {{CT_LIVE, CT_LARGE}, 2, {{CT_GET}, {CT_SET}}},
        {{CT_LIVE, CT_LARGE}, 2, {{CT_SET}, {CT_GET}}},
        /* A store that copies on write takes a few writes to come back to the old page. */
        {{CT_LIVE, .new_space = true}, 2, {{CT_GET}, {CT_SET, .again = 8}}},
        {{CT_LIVE, CT_UNEVEN}, 2, {{CT_GET}, {CT_SET}}},
        {{CT_LIVE, CT_UNEVEN}, 2, {{CT_SET}, {CT_GET}}},
        {{CT_LIVE, CT_UNEVEN}, 2, {{CT_SET}, {CT_SET}}},
        {{CT_ABSENT, CT_LARGE}, 2, {{CT_ADD}, {CT_GET}}},
    };
    work_list list = list_of(t, essentials, CT_COUNT(essentials));
    add_every_mix(&list, CT_LARGE, 2, CT_THE_KEY);
    add_every_mix(&list, CT_UNEVEN, 2, CT_THE_KEY);
    race_each(&list, 9);
}

static void two_calls_overtake(ct_case *t)
{
    /* What a call checked may be gone and back again, or freed and used again, before it acts. */
    static const ct_sketch essentials[] = {
        {{CT_LIVE}, 3, {{CT_DELETE_IF, CT_OLD_VALUE}, {CT_DELETE}, {CT_ADD}}},
        {{CT_LIVE, CT_UNEVEN}, 3, {{CT_GET}, {CT_SET}, {CT_SET}}},
        {{CT_LIVE}, 3, {{CT_GET}, {CT_DELETE}, ELSEWHERE(CT_SET)}},
        {{CT_ABSENT}, 3, {{CT_ADD}, {CT_SET}, {CT_SET}}},
        {{CT_EXPIRED}, 3, {{CT_ADD}, {CT_DELETE}, {CT_ADD}}},
        {{CT_EXPIRED}, 3, {{CT_GET}, {CT_DELETE}, {CT_ADD}}},
        {{CT_LIVE}, 3, {{CT_ADD}, {CT_DELETE}, {CT_ADD}}},
    };
    work_list list = list_of(t, essentials, CT_COUNT(essentials));
    add_every_mix(&list, CT_SMALL, 3, CT_THE_KEY);
    race_each(&list, 16);
}

static void many_calls_overtake(ct_case *t)
{
    static const ct_sketch essentials[] = {
        {{CT_ABSENT, .new_space = true}, 2, {{CT_SET}, {CT_SET, .target = CT_MANY_KEYS}}},
        {{CT_LIVE}, 2, {{CT_GET}, {CT_DELETE, .target = CT_MANY_KEYS}}},
        {{CT_LIVE}, 2, {{CT_DELETE}, {CT_SET, .target = CT_MANY_KEYS}}},
    };
    const work_list list = list_of(t, essentials, CT_COUNT(essentials));
    race_each(&list, CT_COUNT(essentials));
}

static void first_calls_race(ct_case *t)
{
    static const ct_sketch essentials[] = {
        {{.new_space = true}, 2, {{CT_GET}, {CT_SET}}},
        {{.new_space = true}, 2, {{CT_ADD}, {CT_ADD}}},
        {{.new_space = true}, 2, {{CT_SET}, ELSEWHERE(CT_SET)}},
    };
    const work_list list = list_of(t, essentials, CT_COUNT(essentials));
    race_each(&list, CT_COUNT(essentials));
}

#define WITNESSES(method)                      \
    {                                          \
        method, .target = CT_WITNESSES_TO_WEAR \
    }

static void a_rare_write_is_overtaken(ct_case *t)
{
    static const ct_sketch rivals[] = {
        {.count = 3, .moves[1] = WITNESSES(CT_GET), WITNESSES(CT_SET)},
        {.count = 2, .moves[1] = {CT_GET, .opens = true}},
        {.count = 3, .moves[1] = WITNESSES(CT_ADD), WITNESSES(CT_DELETE)},
    };
    work_list list = list_of(t, NULL, 0);
    ct_sketch triggers[CT_TRIGGER_LIMIT];
    size_t count = ct_find_compaction_triggers(t, arrangement_of(t), triggers);
    for (size_t i = 0; i < count * CT_COUNT(rivals); i++) {
        ct_sketch sketch = rivals[i / count];
        sketch.setup = triggers[i % count].setup;
        sketch.setup.alone = false;
        sketch.moves[0] = triggers[i % count].moves[0];
        if (!sketch.moves[1].opens || arrangement_of(t) != CT_ON_ONE_HANDLE)
            add(&list, sketch);
    }
    size_t at_points =
        ct_races(t, 1, (1 + (arrangement_of(t) != CT_ON_ONE_HANDLE)) * count, list.count);
    size_t stepped = ct_is_in_memory(t) ? ct_races(t, 0, 1, list.count) : 0;
    EACH_PROGRAM (t, i, CT_MAX(at_points + stepped, 1)) {
        ct_watch watch = i < at_points ? CT_WATCH_POINTS : CT_WATCH_INSTRUCTIONS;
        const ct_sketch *sketch = &list.sketches[i < at_points ? i : i - at_points];
        size_t usual = ct_races(t, 8, i < at_points ? 24 : 16, CT_CHOICE_LIMIT);
        if (list.count)
            ct_race(t, sketch, watch, ct_points_after_wear(t, sketch, usual));
    }
}

#define OVERTAKE(name, method) OVERTAKE_BY(any_call_overtakes, name, method, 0)
#define OVERTAKE_EXTRA(name, method) \
    OVERTAKE_BY(any_call_races_an_extra, name, method, CT_WITH(method))
#define OVERTAKE_BY(run, name, method, needs)                                                  \
    EACH_WAY("overtake-" name, run, name " takes effect in one step, whatever runs meanwhile", \
             "it looks and then acts, and lets go of its lock in between", method,             \
             CT_BUSY_WORK | CT_ANY_METHOD | (needs))

const ct_case_def ct_overtake_cases[] = {
    OVERTAKE("add", CT_ADD),
    OVERTAKE("delete-if", CT_DELETE_IF),
    OVERTAKE("get", CT_GET),
    OVERTAKE("set", CT_SET),
    OVERTAKE("delete", CT_DELETE),
    OVERTAKE("prune", CT_PRUNE),
    OVERTAKE_EXTRA("extend", CT_EXTEND),
    OVERTAKE_EXTRA("touch", CT_TOUCH),
    OVERTAKE_EXTRA("increment", CT_INCREMENT),
    OVERTAKE_EXTRA("clear", CT_CLEAR),
    ARRANGED("atomic/overtake-forever", endless_writes_are_overtaken,
             "a write with CACHE_NEVER takes effect in one step, whatever runs meanwhile",
             "such a write has a path of its own, which looks first, or takes the expiry off "
             "afterwards",
             CT_ON_ONE_HANDLE, 0, CT_BUSY_WORK | CT_ANY_METHOD | CT_WITH_FOREVER),
    EACH_WAY("other-key", a_call_on_another_key_overtakes, "calls on other keys do not interfere",
             "calls share a buffer, a cursor or a table outside a lock", 0, CT_BUSY_WORK),
    EACH_WAY("large-values", values_of_other_sizes_race, "a value is written and read whole",
             "a value is written in pieces, or copied outside the lock", 0, CT_BUSY_WORK),
    EACH_WAY("three-calls", two_calls_overtake, "a call takes effect in one step while two run",
             "the row is checked again by something that may have come back, such as its address",
             0, CT_BUSY_WORK | CT_ANY_METHOD),
    ARRANGED("atomic/many-keys", many_calls_overtake, "a call is unharmed by many on other keys",
             "each key has a lock, but keys that collide share a chain, or the table grows",
             CT_ON_ONE_HANDLE, 0, CT_BUSY_WORK),
    ARRANGED("atomic/first-calls", first_calls_race, "a new handle's first calls may overlap",
             "something is set up at first use, outside a lock", CT_ON_ONE_HANDLE, 0, CT_BUSY_WORK),
    ARRANGED("space/at-once", a_call_in_another_space_overtakes,
             "calls in two spaces do not interfere",
             "a static buffer or a global is guarded by a lock that each handle has for itself",
             CT_ON_ONE_HANDLE, 0, CT_BUSY_WORK),
    ARRANGED("capacity/at-once", a_write_that_makes_room_is_overtaken,
             "calls that race for the last places lose no row and no place",
             "a full store makes room outside the lock, or its count of rows is changed in a step "
             "of its own",
             CT_ON_ONE_HANDLE, 0, CT_BUSY_WORK),
    EACH_WAY("growth", a_rare_write_is_overtaken, "no write is lost while the store reorganises",
             "rows are copied to a larger table, or a new log, while others write", 0,
             CT_BUSY_WORK),
    {0},
};
