/*
 * Nothing is put in order until a call returns, and nothing is kept about the call afterwards.
 *
 * Two things spare most branches. A call that fits the row and leaves it alone is explained on
 * the spot. A set or delete is explained by any write that hides it. Either can still take effect
 * later instead, so nothing is lost by that.
 */
#include "checker/orders.h"

#include <stdlib.h>
#include <string.h>

enum {
    DETOURS_PER_STATE = 8,    /* states on the way to a return, for each that may be kept */
    STATE_BYTES = 16 * CT_MIB /* for one set of states */
};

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

static uint64_t *usable(const ct_orders *o, ct_state *state)
{
    return state->bits + o->words;
}

static bool try_step(ct_orders *o, ct_row *row, size_t slot)
{
    o->budget--;
    return ct_model_step(row, &o->slots[slot]->op);
}

/* Proving a row gone helps only a call for which it would not have lapsed anyway. */
static bool useful_once_explained(const ct_orders *o, size_t slot)
{
    const ct_op *op = &o->slots[slot]->op;
    return ct_op_writes(op) || (ct_op_may_discard(op) && op->lapsed_through > o->lapsed);
}

static bool explain_in_place(ct_orders *o, ct_state *state, size_t slot)
{
    ct_row row = state->row;
    if (!try_step(o, &row, slot) || !ct_rows_equal(&row, &state->row))
        return false;
    put(explained(state), slot, true);
    put(usable(o, state), slot, useful_once_explained(o, slot));
    return true;
}

/* Whether the blind write could have come just before the next call, and left no trace. */
static bool hides(ct_orders *o, size_t next, size_t blind)
{
    ct_row row = o->from->row;
    return has(o->blind, next) || (try_step(o, &row, blind) && try_step(o, &row, next) &&
                                   ct_rows_equal(&row, &o->to->row));
}

static void explain_waiting_calls(ct_orders *o, size_t next)
{
    ct_state *to = o->to;
    for (size_t word = 0; word < o->words; word++) {
        uint64_t waiting = usable(o, to)[word] & ~explained(to)[word];
        for (; waiting; waiting &= waiting - 1) {
            size_t slot = lowest_slot(word, waiting);
            if (has(o->blind, slot))
                put(explained(to), slot, hides(o, next, slot));
            else if (explain_in_place(o, to, slot))
                to->idle = false;
        }
    }
}

static void keep(ct_orders *o, ct_states *states, const ct_state *state)
{
    size_t room = o->width * (state->cost > o->lowest_cost ? 1 : DETOURS_PER_STATE);
    if (states->count < room && states->count * ct_state_size(states) < STATE_BYTES)
        ct_states_add(states, state, &o->budget);
    else
        o->losses++;
}

/* Files o->to as a way for the returning call to be over, as a way towards that, or as both. */
static void file_state(ct_orders *o, bool arrives)
{
    bool unused = has(usable(o, o->to), o->returning);
    if (unused)
        keep(o, &o->detours, o->to);
    if (arrives) {
        o->to->cost += unused && o->slots[o->returning]->awaited;
        put(explained(o->to), o->returning, false);
        put(usable(o, o->to), o->returning, false);
        keep(o, &o->arrived, o->to);
    }
}

/* Lets one call take effect in o->from, as if that had this row. */
static void take_effect_on(ct_orders *o, size_t slot, ct_row row)
{
    const ct_access *access = o->slots[slot];
    ct_state *from = o->from;
    bool was_explained = has(explained(from), slot);
    bool writes = ct_op_writes(&access->op);
    if (!writes && was_explained && row.expires <= o->lapsed)
        return;
    if (!try_step(o, &row, slot) || (!writes && ct_rows_equal(&row, &from->row)))
        return;

    ct_state *to = memcpy(o->to, from, ct_state_size(&o->current));
    to->row = row;
    to->cost += from->needed && from->needed->last_finder_start > o->slots[o->returning]->end;
    to->needed = access->awaited ? access : NULL;
    to->idle = (was_explained || has(o->blind, slot)) && !access->reusable;
    put(explained(to), slot, true);
    put(usable(o, to), slot, access->reusable);
    explain_waiting_calls(o, slot);
    bool news = has(explained(to), o->returning) && !has(explained(from), o->returning);
    file_state(o, news || slot == o->returning);
}

static void take_effect(ct_orders *o, size_t slot)
{
    take_effect_on(o, slot, o->from->row);
    if (ct_model_forks(&o->from->row, &o->slots[slot]->op))
        take_effect_on(o, slot, (ct_row){0});
}

/* Of failed increments that are alike, it matters only how many have landed. */
static bool has_an_earlier_twin(ct_orders *o, const ct_access *access)
{
    if (!access->optional || !ct_is(access->op.method, CT_COUNTS))
        return false;
    for (size_t word = 0; word < o->words; word++) {
        for (uint64_t left = usable(o, o->from)[word]; left; left &= left - 1) {
            const ct_access *other = o->slots[lowest_slot(word, left)];
            if (other < access && other->optional &&
                memcmp(&other->op, &access->op, sizeof other->op) == 0)
                return true;
        }
    }
    return false;
}

/* Deletes are all alike, so only the one that must return first is tried. */
static void explore(ct_orders *o)
{
    size_t first_delete = SIZE_MAX;
    for (size_t word = 0; word < o->words; word++) {
        uint64_t candidates = usable(o, o->from)[word] & ~(o->from->idle ? o->blind[word] : 0);
        for (; candidates; candidates &= candidates - 1) {
            size_t slot = lowest_slot(word, candidates);
            if (has_an_earlier_twin(o, o->slots[slot]))
                continue;
            if (o->slots[slot]->op.method != CT_DELETE || !has(o->blind, slot))
                take_effect(o, slot);
            else if (first_delete == SIZE_MAX || o->slots[slot] < o->slots[first_delete])
                first_delete = slot;
        }
    }
    if (first_delete != SIZE_MAX)
        take_effect(o, first_delete);
}

size_t ct_orders_start(ct_orders *o, const ct_access *access)
{
    size_t slot = 0;
    while (o->slots[slot])
        slot++;
    o->budget -= (int64_t)(slot / 8);
    o->slots[slot] = access;
    put(o->blind, slot, ct_is(access->op.method, CT_BLIND) && ct_op_writes(&access->op));
    for (size_t i = 0; i < o->current.count; i++) {
        ct_state *state = ct_state_at(&o->current, i);
        put(explained(state), slot, access->optional);
        put(usable(o, state), slot, true);
        if (!access->optional)
            explain_in_place(o, state, slot);
    }
    return slot;
}

/* Most calls are explained in every state by the time they return, with nothing left to try. */
static bool settled(ct_orders *o, size_t slot)
{
    bool useful = useful_once_explained(o, slot);
    for (size_t i = 0; i < o->current.count; i++) {
        ct_state *state = ct_state_at(&o->current, i);
        if (!has(explained(state), slot) || (useful && has(usable(o, state), slot)))
            return false;
    }
    return true;
}

static void advance_to_return(ct_orders *o, size_t slot)
{
    size_t size = ct_state_size(&o->current);
    o->returning = slot;
    o->lowest_cost = ct_states_lowest_cost(&o->current);
    ct_states_clear(&o->detours);
    ct_states_clear(&o->arrived);
    for (size_t i = 0; i < o->current.count && o->budget >= 0; i++) {
        ct_state *state = memcpy(o->to, ct_state_at(&o->current, i), size);
        bool arrives = has(explained(state), slot);
        if (arrives && !useful_once_explained(o, slot))
            put(usable(o, state), slot, false);
        state->idle = false;
        file_state(o, arrives);
    }
    for (size_t i = 0; i < o->detours.count && o->budget >= 0; i++) {
        memcpy(o->from, ct_state_at(&o->detours, i), size);
        if (!o->from->subsumed)
            explore(o);
    }
    o->losses += !ct_states_take_best(&o->current, &o->arrived, o->width);
}

void ct_orders_end(ct_orders *o, size_t slot)
{
    if (!settled(o, slot))
        advance_to_return(o, slot);
    for (size_t i = 0; i < o->current.count; i++) {
        put(explained(ct_state_at(&o->current, i)), slot, false);
        put(usable(o, ct_state_at(&o->current, i)), slot, false);
    }
    o->slots[slot] = NULL;
}

void ct_orders_open(ct_orders *o, const ct_problem *problem, size_t slot_count, size_t width)
{
    *o = (ct_orders){.width = width, .slot_count = slot_count, .words = slot_count / 64 + 1};
    o->slots = ct_alloc(slot_count, sizeof(const ct_access *));
    o->blind = ct_alloc(o->words, sizeof *o->blind);
    o->current.words = o->detours.words = o->arrived.words = 2 * o->words;
    o->from = ct_alloc(1, ct_state_size(&o->current));
    o->to = ct_alloc(1, ct_state_size(&o->current));

    keep(o, &o->current, o->to);
    for (size_t i = 0; i < problem->first_row_count; i++) {
        o->to->row = problem->first_rows[i];
        keep(o, &o->current, o->to);
    }
}

void ct_orders_close(ct_orders *o)
{
    free(o->slots);
    free(o->blind);
    free(o->current.memory);
    free(o->detours.memory);
    free(o->arrived.memory);
    free(o->from);
    free(o->to);
}

void ct_orders_copy(ct_orders *to, const ct_orders *from)
{
    memcpy(to->slots, from->slots, from->slot_count * sizeof(const ct_access *));
    memcpy(to->blind, from->blind, from->words * sizeof *from->blind);
    ct_states_take_best(&to->current, &from->current, SIZE_MAX);
    to->losses = from->losses;
}
