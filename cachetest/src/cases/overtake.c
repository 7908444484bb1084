/* One call is paused at each of its points in turn, while others run from start to end. */
#include "cases/races.h"

typedef struct playlist {
    ct_scenario *scenarios;
    size_t count;
} playlist;

static playlist new_playlist(ct_case *t)
{
    enum {
        MOST = CT_START_COUNT * CT_MOVE_COUNT * CT_MOVE_COUNT * CT_MOVE_COUNT
    };
    return (playlist){ct_scratch(t, MOST, sizeof(ct_scenario)), 0};
}

static void add_from_each_start(playlist *list, ct_scenario scenario)
{
    for (scenario.start = 0; scenario.start < CT_START_COUNT; scenario.start++) {
        bool telling = true;
        for (size_t i = 0; i < scenario.count; i++)
            telling &= ct_move_is_telling(&scenario, i);
        if (telling)
            list->scenarios[list->count++] = scenario;
    }
}

/* A slow store gets through only part of a list, and another seed should try another part. */
static void shuffle(ct_case *t, playlist *list)
{
    for (size_t i = list->count; i > 1; i--) {
        ct_scenario *chosen = &list->scenarios[pick(t, i)];
        ct_scenario last = list->scenarios[i - 1];
        list->scenarios[i - 1] = *chosen;
        *chosen = last;
    }
}

/* Locks and system calls come first, since there are few of them. */
static void play(ct_case *t, const playlist *list, size_t essential, int64_t budget_ms)
{
    ct_contest contest = ct_contest_open(t, arrangement_of(t));
    for (ct_watch_mode mode = CT_WATCH_POINTS;; mode = CT_WATCH_INSTRUCTIONS) {
        for (size_t i = 0; i < list->count; i++) {
            if (ct_within(t, i < essential ? 4 * budget_ms : budget_ms) || contest.trials == 0)
                ct_sweep(&contest, &list->scenarios[i], mode);
        }
        if (mode == CT_WATCH_INSTRUCTIONS)
            break;
    }
    ct_need(t, contest.trials > 0, "the store holds too few rows");
}

static void any_call_overtakes(ct_case *t)
{
    ct_method method = (ct_method)detail_of(t);
    ct_need_method(t, method);
    playlist list = new_playlist(t);
    for (size_t first = 0; first < CT_MOVE_COUNT; first++) {
        for (size_t second = 0; ct_moves[first].method == method && second < CT_MOVE_COUNT;
             second++)
            add_from_each_start(
                &list, (ct_scenario){.count = 2, .moves = {ct_moves[first], ct_moves[second]}});
    }
    play(t, &list, 2 * CT_START_COUNT, 250);
}

static void add_plain_pairs(playlist *list, ct_scenario scenario, bool other_key)
{
    scenario.count = 2;
    for (size_t first = 0; first < CT_PLAIN_MOVES; first++) {
        for (size_t second = 0; second < CT_PLAIN_MOVES; second++) {
            scenario.moves[0] = ct_moves[first];
            scenario.moves[1] = ct_moves[second];
            scenario.moves[1].other_key = other_key;
            add_from_each_start(list, scenario);
        }
    }
}

static void a_call_on_another_key_overtakes(ct_case *t)
{
    playlist list = new_playlist(t);
    add_plain_pairs(&list, (ct_scenario){0}, true);
    shuffle(t, &list);
    play(t, &list, 0, 350);
}

static void values_of_other_sizes_race(ct_case *t)
{
    static const ct_scenario essentials[] = {
        {CT_LIVE, CT_LARGE, 2, {{CT_GET}, {CT_SET}}},
        {CT_LIVE, CT_LARGE, 2, {{CT_SET}, {CT_GET}}},
        {CT_LIVE, CT_UNEVEN, 2, {{CT_GET}, {CT_SET}}},
        {CT_LIVE, CT_UNEVEN, 2, {{CT_SET}, {CT_GET}}},
        {CT_LIVE, CT_UNEVEN, 2, {{CT_SET}, {CT_SET}}},
        {CT_ABSENT, CT_LARGE, 2, {{CT_ADD}, {CT_GET}}},
    };
    playlist list = new_playlist(t);
    while (list.count < CT_COUNT(essentials)) {
        list.scenarios[list.count] = essentials[list.count];
        list.count++;
    }
    playlist rest = {list.scenarios + list.count, 0};
    add_plain_pairs(&rest, (ct_scenario){.sizing = CT_LARGE}, false);
    add_plain_pairs(&rest, (ct_scenario){.sizing = CT_UNEVEN}, false);
    shuffle(t, &rest);
    list.count += rest.count;
    play(t, &list, CT_COUNT(essentials), 150);
}

static void two_calls_overtake(ct_case *t)
{
    playlist list = new_playlist(t);
    /* What a call checked may be gone and back again by the time that it acts. */
    static const ct_move round_trips[][2] = {
        {{CT_DELETE}, {CT_ADD}}, {{CT_ADD}, {CT_DELETE}}, {{CT_SET}, {CT_SET}}};
    for (size_t first = 0; first < CT_PLAIN_MOVES; first++) {
        for (size_t i = 0; i < CT_COUNT(round_trips); i++)
            add_from_each_start(&list, (ct_scenario){.count = 3,
                                                     .moves = {ct_moves[first], round_trips[i][0],
                                                               round_trips[i][1]}});
    }
    size_t essential = list.count;
    playlist rest = {list.scenarios + essential, 0};
    for (size_t n = 0; n < CT_PLAIN_MOVES * CT_PLAIN_MOVES * CT_PLAIN_MOVES; n++) {
        ct_scenario scenario = {.count = 3};
        for (size_t i = 0, digits = n; i < scenario.count; i++, digits /= CT_PLAIN_MOVES)
            scenario.moves[i] = ct_moves[digits % CT_PLAIN_MOVES];
        add_from_each_start(&rest, scenario);
    }
    shuffle(t, &rest);
    list.count += rest.count;
    play(t, &list, essential, 120);
}

static void first_calls_race(ct_case *t)
{
    playlist list = new_playlist(t);
    for (size_t first = 0; first < 3; first++) {
        for (size_t second = 0; second < 2; second++)
            list.scenarios[list.count++] = (ct_scenario){
                .count = 2, .moves = {ct_moves[first], ct_moves[second]}, .new_space = true};
    }
    play(t, &list, 1, 150);
}

static void a_rare_write_is_overtaken(ct_case *t)
{
    static const ct_move rivals[] = {{CT_SET, .other_key = true}, {CT_GET}, {CT_ADD}};
    ct_contest contest = ct_contest_open(t, arrangement_of(t));
    unsigned seat = t->seat;
    for (ct_watch_mode mode = CT_WATCH_INSTRUCTIONS;; mode = CT_WATCH_POINTS) {
        ct_scenario rare[2];
        size_t count = contest.can_watch[mode] ? ct_find_rare_writes(t, seat, mode, rare, 2) : 0;
        for (size_t i = 0; i < count * CT_COUNT(rivals) && ct_within(t, 400); i++) {
            ct_scenario scenario = rare[i % count];
            scenario.moves[scenario.count++] = rivals[i / count];
            ct_sweep(&contest, &scenario, CT_WATCH_POINTS);
            if (mode == CT_WATCH_INSTRUCTIONS && ct_within(t, 200))
                ct_sweep(&contest, &scenario, mode);
        }
        if (mode == CT_WATCH_POINTS)
            break;
    }
}

#define OVERTAKE(name, method, often)                                                  \
    EACH_WAY("overtake-" name, any_call_overtakes,                                     \
             name " takes effect in one step, whatever runs meanwhile", often, method, \
             CT_BUSY_WORK)

const ct_case_def ct_overtake_cases[] = {
    OVERTAKE("add", CT_ADD, "add looks and then writes, and lets go of its lock in between"),
    OVERTAKE("delete-if", CT_DELETE_IF, "it compares and then deletes, in two steps"),
    OVERTAKE("get", CT_GET, "get clears away an expired row, or reads, outside its lock"),
    OVERTAKE("set", CT_SET, "set deletes and inserts, or writes value and expiry, in two steps"),
    OVERTAKE("delete", CT_DELETE, "delete finds and then unlinks, in two steps"),
    OVERTAKE("prune", CT_PRUNE, "prune lists expired rows and deletes them without looking again"),
    EACH_WAY("other-key", a_call_on_another_key_overtakes, "calls on other keys do not interfere",
             "calls share a buffer, a cursor or a table outside a lock", 0, CT_BUSY_WORK),
    EACH_WAY("large-values", values_of_other_sizes_race, "a value is written and read whole",
             "a value is written in pieces, or copied outside the lock", 0, CT_BUSY_WORK),
    EACH_WAY("three-calls", two_calls_overtake, "a call takes effect in one step while two run",
             "the row is checked again by something that may have come back, such as its address",
             0, CT_BUSY_WORK),
    ARRANGED("atomic/first-calls", first_calls_race, "a new handle's first calls may overlap",
             "something is set up at first use, outside a lock", CT_ON_ONE_HANDLE, 0, CT_BUSY_WORK),
    EACH_WAY("growth", a_rare_write_is_overtaken, "no write is lost while the store reorganises",
             "rows are copied to a larger table, or a new log, while others write", 0,
             CT_BUSY_WORK),
    {0},
};
