/* A program in the making: the bytes that are left, and what its steps so far have done. */
#ifndef FUZZ_DRAFT_H
#define FUZZ_DRAFT_H

#include "generate/generate.h"

enum {
    FUZZ_SLOTS = 16,
    FUZZ_HUGE_BUDGET = 20 * CT_MIB /* enough to fill what a store may keep by bytes */
};

/* A key in use, and a guess at its row. Later steps aim at it; the model does the judging. */
typedef struct fuzz_slot {
    cache_key key;
    ct_value value;
    int64_t expires;
    int64_t other_expires; /* of the row before, or of an add that lost */
} fuzz_slot;

/* What only some programs do, as it is slow or blunts other checks. */
typedef enum fuzz_theme {
    FUZZ_EVERYDAY,
    FUZZ_FAR_TIMES,
    FUZZ_TWO_SPACES,
    FUZZ_CROWDS,
    FUZZ_LARGE_VALUES,
    FUZZ_OVERLAPS
} fuzz_theme;

/* Each program does without some kinds of things, so that the rest come thick and fast. */
typedef struct fuzz_style {
    fuzz_theme theme;
    unsigned muted_patterns; /* a bit for each kind */
    unsigned muted_keys;
    unsigned muted_values;
    unsigned muted_times;
    unsigned slot_count;
    bool tight;
    bool patient;
    bool counts; /* half of all keys are then counters' */
} fuzz_style;

typedef struct fuzz_draft {
    const uint8_t *next;
    const uint8_t *end;
    const fuzz_terms *terms;
    fuzz_style style;
    ct_program *program;
    uint32_t calls_left;
    uint32_t bytes_left;
    unsigned kills;
    int64_t counted[2]; /* by all its increments, up and down */

    fuzz_slot slots[FUZZ_SLOTS];
    uint8_t handle; /* of the runner's own calls */
    bool is_open[CT_HANDLES];
    int64_t now;
    int64_t now_elsewhere; /* in the space that is not in use */
} fuzz_draft;

/* Past the end, every byte is 0. */
static inline unsigned draw_byte(fuzz_draft *d)
{
    return d->next < d->end ? *d->next++ : 0;
}

static inline uint32_t draw_below(fuzz_draft *d, uint32_t bound)
{
    uint32_t number = 0;
    for (uint32_t left = bound - 1; left > 0; left >>= 8)
        number = number << 8 | draw_byte(d);
    return number % bound;
}

#define DRAW_FROM(d, array) ((array)[draw_below(d, CT_COUNT(array))])

/* One of eight kinds. The first stands in for any that is muted. */
static inline unsigned draw_kind(fuzz_draft *d, unsigned muted)
{
    unsigned kind = draw_byte(d) % 8;
    return muted >> kind & 1 ? 0 : kind;
}

static inline fuzz_slot *draw_slot(fuzz_draft *d)
{
    return &d->slots[draw_byte(d) & (d->style.slot_count - 1)];
}

/* A power of two up to 2^most, or a neighbour of one. */
static inline int64_t draw_near_a_power(fuzz_draft *d, unsigned most)
{
    int64_t power = INT64_C(1) << draw_below(d, most + 1);
    return power + draw_below(d, 3) - 1;
}

cache_key ct_draw_key(fuzz_draft *d);
ct_value ct_draw_value(fuzz_draft *d, const fuzz_slot *slot);
ct_value ct_draw_large_value(fuzz_draft *d);
int64_t ct_draw_expiry(fuzz_draft *d, const fuzz_slot *slot);

/* A value that a careless comparison would take for this one. */
ct_value ct_draw_look_alike(fuzz_draft *d, ct_value value);

/*
 * Adds a step at the current time, unless the store lacks its method or the budget is spent. One
 * that names no client goes through the current handle.
 */
bool ct_fuzz_add(fuzz_draft *d, ct_step step);

ct_operation ct_draw_method(fuzz_draft *d);
ct_step ct_draw_call(fuzz_draft *d, ct_operation method, const fuzz_slot *slot);

/* extras.c. A store with none of them draws nothing more, so its programs do not depend on them. */

bool ct_fuzz_has_extras(const fuzz_terms *terms);

/* Now and then, a renewal or a clear in place of the method. */
ct_operation ct_draw_extra(fuzz_draft *d, ct_operation method);

/* Turns a call on a counter's key into the like for a counter. Returns false if there is none. */
bool ct_fuzz_suit_its_key(fuzz_draft *d, ct_step *step);

/* Adds calls by other clients, with a schedule and injections. */
void ct_fuzz_overlap(fuzz_draft *d);

/* Moves the clock, and returns true, unless that is out of this program's reach. */
bool ct_fuzz_move_to(fuzz_draft *d, int64_t time);

/* Adds the next few steps. */
void ct_fuzz_add_pattern(fuzz_draft *d);

#endif
