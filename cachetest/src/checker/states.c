#include "checker/states.h"

#include <string.h>

enum {
    COMPARISONS_PER_STEP = 2 /* about what costs as much as a step of the model */
};

void ct_states_clear(ct_states *states)
{
    states->count = 0;
    memset(states->buckets, 0, sizeof states->buckets);
}

static ct_state *append(ct_states *states, const ct_state *state)
{
    if (states->count == states->capacity) {
        states->capacity = CT_MAX(2 * states->capacity, 16);
        states->memory = ct_resize(states->memory, states->capacity, ct_state_size(states));
    }
    return memcpy(ct_state_at(states, states->count++), state, ct_state_size(states));
}

static uint32_t *bucket_of(ct_states *states, const ct_row *row)
{
    uint64_t mixed = (row->value + (uint64_t)row->expires) * UINT64_C(0x9e3779b97f4a7c15);
    return &states->buckets[(mixed >> 40) % CT_STATE_BUCKETS];
}

static bool subsumes(const ct_state *a, const ct_state *b, size_t words)
{
    for (size_t i = 0; i < words; i++) {
        if (b->bits[i] & ~a->bits[i])
            return false;
    }
    return ct_rows_equal(&a->row, &b->row);
}

void ct_states_add(ct_states *states, const ct_state *state, int64_t *budget)
{
    uint32_t *bucket = bucket_of(states, &state->row);
    size_t compared = 0;
    bool wanted = true;
    for (uint32_t *link = bucket; *link && wanted; compared++) {
        ct_state *other = ct_state_at(states, *link - 1);
        wanted = !subsumes(other, state, states->words);
        other->subsumed = wanted && subsumes(state, other, states->words);
        if (other->subsumed)
            *link = other->next;
        else
            link = &other->next;
    }
    *budget -= (int64_t)(states->words * (compared + 1) / 2 / COMPARISONS_PER_STEP);
    if (wanted) {
        append(states, state)->next = *bucket;
        *bucket = (uint32_t)states->count;
    }
}

uint32_t ct_states_lowest_cost(const ct_states *states)
{
    uint32_t lowest = UINT32_MAX;
    for (size_t i = 0; i < states->count; i++)
        lowest = CT_MIN(lowest, ct_state_at(states, i)->cost);
    return lowest;
}

/* Higher is better. 0 for a state that is subsumed. */
static uint64_t score_of(const ct_states *states, const ct_state *state)
{
    if (state->subsumed)
        return 0;
    uint64_t score = (uint64_t)(UINT32_MAX - state->cost) << 32;
    for (size_t i = 0; i < states->words; i++)
        score += (uint64_t)__builtin_popcountll(state->bits[i]);
    return score;
}

bool ct_states_take_best(ct_states *best, const ct_states *states, size_t limit)
{
    best->count = 0;
    if (states->count <= limit) {
        for (size_t i = 0; i < states->count; i++) {
            if (!ct_state_at(states, i)->subsumed)
                append(best, ct_state_at(states, i));
        }
        return true;
    }
    /* There are few different scores, so a pass for each costs less than a sort. */
    for (uint64_t score = UINT64_MAX, lower = 0; score; score = lower, lower = 0) {
        for (size_t i = 0; i < states->count; i++) {
            uint64_t own = score_of(states, ct_state_at(states, i));
            if (own == score && best->count == limit)
                return false;
            if (own == score)
                append(best, ct_state_at(states, i));
            else if (own < score)
                lower = CT_MAX(lower, own);
        }
    }
    return true;
}
