/*
 * Sweeps through one key's starts and ends, holding every state that some order could have
 * reached. Nothing is put in order until a call returns, and nothing is kept about it afterwards.
 *
 * Two things spare it most branches. A call that fits the row and leaves it alone is explained
 * on the spot. A set or delete is explained by any write that hides it. Either can still take
 * effect later instead, so nothing is lost by that.
 */
#include "base/base.h"
#include "checker/states.h"
#include "checker/steps.h"

#include <stdlib.h>
#include <string.h>

enum {
    DETOURS_PER_STATE = 8,     /* states on the way to a return, for each that may be kept */
    STATE_BYTES = 16 * CT_MIB, /* for one set of states */
};

typedef struct moment {
    int64_t time;
    size_t step;
} moment;

typedef struct search {
    const ct_step **slots; /* the calls in progress, or NULL */
    size_t words;          /* for a bit per slot */
    uint64_t *blind;       /* the slots of sets and deletes */
    size_t returning;      /* a slot */
    cache_time lapsed;     /* rows that expire by then have lapsed for every call to come */

    ct_states current;
    ct_states detours; /* on the way to the returning call */
    ct_states arrived;
    ct_state *from;
    ct_state *to;

    size_t width;
    size_t room; /* for states in a set */
    bool narrowed;
    int64_t budget;
} search;

static bool has(const uint64_t *bits, size_t slot)
{
    return bits[slot / 64] >> slot % 64 & 1;
}

static void put(uint64_t *bits, size_t slot, bool on)
{
    bits[slot / 64] = (bits[slot / 64] & ~(UINT64_C(1) << slot % 64)) | (uint64_t)on << slot % 64;
}

static size_t lowest_slot(size_t word, uint64_t bits)
{
    return 64 * word + (size_t)__builtin_ctzll(bits);
}

static uint64_t *explained(ct_state *state)
{
    return state->bits;
}

static uint64_t *usable(const search *s, ct_state *state)
{
    return state->bits + s->words;
}

static bool try_step(search *s, ct_row *row, size_t slot)
{
    s->budget--;
    return ct_model_step(row, &s->slots[slot]->op);
}

/* Proving a row gone helps only a call for which it would not have lapsed anyway. */
static bool useful_once_explained(const search *s, size_t slot)
{
    const ct_op *op = &s->slots[slot]->op;
    return ct_op_writes(op) || (ct_op_may_discard(op) && op->lapsed_through > s->lapsed);
}

static bool explain_in_place(search *s, ct_state *state, size_t slot)
{
    ct_row row = state->row;
    if (!try_step(s, &row, slot) || !ct_same_row(&row, &state->row))
        return false;
    put(explained(state), slot, true);
    put(usable(s, state), slot, useful_once_explained(s, slot));
    return true;
}

/* Whether the blind write could have come just before the mover, and left no trace. */
static bool hides(search *s, size_t mover, size_t blind)
{
    ct_row row = s->from->row;
    return has(s->blind, mover) ||
           (try_step(s, &row, blind) && try_step(s, &row, mover) && ct_same_row(&row, &s->to->row));
}

static void explain_waiting_calls(search *s, size_t mover)
{
    ct_state *to = s->to;
    for (size_t word = 0; word < s->words; word++) {
        uint64_t waiting = usable(s, to)[word] & ~explained(to)[word];
        for (; waiting; waiting &= waiting - 1) {
            size_t slot = lowest_slot(word, waiting);
            if (has(s->blind, slot))
                put(explained(to), slot, hides(s, mover, slot));
            else if (explain_in_place(s, to, slot))
                to->idle = false;
        }
    }
}

static void keep(search *s, ct_states *states, const ct_state *state)
{
    if (states->count < s->room)
        ct_states_add(states, state, &s->budget);
    else
        s->narrowed = true;
}

/* Files s->to as a way for the returning call to be over, as a way towards that, or as both. */
static void file_state(search *s, bool arrives)
{
    if (has(usable(s, s->to), s->returning))
        keep(s, &s->detours, s->to);
    if (arrives) {
        put(explained(s->to), s->returning, false);
        put(usable(s, s->to), s->returning, false);
        keep(s, &s->arrived, s->to);
    }
}

/* Lets one call take effect in s->from. */
static void move(search *s, size_t slot)
{
    const ct_step *step = s->slots[slot];
    ct_state *from = s->from;
    ct_row row = from->row;
    bool was_explained = has(explained(from), slot);
    bool writes = ct_op_writes(&step->op);
    if (!writes && was_explained && row.expires <= s->lapsed)
        return;
    if (!try_step(s, &row, slot) || (!writes && ct_same_row(&row, &from->row)))
        return;

    ct_state *to = memcpy(s->to, from, ct_state_size(&s->current));
    to->row = row;
    to->idle = (was_explained || has(s->blind, slot)) && !step->reusable;
    put(explained(to), slot, true);
    put(usable(s, to), slot, step->reusable);
    explain_waiting_calls(s, slot);
    bool news = has(explained(to), s->returning) && !has(explained(from), s->returning);
    file_state(s, news || slot == s->returning);
}

/* Deletes are all alike, so only the one that must return first is tried. */
static void explore(search *s)
{
    size_t first_delete = SIZE_MAX;
    for (size_t word = 0; word < s->words; word++) {
        uint64_t movers = usable(s, s->from)[word] & ~(s->from->idle ? s->blind[word] : 0);
        for (; movers; movers &= movers - 1) {
            size_t slot = lowest_slot(word, movers);
            if (s->slots[slot]->op.method != CT_DELETE || !has(s->blind, slot))
                move(s, slot);
            else if (first_delete == SIZE_MAX || s->slots[slot] < s->slots[first_delete])
                first_delete = slot;
        }
    }
    if (first_delete != SIZE_MAX)
        move(s, first_delete);
}

static size_t start_call(search *s, const ct_step *step)
{
    size_t slot = 0;
    while (s->slots[slot])
        slot++;
    s->budget -= (int64_t)(slot / 8);
    s->slots[slot] = step;
    bool blind = step->op.method == CT_SET || step->op.method == CT_DELETE;
    put(s->blind, slot, blind && ct_op_writes(&step->op));
    for (size_t i = 0; i < s->current.count; i++) {
        ct_state *state = ct_state_at(&s->current, i);
        put(explained(state), slot, step->optional);
        put(usable(s, state), slot, true);
        if (!step->optional)
            explain_in_place(s, state, slot);
    }
    return slot;
}

/* Most calls are explained in every state by the time they return, with nothing left to try. */
static bool settled(search *s, size_t slot)
{
    bool useful = useful_once_explained(s, slot);
    for (size_t i = 0; i < s->current.count; i++) {
        ct_state *state = ct_state_at(&s->current, i);
        if (!has(explained(state), slot) || (useful && has(usable(s, state), slot)))
            return false;
    }
    return true;
}

static void advance_to_return(search *s, size_t slot)
{
    size_t size = ct_state_size(&s->current);
    s->returning = slot;
    ct_states_clear(&s->detours);
    ct_states_clear(&s->arrived);
    for (size_t i = 0; i < s->current.count && s->budget >= 0; i++) {
        ct_state *state = memcpy(s->to, ct_state_at(&s->current, i), size);
        bool arrives = has(explained(state), slot);
        if (arrives && !useful_once_explained(s, slot))
            put(usable(s, state), slot, false);
        state->idle = false;
        file_state(s, arrives);
    }
    for (size_t i = 0; i < s->detours.count && s->budget >= 0; i++) {
        memcpy(s->from, ct_state_at(&s->detours, i), size);
        if (!s->from->outdone)
            explore(s);
    }
    s->narrowed |= !ct_states_take_best(&s->current, &s->arrived, s->width);
}

static void end_call(search *s, size_t slot)
{
    if (!settled(s, slot))
        advance_to_return(s, slot);
    for (size_t i = 0; i < s->current.count; i++) {
        put(explained(ct_state_at(&s->current, i)), slot, false);
        put(usable(s, ct_state_at(&s->current, i)), slot, false);
    }
    s->slots[slot] = NULL;
}

static int by_time(const void *left, const void *right)
{
    const moment *a = left;
    const moment *b = right;
    return a->time != b->time ? CT_COMPARE(a->time, b->time) : CT_COMPARE(a->step, b->step);
}

static moment *starts_in_order(const ct_steps *steps)
{
    moment *starts = ct_resize(NULL, steps->count, sizeof *starts);
    for (size_t i = 0; i < steps->count; i++)
        starts[i] = (moment){steps->at[i].start, i};
    qsort(starts, steps->count, sizeof *starts, by_time);
    return starts;
}

static size_t most_at_once(const ct_steps *steps, const moment *starts)
{
    size_t most = 0;
    for (size_t started = 0, ended = 0; started < steps->count; started++) {
        while (steps->at[ended].end < starts[started].time)
            ended++;
        most = CT_MAX(most, started + 1 - ended);
    }
    return most;
}

static void open_search(search *s, const ct_problem *problem, size_t slot_count)
{
    s->words = slot_count / 64 + 1;
    s->slots = ct_alloc(slot_count, sizeof(const ct_step *));
    s->blind = ct_alloc(s->words, sizeof *s->blind);
    s->current.words = s->detours.words = s->arrived.words = 2 * s->words;
    size_t size = ct_state_size(&s->current);
    s->from = ct_alloc(1, size);
    s->to = ct_alloc(1, size);
    s->room = CT_MIN(s->width * DETOURS_PER_STATE, STATE_BYTES / size + 1);

    keep(s, &s->current, s->to);
    for (size_t i = 0; i < problem->first_row_count; i++) {
        s->to->row = problem->first_rows[i];
        keep(s, &s->current, s->to);
    }
}

static void close_search(search *s)
{
    free(s->slots);
    free(s->blind);
    free(s->current.memory);
    free(s->detours.memory);
    free(s->arrived.memory);
    free(s->from);
    free(s->to);
}

static ct_finding sweep(search *s, const ct_steps *steps, const moment *starts)
{
    struct {
        size_t slot;
        cache_time lapsed; /* for it, and for all that end after it */
    } *notes = ct_alloc(steps->count, sizeof *notes);
    size_t owed = 0; /* the search is over once this many have returned */
    cache_time lapsed = INT64_MAX;
    for (size_t i = steps->count; i-- > 0;) {
        notes[i].lapsed = lapsed = CT_MIN(lapsed, steps->at[i].op.lapsed_through);
        if (!owed && !steps->at[i].optional)
            owed = i + 1;
    }

    ct_finding finding = {CT_EXPLAINED, 0, false};
    for (size_t i = 0, next = 0; i < owed && finding.outcome == CT_EXPLAINED; i++) {
        s->lapsed = notes[i].lapsed;
        for (; next < steps->count && starts[next].time <= steps->at[i].end && s->budget >= 0;
             next++)
            notes[starts[next].step].slot = start_call(s, &steps->at[starts[next].step]);
        if (s->budget >= 0)
            end_call(s, notes[i].slot);
        if (s->budget < 0 || !s->current.count)
            finding = (ct_finding){s->budget < 0 ? CT_OUT_OF_BUDGET : CT_STUCK, i, s->narrowed};
    }
    free(notes);
    return finding;
}

ct_finding ct_search(const ct_problem *problem, size_t width, int64_t *budget)
{
    const ct_steps *steps = &problem->steps;
    search s = {.width = width, .budget = *budget - (int64_t)steps->count};
    moment *starts = starts_in_order(steps);
    open_search(&s, problem, most_at_once(steps, starts));
    ct_finding finding = sweep(&s, steps, starts);
    close_search(&s);
    free(starts);
    *budget = s.budget;
    return finding;
}
