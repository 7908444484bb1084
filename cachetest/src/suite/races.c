#include "suite/races.h"

#include "suite/pairings.h"

const ct_move ct_moves[CT_MOVE_COUNT] = {
    {CT_ADD},
    {CT_SET},
    {CT_GET},
    {CT_DELETE_IF, CT_OLD_VALUE},
    {CT_DELETE},
    {CT_PRUNE},
    {CT_ADD, CT_OLD_VALUE}, /* the old holder comes back */
    {CT_SET, CT_OLD_VALUE}, /* or renews */
    {CT_DELETE_IF, 'a'},    /* the first move's lock is let go */
    {CT_SET, .past = true},
};

static bool is_telling(const ct_sketch *sketch, size_t index)
{
    const ct_move *move = &sketch->moves[index];
    if (move->past)
        return index > 0 && sketch->setup.start == CT_LIVE;
    if (move->value == 'a')
        return index > 0 && ct_is(sketch->moves[0].op, CT_TAKES_EXPIRY);
    return !move->value || move->op == CT_DELETE_IF || sketch->setup.start != CT_ABSENT;
}

bool ct_moves_are_telling(const ct_sketch *sketch)
{
    bool telling = true;
    for (size_t i = 0; i < sketch->count; i++)
        telling &= is_telling(sketch, i);
    return telling;
}

/* Now and then, one of an extra's pairings. A store with no extras draws nothing. */
static bool draw_a_pairing(ct_case *t, size_t count, ct_sketch *sketch)
{
    ct_sketch pairings[CT_PAIRING_LIMIT];
    for (ct_operation extra = CT_EXTEND; extra < CT_METHOD_COUNT; extra++) {
        size_t listed = ct_has(t, extra) ? ct_list_pairings(t, extra, pairings) : 0;
        if (!listed || ct_pick(t, 12))
            continue;
        *sketch = pairings[ct_pick(t, listed)];
        if (sketch->count < count)
            sketch->moves[sketch->count] = (ct_move){CT_DELETE};
        sketch->count = count;
        sketch->brief = false;
        return true;
    }
    return false;
}

ct_sketch ct_random_sketch(ct_case *t, size_t count)
{
    ct_sketch pairing;
    if (draw_a_pairing(t, count, &pairing))
        return pairing;
    ct_sketch sketch = {{(ct_start)ct_pick(t, CT_START_COUNT)}, count};
    for (size_t i = 0; i < count; i++) {
        do
            sketch.moves[i] = ct_moves[ct_pick(t, 1 + ct_pick(t, CT_MOVE_COUNT))];
        while (!is_telling(&sketch, i) || !ct_has(t, sketch.moves[i].op));
    }
    return sketch;
}

void ct_need_pauses(ct_case *t)
{
    if (arrangement_of(t) != CT_ON_ONE_HANDLE)
        ct_need_claim(t, CACHE_SHARED);
    unsigned client = ct_step_by(arrangement_of(t), 0).client;
    bool any = ct_can_watch(t, client, CT_WATCH_POINTS);
    any |= ct_can_watch(t, client, CT_WATCH_INSTRUCTIONS);
    ct_need(t, any, "its calls cannot be paused there, so only stress can race them");
}

ct_program *ct_draft_race(ct_case *t, ct_sketch sketch)
{
    sketch.moves[0].action = CT_PAUSE;
    return ct_draft(t, &sketch, arrangement_of(t));
}

size_t ct_race(ct_case *t, const ct_sketch *sketch, ct_watch watch, size_t most)
{
    return ct_sweep(t, ct_draft_race(t, *sketch), &(ct_aim){watch, most});
}

size_t ct_points_to_try(const ct_case *t, ct_watch watch)
{
    /* Where a store's work is in a library or a server, its instructions tell little. */
    if (watch == CT_WATCH_INSTRUCTIONS)
        return ct_races(t, 4, ct_is_in_memory(t) ? 32 : 24, CT_CHOICE_LIMIT);
    /* A bridge's points are mostly lines, and a gap may be as narrow as one. */
    if (t->host->site.runtime && arrangement_of(t) == CT_ON_ONE_HANDLE)
        return ct_races(t, 8, 128, CT_CHOICE_LIMIT);
    /* Most points are at locks, and most of those mean nothing to another process. */
    return ct_races(t, 8, arrangement_of(t) == CT_IN_PROCESSES ? 20 : 48, CT_CHOICE_LIMIT);
}

void ct_shuffle(ct_case *t, ct_sketch *sketches, size_t count)
{
    for (; count > 1; count--) {
        ct_sketch *chosen = &sketches[ct_pick(t, count)];
        ct_sketch last = sketches[count - 1];
        sketches[count - 1] = *chosen;
        *chosen = last;
    }
}
