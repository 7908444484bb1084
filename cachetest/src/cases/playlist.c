#include "cases/playlist.h"

enum {
    SHORT_LIST = 100
};

ct_playlist ct_new_playlist(ct_case *t, const ct_scenario *essentials, size_t count)
{
    size_t most = count + CT_START_COUNT * CT_PLAIN_MOVES * CT_PLAIN_MOVES * CT_PLAIN_MOVES;
    ct_playlist list = {ct_scratch(t, most, sizeof(ct_scenario)), count, count};
    for (size_t i = 0; i < count; i++)
        list.scenarios[i] = essentials[i];
    return list;
}

void ct_add_from_each_start(ct_playlist *list, ct_scenario scenario)
{
    for (scenario.start = 0; scenario.start < CT_START_COUNT; scenario.start++) {
        bool telling = true;
        for (size_t i = 0; i < scenario.count; i++)
            telling &= ct_move_is_telling(&scenario, i);
        if (telling)
            list->scenarios[list->count++] = scenario;
    }
}

void ct_add_every_mix(ct_playlist *list, ct_scenario scenario, bool other_key)
{
    size_t mixes = CT_PLAIN_MOVES * CT_PLAIN_MOVES * (scenario.count == 3 ? CT_PLAIN_MOVES : 1);
    for (size_t mix = 0; mix < mixes; mix++) {
        for (size_t i = 0, digits = mix; i < scenario.count; i++, digits /= CT_PLAIN_MOVES)
            scenario.moves[i] = ct_moves[digits % CT_PLAIN_MOVES];
        scenario.moves[1].other_key = other_key;
        ct_add_from_each_start(list, scenario);
    }
}

/* A slow store gets through only part of a list, and another seed should try another part. */
static void shuffle(ct_case *t, ct_scenario *scenarios, size_t count)
{
    for (; count > 1; count--) {
        ct_scenario *chosen = &scenarios[pick(t, count)];
        ct_scenario last = scenarios[count - 1];
        scenarios[count - 1] = *chosen;
        *chosen = last;
    }
}

static void sweep_each(ct_contest *contest, const ct_scenario *scenarios, size_t count,
                       ct_watch_mode mode, int64_t budget_ms)
{
    for (size_t i = 0; i < count; i++)
        ct_sweep(contest, &scenarios[i], mode, budget_ms);
}

void ct_play(ct_case *t, const ct_playlist *list, int64_t budget_ms)
{
    ct_contest contest = ct_contest_open(t, arrangement_of(t));
    ct_scenario *rest = list->scenarios + list->essential;
    size_t others = list->count - list->essential;
    shuffle(t, rest, others);

    sweep_each(&contest, list->scenarios, list->essential, CT_WATCH_POINTS, 6 * budget_ms);
    /* A pause at a lock costs little beside one by instruction, so a short list need not wait. */
    size_t early = !contest.makes_syscalls && others < SHORT_LIST ? others : 0;
    sweep_each(&contest, rest, early, CT_WATCH_POINTS, 6 * budget_ms);
    /* Where a store's work is in a library or a server, its instructions tell little. */
    sweep_each(&contest, list->scenarios, list->essential, CT_WATCH_INSTRUCTIONS,
               (contest.makes_syscalls ? 1 : 6) * budget_ms);
    sweep_each(&contest, rest + early, others - early, CT_WATCH_POINTS,
               (contest.makes_syscalls ? 2 : 6) * budget_ms);
    sweep_each(&contest, rest, others, CT_WATCH_INSTRUCTIONS, budget_ms);
    ct_need(t, contest.trials > 0, "the store holds too few rows");
    ct_need(t, contest.has_overtaken || ct_bearable(t), "racing it takes too long at this depth");
}
