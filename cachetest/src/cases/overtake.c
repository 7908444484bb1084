/* One call is paused at each of its points in turn, while others run from start to end. */
#include "cases/playlist.h"
#include "race/rare.h"

enum {
    MOST_ROWS_TO_REFILL = 20000
};

static void any_call_overtakes(ct_case *t)
{
    ct_method method = (ct_method)detail_of(t);
    ct_need_method(t, method);
    t->suspects_any_method = true;
    /* Only a read can see a row that is half written. */
    const ct_scenario watched = {
        CT_LIVE, CT_SMALL, 2, {{method, method == CT_DELETE_IF ? CT_OLD_VALUE : 0}, {CT_GET}}};
    const ct_scenario pruned = {CT_EXPIRED, CT_SMALL, 2, {{method}, {CT_PRUNE}}};
    ct_playlist list = ct_new_playlist(t, ct_method_takes_now(method) ? &pruned : &watched, 1);
    for (size_t first = 0; first < CT_MOVE_COUNT; first++) {
        for (size_t second = 0; ct_moves[first].method == method && second < CT_MOVE_COUNT;
             second++) {
            ct_add_from_each_start(
                &list, (ct_scenario){.count = 2, .moves = {ct_moves[first], ct_moves[second]}});
            if (first < CT_PLAIN_MOVES && ct_method_takes_expiry(ct_moves[second].method) &&
                second < CT_PLAIN_MOVES)
                list.essential = list.count;
        }
    }
    ct_play(t, &list, 120);
}

#define ELSEWHERE(method)         \
    {                             \
        method, .other_key = true \
    }

static void a_call_on_another_key_overtakes(ct_case *t)
{
    static const ct_scenario essentials[] = {
        {CT_ABSENT, CT_SMALL, 2, {{CT_ADD}, ELSEWHERE(CT_ADD)}},
        {CT_LIVE, CT_SMALL, 2, {{CT_GET}, ELSEWHERE(CT_GET)}},
        {CT_ABSENT, CT_SMALL, 2, {{CT_SET}, ELSEWHERE(CT_SET)}},
        {CT_LIVE, CT_SMALL, 2, {{CT_DELETE}, ELSEWHERE(CT_DELETE)}},
        {CT_LIVE, CT_SMALL, 2, {{CT_GET}, ELSEWHERE(CT_DELETE)}},
        {CT_LIVE, CT_SMALL, 2, {{CT_DELETE_IF, CT_OLD_VALUE}, ELSEWHERE(CT_SET)}},
        {CT_EXPIRED, CT_SMALL, 2, {{CT_SET}, ELSEWHERE(CT_PRUNE)}},
    };
    ct_playlist list = ct_new_playlist(t, essentials, CT_COUNT(essentials));
    ct_add_every_mix(&list, (ct_scenario){.count = 2}, true);
    ct_play(t, &list, 100);
}

static void a_call_in_another_space_overtakes(ct_case *t)
{
    static const ct_scenario essentials[] = {
        {CT_LIVE, CT_SMALL, 2, {{CT_SET}, ELSEWHERE(CT_SET)}},
        {CT_LIVE, CT_SMALL, 2, {{CT_GET}, ELSEWHERE(CT_GET)}},
        {CT_LIVE, CT_SMALL, 2, {{CT_DELETE_IF, CT_OLD_VALUE}, ELSEWHERE(CT_GET)}},
    };
    ct_playlist list = ct_new_playlist(t, essentials, CT_COUNT(essentials));
    for (size_t i = 0; i < list.count; i++)
        list.scenarios[i].two_spaces = true;
    ct_play(t, &list, 50);
}

static void a_write_that_makes_room_is_overtaken(ct_case *t)
{
    static const struct {
        ct_move first, second;
        uint64_t expired; /* as many rows as the two need places for */
    } pairs[] = {
        {{CT_ADD}, ELSEWHERE(CT_ADD), 2}, {{CT_ADD}, {CT_ADD}, 2},
        {{CT_PRUNE}, {CT_ADD}, 1},        {ELSEWHERE(CT_GET), {CT_ADD}, 1},
        {{CT_ADD}, ELSEWHERE(CT_SET), 2}, {{CT_ADD}, ELSEWHERE(CT_DELETE), 1},
        {{CT_ADD}, ELSEWHERE(CT_GET), 1},
    };
    uint64_t capacity = t->traits->capacity;
    ct_need(t, capacity > 0, "the store claims no capacity");
    ct_need(t, capacity >= 2 && capacity <= MOST_ROWS_TO_REFILL,
            "its capacity is too small or too large to be filled for each race");
    ct_need_method(t, CT_ADD);
    ct_scenario essentials[CT_COUNT(pairs)];
    for (size_t i = 0; i < CT_COUNT(pairs); i++) {
        essentials[i] = (ct_scenario){CT_EXPIRED, CT_SMALL, 2, {pairs[i].first, pairs[i].second}};
        essentials[i].new_space = essentials[i].brimful = true;
        essentials[i].rows = (uint16_t)(capacity - pairs[i].expired);
    }
    ct_playlist list = ct_new_playlist(t, essentials, CT_COUNT(essentials));
    ct_play(t, &list, 80);
}

static void values_of_other_sizes_race(ct_case *t)
{
    static const ct_scenario essentials[] = {
        {CT_LIVE, CT_LARGE, 2, {{CT_GET}, {CT_SET}}},
        {CT_LIVE, CT_LARGE, 2, {{CT_SET}, {CT_GET}}},
        /* A store that copies on write takes a few writes to come back to the old page. */
        {CT_LIVE, CT_SMALL, 2, {{CT_GET}, {CT_SET, .repeats = 8}}, .new_space = true},
        {CT_LIVE, CT_UNEVEN, 2, {{CT_GET}, {CT_SET}}},
        {CT_LIVE, CT_UNEVEN, 2, {{CT_SET}, {CT_GET}}},
        {CT_LIVE, CT_UNEVEN, 2, {{CT_SET}, {CT_SET}}},
        {CT_ABSENT, CT_LARGE, 2, {{CT_ADD}, {CT_GET}}},
    };
    ct_playlist list = ct_new_playlist(t, essentials, CT_COUNT(essentials));
    ct_add_every_mix(&list, (ct_scenario){.sizing = CT_LARGE, .count = 2}, false);
    ct_add_every_mix(&list, (ct_scenario){.sizing = CT_UNEVEN, .count = 2}, false);
    ct_play(t, &list, 60);
}

static void two_calls_overtake(ct_case *t)
{
    /* What a call checked may be gone and back again, or freed and used again, before it acts. */
    static const ct_scenario essentials[] = {
        {CT_LIVE, CT_SMALL, 3, {{CT_DELETE_IF, CT_OLD_VALUE}, {CT_DELETE}, {CT_ADD}}},
        {CT_LIVE, CT_UNEVEN, 3, {{CT_GET}, {CT_SET}, {CT_SET}}},
        {CT_LIVE, CT_SMALL, 3, {{CT_GET}, {CT_DELETE}, ELSEWHERE(CT_SET)}},
        {CT_ABSENT, CT_SMALL, 3, {{CT_ADD}, {CT_SET}, {CT_SET}}},
        {CT_EXPIRED, CT_SMALL, 3, {{CT_ADD}, {CT_DELETE}, {CT_ADD}}},
        {CT_EXPIRED, CT_SMALL, 3, {{CT_GET}, {CT_DELETE}, {CT_ADD}}},
        {CT_LIVE, CT_SMALL, 3, {{CT_ADD}, {CT_DELETE}, {CT_ADD}}},
    };
    ct_playlist list = ct_new_playlist(t, essentials, CT_COUNT(essentials));
    ct_add_every_mix(&list, (ct_scenario){.count = 3}, false);
    t->suspects_any_method = true;
    ct_play(t, &list, 80);
}

static void many_calls_overtake(ct_case *t)
{
    static const ct_scenario essentials[] = {
        {CT_ABSENT, CT_SMALL, 2, {{CT_SET}, ELSEWHERE(CT_SET)}, .new_space = true, .flood = true},
        {CT_LIVE, CT_SMALL, 2, {{CT_GET}, ELSEWHERE(CT_DELETE)}, .flood = true},
        {CT_LIVE, CT_SMALL, 2, {{CT_DELETE}, ELSEWHERE(CT_SET)}, .flood = true},
    };
    ct_playlist list = ct_new_playlist(t, essentials, CT_COUNT(essentials));
    ct_play(t, &list, 50);
}

static void first_calls_race(ct_case *t)
{
    static const ct_scenario essentials[] = {
        {CT_ABSENT, CT_SMALL, 2, {{CT_GET}, {CT_SET}}, .new_space = true},
        {CT_ABSENT, CT_SMALL, 2, {{CT_ADD}, {CT_ADD}}, .new_space = true},
        {CT_ABSENT, CT_SMALL, 2, {{CT_SET}, ELSEWHERE(CT_SET)}, .new_space = true},
    };
    ct_playlist list = ct_new_playlist(t, essentials, CT_COUNT(essentials));
    ct_play(t, &list, 50);
}

static void overtake_rare_writes(ct_contest *contest, ct_watch_mode seen_by)
{
    static const ct_move rivals[] = {
        ELSEWHERE(CT_SET), {CT_GET, .opens = true}, {CT_GET}, {CT_ADD}};
    if (!contest->can_watch[seen_by])
        return;
    ct_scenario rare[CT_RARE_LIMIT];
    ct_use_rival(contest->t, contest->arrangement, 0);
    size_t count = ct_find_rare_writes(contest->t, contest->t->seat, seen_by, rare);
    for (size_t rival = 0; rival < CT_COUNT(rivals); rival++) {
        if (rivals[rival].opens && contest->arrangement == CT_ON_ONE_HANDLE)
            continue;
        for (size_t i = 0; i < count; i++) {
            ct_scenario scenario = rare[i];
            scenario.moves[scenario.count++] = rivals[rival];
            ct_sweep(contest, &scenario, CT_WATCH_POINTS, rival < 2 ? 1500 : 400);
            if (seen_by == CT_WATCH_INSTRUCTIONS)
                ct_sweep(contest, &scenario, seen_by, rival == 0 ? 1500 : 200);
        }
    }
}

static void a_rare_write_is_overtaken(ct_case *t)
{
    const ct_scenario usual = {.count = 1, .moves = {{CT_SET}}};
    ct_contest contest = ct_contest_open(t, arrangement_of(t));
    ct_points_of(&contest, &usual, 0, CT_WATCH_POINTS);
    overtake_rare_writes(&contest,
                         contest.makes_syscalls ? CT_WATCH_SYSCALLS : CT_WATCH_INSTRUCTIONS);
}

#define OVERTAKE(name, method)                                          \
    EACH_WAY("overtake-" name, any_call_overtakes,                      \
             name " takes effect in one step, whatever runs meanwhile", \
             "it looks and then acts, and lets go of its lock in between", method, CT_BUSY_WORK)

const ct_case_def ct_overtake_cases[] = {
    OVERTAKE("add", CT_ADD),
    OVERTAKE("delete-if", CT_DELETE_IF),
    OVERTAKE("get", CT_GET),
    OVERTAKE("set", CT_SET),
    OVERTAKE("delete", CT_DELETE),
    OVERTAKE("prune", CT_PRUNE),
    EACH_WAY("other-key", a_call_on_another_key_overtakes, "calls on other keys do not interfere",
             "calls share a buffer, a cursor or a table outside a lock", 0, CT_BUSY_WORK),
    EACH_WAY("large-values", values_of_other_sizes_race, "a value is written and read whole",
             "a value is written in pieces, or copied outside the lock", 0, CT_BUSY_WORK),
    EACH_WAY("three-calls", two_calls_overtake, "a call takes effect in one step while two run",
             "the row is checked again by something that may have come back, such as its address",
             0, CT_BUSY_WORK),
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
