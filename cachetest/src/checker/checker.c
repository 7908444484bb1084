/* Splits a history by key, works out what has lapsed for each call, and shares out the budget. */
#include "checker/accesses.h"

#include <stdlib.h>

enum {
    BASE_BUDGET = 400 * 1000 * 1000,
    BUDGET_PER_CALL = 2000
};

/* The latest `now` among the calls that had started by some time. */
typedef struct high_water {
    int64_t start;
    cache_time now;
} high_water;

typedef struct history {
    const ct_event *events;
    size_t count;
    high_water *marks; /* by start */
    size_t mark_count;
    size_t *by_key; /* indexes of events */
    size_t *key_ends;
    size_t key_count;
    ct_prunes *prunes;
    ct_accesses clears;
} history;

static int by_start(const void *a, const void *b)
{
    return CT_COMPARE(((const high_water *)a)->start, ((const high_water *)b)->start);
}

static void mark_high_water(history *h)
{
    high_water *marks = h->marks = ct_alloc(h->count, sizeof *marks);
    size_t count = 0;
    for (const ct_event *event = h->events; event < h->events + h->count; event++) {
        if (ct_is(event->op.method, CT_TAKES_NOW))
            marks[count++] = (high_water){event->start, event->op.now + event->op.drift};
    }
    qsort(marks, count, sizeof *marks, by_start);
    for (size_t i = 0; i < count; i++) {
        if (!h->mark_count || marks[i].now > marks[h->mark_count - 1].now)
            marks[h->mark_count++] = marks[i];
    }
}

static cache_time lapsed_by(const history *h, int64_t time)
{
    size_t low = 0;
    for (size_t high = h->mark_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (h->marks[middle].start <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? h->marks[low - 1].now : 0;
}

/* Failed reads and full writes say nothing of a row, and a failed prune explains nothing. */
static bool belongs_to_a_key(const ct_op *op)
{
    if (!ct_may_return(op->method, op->result))
        return true;
    return ct_is(op->method, CT_TAKES_KEY) && op->result != CACHE_FULL &&
           (ct_is(op->method, CT_CHANGES) || op->result != CACHE_ERROR);
}

static size_t key_of(const ct_event *event)
{
    return ct_is(event->op.method, CT_TAKES_KEY) ? event->key : 0;
}

static void group_by_key(history *h)
{
    for (size_t i = 0; i < h->count; i++)
        h->key_count = CT_MAX(h->key_count, key_of(&h->events[i]) + 1);
    size_t *ends = h->key_ends = ct_alloc(h->key_count + 1, sizeof *ends);
    for (size_t i = 0; i < h->count; i++)
        ends[key_of(&h->events[i]) + 1] += belongs_to_a_key(&h->events[i].op);
    for (size_t key = 0; key < h->key_count; key++)
        ends[key + 1] += ends[key];
    h->by_key = ct_alloc(h->count, sizeof *h->by_key);
    for (size_t i = 0; i < h->count; i++) {
        if (belongs_to_a_key(&h->events[i].op))
            h->by_key[ends[key_of(&h->events[i])]++] = i;
    }
}

static size_t key_begins(const history *h, size_t key)
{
    return key ? h->key_ends[key - 1] : 0;
}

static ct_access access_of(const history *h, size_t index)
{
    const ct_event *event = &h->events[index];
    ct_access access = {.op = event->op,
                        .start = event->start,
                        .end = CT_MAX(event->start, event->end),
                        .event = index};
    if (access.op.result == CACHE_ERROR) {
        access.op.result = CACHE_OK;
        access.end = CT_NEVER_RETURNED;
        access.optional = true;
    }
    cache_time lapsed = lapsed_by(h, access.end);
    access.op.lapsed_through = CT_MAX(access.op.lapsed_through, lapsed);
    return access;
}

/* A racy add's look is not made to come first, but seldom passes after its own write. */
static void add_access(ct_accesses *accesses, ct_access access)
{
    if (ct_is_racy_add(&access.op)) {
        if (!access.optional)
            ct_accesses_add(accesses, access);
        access.op.method = CT_SET;
        access.op.deviations = 0;
    }
    ct_accesses_add(accesses, access);
}

static ct_ruling judge_key(const history *h, size_t key, int64_t *budget, ct_witness *witness)
{
    ct_accesses accesses = {.capacity = h->key_ends[key] - key_begins(h, key)};
    if (!accesses.capacity)
        return CT_LAWFUL;
    accesses.at = ct_resize(NULL, accesses.capacity, sizeof *accesses.at);
    for (size_t i = key_begins(h, key); i < h->key_ends[key]; i++)
        add_access(&accesses, access_of(h, h->by_key[i]));
    if (h->clears.count)
        ct_clears_add(&h->clears, &accesses, budget);
    if (h->prunes)
        ct_prunes_add(h->prunes, &accesses, budget);
    ct_accesses_sort(&accesses);
    ct_link_finders(&accesses);
    ct_ruling ruling = ct_judge_key(&accesses, h->events, budget, witness);
    free(accesses.at);
    return ruling;
}

/* Each key first gets only its share, so that a hard one cannot hide a plain fault in another. */
static ct_ruling judge_keys(const history *h, int64_t budget, ct_witness *witness)
{
    bool *lawful = ct_alloc(h->key_count, sizeof *lawful);
    double per_call = (double)budget / 2 / (double)h->count;
    ct_ruling ruling = CT_UNDECIDED;
    for (int round = h->key_count > 1 ? 0 : 1; round < 2 && ruling == CT_UNDECIDED; round++) {
        ruling = CT_LAWFUL;
        for (size_t key = 0; key < h->key_count && ruling != CT_UNLAWFUL; key++) {
            if (lawful[key])
                continue;
            size_t calls = h->key_ends[key] - key_begins(h, key);
            int64_t allowance = round ? budget : (int64_t)(per_call * (double)calls);
            budget -= allowance;
            ct_ruling own = judge_key(h, key, &allowance, witness);
            budget += allowance;
            lawful[key] = own == CT_LAWFUL;
            ruling = lawful[key] ? ruling : own;
        }
    }
    free(lawful);
    return ruling;
}

ct_ruling ct_check_history(const ct_event *events, size_t count, uint64_t budget,
                           ct_witness *witness)
{
    if (!count)
        return CT_LAWFUL;
    if (!budget)
        budget = BASE_BUDGET + (uint64_t)BUDGET_PER_CALL * count;
    history h = {.events = events,
                 .count = count,
                 .prunes = ct_prunes_index(events, count),
                 .clears = ct_clears_index(events, count)};
    mark_high_water(&h);
    group_by_key(&h);
    ct_ruling ruling = judge_keys(&h, (int64_t)CT_MIN(budget, INT64_MAX / 2), witness);
    free(h.prunes);
    free(h.clears.at);
    free(h.marks);
    free(h.by_key);
    free(h.key_ends);
    return ruling;
}
