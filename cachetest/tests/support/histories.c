#include "histories.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    KEYS = 2
};

static int64_t below(ct_random *random, int64_t bound)
{
    return (int64_t)ct_random_below(random, (uint64_t)bound);
}

static bool is_write(ct_operation method)
{
    return method != CT_GET && method != CT_PRUNE;
}

/* What a store that keeps every row answers at the clock reading, and what it then holds. */
static cache_result serve(ct_row *row, const ct_op *op, cache_time clock)
{
    static const ct_row none;
    ct_row written = {op->value, op->expires, op->expires + op->grace};
    bool live = row->value && clock < row->expires;
    bool acts = op->method == CT_ADD         ? !live
                : op->method == CT_DELETE_IF ? row->value == op->value
                : op->method == CT_PRUNE     ? !live
                                             : op->method != CT_GET;
    if (acts)
        *row = op->method == CT_SET || op->method == CT_ADD ? written : none;
    return acts || op->method == CT_PRUNE || (op->method == CT_GET && live) ? CACHE_OK : CACHE_NO;
}

typedef struct style {
    int64_t keys, values, overlap, failures;
    bool own_clock, evicts;
} style;

static ct_event random_call(ct_random *random, const style *how, int64_t instant)
{
    static const ct_operation methods[] = {CT_GET,       CT_GET,       CT_GET,  CT_SET,
                                           CT_SET,       CT_ADD,       CT_ADD,  CT_DELETE,
                                           CT_DELETE_IF, CT_DELETE_IF, CT_PRUNE};
    ct_event event = {.op.method = methods[below(random, CT_COUNT(methods))],
                      .start = instant - below(random, how->overlap),
                      .end = instant + below(random, how->overlap)};
    ct_op *op = &event.op;
    cache_time now = 10 + instant / 3 + below(random, 3);
    if (op->method != CT_PRUNE)
        event.key = (uint32_t)below(random, how->keys);
    if (ct_is(op->method, CT_TAKES_NOW)) {
        op->now = now;
        op->drift = how->own_clock ? below(random, 2) : 0;
    }
    if (ct_is(op->method, CT_TAKES_VALUE))
        op->value = 1 + (ct_value_id)below(random, how->values);
    if (ct_is(op->method, CT_TAKES_EXPIRY)) {
        op->expires = now + (below(random, 3) ? below(random, 4) + (op->method == CT_ADD) : 100);
        op->grace = how->own_clock ? below(random, 2) : 0;
    }
    op->lapsed_through = how->evicts ? INT64_MAX : 0;
    return event;
}

static void answer(ct_random *random, const style *how, ct_row rows[KEYS], ct_event *event)
{
    ct_op *op = &event->op;
    ct_row *row = &rows[event->key];
    if (how->evicts && !below(random, 4))
        *row = (ct_row){0};
    bool fails = below(random, 10) < how->failures;
    if (!fails || below(random, 2)) {
        op->result = serve(row, op, op->now);
        if (op->method == CT_PRUNE)
            serve(&rows[1], op, op->now);
    }
    if (fails) {
        op->result = CACHE_ERROR;
        event->start -= below(random, 2) * below(random, 12); /* so it takes effect late */
        event->end = below(random, 2) ? event->start + 1 : CT_NEVER_RETURNED;
    }
    if (op->method == CT_GET && op->result == CACHE_OK)
        op->value = row->value;
}

static void spoil_one(ct_random *random, const style *how, ct_op *op)
{
    if (op->result == CACHE_ERROR)
        return;
    if (ct_is(op->method, CT_TAKES_NOW) && !below(random, 4))
        op->now += below(random, 7) - 3;
    else if (ct_may_return(op->method, CACHE_NO) && below(random, 4))
        op->result = op->result == CACHE_OK ? CACHE_NO : CACHE_OK;
    else if (ct_is(op->method, CT_TAKES_EXPIRY) && below(random, 2))
        op->result = CACHE_FULL;
    if (op->method == CT_GET)
        op->value = op->result == CACHE_OK ? 1 + (ct_value_id)below(random, how->values) : 0;
}

history random_history(ct_random *random, size_t count, int spoil)
{
    style how = {.keys = below(random, 4) ? 1 : KEYS};
    how.values = 1 + below(random, 4);
    how.overlap = 1 + below(random, 14);
    how.failures = below(random, 2) * below(random, count > 16 ? 2 : 5);
    how.own_clock = !below(random, 4);
    how.evicts = !below(random, 8);

    history h = {.count = count};
    ct_row rows[KEYS] = {0};
    for (size_t i = 0; i < count; i++) {
        h.events[i] = random_call(random, &how, 2 * (int64_t)i);
        answer(random, &how, rows, &h.events[i]);
    }
    while (spoil-- > 0)
        spoil_one(random, &how, &h.events[ct_random_below(random, count)].op);
    for (size_t i = 1; i < count; i++) {
        size_t other = ct_random_below(random, i + 1);
        ct_event event = h.events[i];
        h.events[i] = h.events[other];
        h.events[other] = event;
    }
    return h;
}

typedef struct dead_end {
    uint64_t walk; /* entries of other walks are vacant */
    uint64_t placed;
    ct_row row;
} dead_end;

typedef struct walk {
    const history *h;
    oracle rules;
    uint64_t number;
    uint64_t calls; /* those that bear on the key */
    uint64_t owed;
} walk;

static int64_t last_chance(const ct_event *event)
{
    return event->op.result == CACHE_ERROR ? INT64_MAX : event->end;
}

static cache_time latest_now(const history *h, int64_t time)
{
    cache_time latest = 0;
    for (const ct_event *event = h->events; event < h->events + h->count; event++) {
        if (event->start <= time)
            latest = CT_MAX(latest, event->op.now + event->op.drift);
    }
    return latest;
}

/* The latest instant at which the next call can take effect. */
static int64_t deadline(const walk *w, uint64_t placed)
{
    int64_t time = INT64_MAX;
    for (size_t i = 0; i < w->h->count; i++) {
        if ((w->owed & ~placed) >> i & 1)
            time = CT_MIN(time, w->h->events[i].end);
    }
    return time;
}

static bool walk_on(const walk *w, uint64_t placed, ct_row row);

/* Tries each reading of the store's clock, and each moment at which the row may die. */
static bool by_the_contract(const walk *w, uint64_t placed, ct_row row, const ct_op *op)
{
    for (cache_time clock = op->now; clock <= op->now + op->drift; clock++) {
        for (cache_time dies = row.expires; dies <= row.dead_by; dies++) {
            ct_row next = {row.value, dies, row.dead_by};
            cache_result result = serve(&next, op, clock);
            if (next.value == row.value && !(result == CACHE_OK && is_write(op->method)))
                next = row;
            bool right_value = op->method != CT_GET || result != CACHE_OK || op->value == row.value;
            if (result == op->result && right_value && walk_on(w, placed, next))
                return true;
        }
    }
    return false;
}

static bool place(const walk *w, uint64_t placed, ct_row row, size_t index)
{
    const ct_event *event = &w->h->events[index];
    ct_op op = event->op;
    op.result = op.result == CACHE_ERROR ? CACHE_OK : op.result;
    int64_t instant = CT_MIN(last_chance(event), deadline(w, placed));
    cache_time lapsed =
        latest_now(w->h, w->rules == BY_THE_CONTRACT ? instant : last_chance(event));
    op.lapsed_through = CT_MAX(op.lapsed_through, lapsed);
    placed |= UINT64_C(1) << index;
    for (size_t i = 0; i < w->h->count; i++) /* optional calls that have missed their turn */
        placed |= (uint64_t)(last_chance(&w->h->events[i]) < event->start) << i;

    if (w->rules == BY_THE_MODEL)
        return ct_model_step(&row, &op) && walk_on(w, placed, row);
    bool may_discard = row.value && row.expires <= op.lapsed_through;
    return by_the_contract(w, placed, row, &op) ||
           (may_discard && by_the_contract(w, placed, (ct_row){0}, &op));
}

static bool walk_on(const walk *w, uint64_t placed, ct_row row)
{
    static dead_end dead_ends[1 << 18];
    if (!(w->owed & ~placed))
        return true;
    ct_random hash = {placed * 31 + row.value * 1009 + (uint64_t)row.expires * 1000003};
    dead_end *known = &dead_ends[ct_random_below(&hash, CT_COUNT(dead_ends))];
    if (known->walk == w->number && known->placed == placed && known->row.value == row.value &&
        known->row.expires == row.expires && known->row.dead_by == row.dead_by)
        return false;

    int64_t latest_start = deadline(w, placed);
    for (size_t i = 0; i < w->h->count; i++) {
        const ct_event *event = &w->h->events[i];
        if ((w->calls & ~placed) >> i & 1 && event->start <= latest_start &&
            place(w, placed, row, i))
            return true;
    }
    *known = (dead_end){w->number, placed, row};
    return false;
}

bool some_order_explains(const history *h, oracle rules)
{
    static uint64_t walks;
    for (uint32_t key = 0; key < KEYS; key++) {
        walk w = {h, rules, ++walks, 0, 0};
        for (size_t i = 0; i < h->count; i++) {
            const ct_op *op = &h->events[i].op;
            bool failed = op->result == CACHE_ERROR;
            bool bears = (h->events[i].key == key || op->method == CT_PRUNE) &&
                         op->result != CACHE_FULL && !(failed && op->method == CT_GET);
            w.calls |= (uint64_t)bears << i;
            w.owed |= (uint64_t)(bears && !failed) << i & ~h->optional;
        }
        if (!walk_on(&w, 0, (ct_row){0}))
            return false;
    }
    return true;
}

void print_history(const history *h)
{
    for (const ct_event *e = h->events; e < h->events + h->count; e++) {
        printf("%2td [%" PRId64 ", %" PRId64 "] %s k%" PRIu32 " v%" PRIu64 " expires %" PRId64
               "+%" PRId64 " now %" PRId64 "+%" PRId64 "%s -> %s\n",
               e - h->events, e->start, e->end, ct_operation_name(e->op.method), e->key,
               e->op.value, e->op.expires, e->op.grace, e->op.now, e->op.drift,
               e->op.lapsed_through ? " evicts" : "", ct_result_name(e->op.result));
    }
}
