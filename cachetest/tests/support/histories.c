#include "histories.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    KEYS = 2,
    MIX = 11
};

static int64_t below(ct_random *random, int64_t bound)
{
    return (int64_t)ct_random_below(random, (uint64_t)bound);
}

static bool is_write(ct_operation method)
{
    return method != CT_GET && method != CT_PRUNE;
}

static bool is_on_every_key(ct_operation method)
{
    return method == CT_PRUNE || method == CT_CLEAR;
}

/* What a store that keeps every row answers at the clock reading, and what it then holds. */
static cache_result serve(ct_row *row, const ct_op *op, cache_time clock)
{
    static const ct_row none;
    ct_row written = {op->value, op->expires, op->expires + op->grace};
    bool live = row->value && clock < row->expires;
    if (op->method == CT_INCREMENT) {
        written.value = ct_counter(op->by + (live ? ct_total_of(row->value) : 0));
        *row = live ? (ct_row){written.value, row->expires, row->dead_by} : written;
        return CACHE_OK;
    }
    if (op->method == CT_EXTEND || op->method == CT_TOUCH) {
        if (!live || (op->method == CT_EXTEND && row->value != op->value))
            return CACHE_NO;
        *row = (ct_row){row->value, written.expires, written.dead_by};
        return CACHE_OK;
    }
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
    bool own_clock, evicts, forever;
    const ct_operation *methods; /* MIX of them */
} style;

static const ct_operation mixes[][MIX] = {
    {CT_GET, CT_GET, CT_GET, CT_SET, CT_SET, CT_ADD, CT_ADD, CT_DELETE, CT_DELETE_IF, CT_DELETE_IF,
     CT_PRUNE},
    {CT_GET, CT_GET, CT_SET, CT_ADD, CT_ADD, CT_DELETE_IF, CT_PRUNE, CT_EXTEND, CT_EXTEND, CT_TOUCH,
     CT_CLEAR},
    {CT_INCREMENT, CT_INCREMENT, CT_INCREMENT, CT_INCREMENT, CT_INCREMENT, CT_INCREMENT, CT_TOUCH,
     CT_TOUCH, CT_DELETE, CT_PRUNE, CT_CLEAR},
};

static ct_event random_call(ct_random *random, const style *how, int64_t instant)
{
    ct_event event = {.op.method = how->methods[below(random, MIX)],
                      .start = instant - below(random, how->overlap),
                      .end = instant + below(random, how->overlap)};
    ct_op *op = &event.op;
    cache_time now = 10 + instant / 3 + below(random, 3);
    if (!is_on_every_key(op->method))
        event.key = (uint32_t)below(random, how->keys);
    if (ct_is(op->method, CT_TAKES_NOW)) {
        op->now = now;
        op->drift = how->own_clock ? below(random, 2) : 0;
    }
    if (ct_is(op->method, CT_TAKES_VALUE))
        op->value = 1 + (ct_value_id)below(random, how->values);
    if (ct_is(op->method, CT_TAKES_EXPIRY)) {
        op->expires = now + (below(random, 3) ? below(random, 4) + (op->method != CT_SET) : 100);
        op->expires = how->forever && op->expires == now + 100 ? CACHE_NEVER : op->expires;
        op->grace = how->own_clock && op->expires != CACHE_NEVER ? below(random, 2) : 0;
    }
    if (op->method == CT_INCREMENT)
        op->by = 1 - below(random, how->values);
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
        if (is_on_every_key(op->method))
            serve(&rows[1], op, op->now);
    }
    if (fails) {
        op->result = CACHE_ERROR;
        event->start -= below(random, 2) * below(random, 12); /* so it takes effect late */
        event->end = below(random, 2) ? event->start + 1 : CT_NEVER_RETURNED;
    }
    if ((op->method == CT_GET || op->method == CT_INCREMENT) && op->result == CACHE_OK)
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
    else if (op->method == CT_INCREMENT && op->value && below(random, 4))
        op->value = ct_counter(ct_total_of(op->value) + below(random, 5) - 2);
    else if (ct_is(op->method, CT_STORES) && below(random, 2))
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
    how.forever = !below(random, 4);
    how.methods = mixes[below(random, CT_COUNT(mixes))];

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
        for (int64_t late = 0; late <= row.dead_by - row.expires; late++) {
            cache_time dies = row.expires + late;
            ct_row next = {row.value, dies, row.dead_by};
            cache_result result = serve(&next, op, clock);
            if (next.value == row.value && !(result == CACHE_OK && is_write(op->method)))
                next = row;
            if (op->method == CT_INCREMENT && row.value && clock < dies)
                next.expires = row.expires;
            bool hands_back = result == CACHE_OK &&
                              (op->method == CT_GET || (op->method == CT_INCREMENT && op->value));
            bool right_value = !hands_back || op->value == next.value;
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
    for (size_t i = 0; i < w->h->count; i++) /* optional calls that have missed their turn */
        placed |= (uint64_t)(last_chance(&w->h->events[i]) < event->start) << i;

    /* A clear may come by again. */
    if (op.method == CT_CLEAR && row.value && walk_on(w, placed, (ct_row){0}))
        return true;
    placed |= UINT64_C(1) << index;

    ct_row anew = {0};
    if (w->rules == BY_THE_MODEL && ct_model_forks(&row, &op) && ct_model_step(&anew, &op) &&
        walk_on(w, placed, anew))
        return true;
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
            bool bears = (h->events[i].key == key || is_on_every_key(op->method)) &&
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
        printf("%2td [%" PRId64 ", %" PRId64 "] %s k%" PRIu32 " v%" PRId64 " by %" PRId64
               " expires %" PRId64 "+%" PRId64 " now %" PRId64 "+%" PRId64 "%s -> %s\n",
               e - h->events, e->start, e->end, ct_operation_name(e->op.method), e->key,
               ct_is_counter(e->op.value) ? ct_total_of(e->op.value) : (int64_t)e->op.value,
               e->op.by, e->op.expires, e->op.grace, e->op.now, e->op.drift,
               e->op.lapsed_through ? " evicts" : "", ct_result_name(e->op.result));
    }
}
