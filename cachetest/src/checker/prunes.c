/*
 * A prune acts on every key, but most make no difference to a given one. Of those that start and
 * return while none of the key's calls does, the one with the latest `now` removes all that the
 * others would. A tree finds it, so that the work does not grow as keys times prunes.
 */
#include "checker/accesses.h"

#include <stdlib.h>

typedef struct summary {
    int64_t first_start;
    int64_t last_start;
    int64_t last_end;
    const ct_event *strongest;
} summary;

struct ct_prunes {
    const ct_event *events;
    size_t count;
    summary tree[]; /* the root at 1, and from count on, a leaf for each prune */
};

/* A stretch of time that leaves out both of its ends. */
typedef struct gap {
    int64_t after;
    int64_t before;
    int64_t last_call_end; /* a prune that can wait until then changes no answer */
    const ct_event *strongest;
} gap;

static bool counts(const ct_event *event)
{
    return event->op.method == CT_PRUNE && event->op.result == CACHE_OK;
}

static const ct_event *stronger(const ct_event *a, const ct_event *b)
{
    return a && a->op.now >= b->op.now ? a : b;
}

static int by_first_start(const void *left, const void *right)
{
    const summary *a = left;
    const summary *b = right;
    if (a->first_start != b->first_start)
        return CT_COMPARE(a->first_start, b->first_start);
    return CT_COMPARE(a->strongest, b->strongest);
}

ct_prunes *ct_prunes_index(const ct_event *events, size_t count)
{
    size_t leaves = 0;
    for (size_t i = 0; i < count; i++)
        leaves += counts(&events[i]);
    if (!leaves)
        return NULL;

    ct_prunes *prunes = ct_alloc(1, sizeof *prunes + 2 * leaves * sizeof(summary));
    prunes->events = events;
    summary *tree = prunes->tree;
    for (const ct_event *event = events; event < events + count; event++) {
        if (counts(event))
            tree[leaves + prunes->count++] =
                (summary){event->start, event->start, event->end, event};
    }
    qsort(tree + leaves, leaves, sizeof *tree, by_first_start);
    for (size_t node = leaves - 1; node > 0; node--) {
        const summary *a = &tree[2 * node];
        const summary *b = a + 1;
        tree[node] =
            (summary){CT_MIN(a->first_start, b->first_start), CT_MAX(a->last_start, b->last_start),
                      CT_MAX(a->last_end, b->last_end), stronger(a->strongest, b->strongest)};
    }
    return prunes;
}

static void add_prune(const ct_prunes *prunes, ct_accesses *accesses, const ct_event *prune)
{
    ct_access access = {.op = prune->op,
                        .start = prune->start,
                        .end = prune->end,
                        .event = (size_t)(prune - prunes->events)};
    access.op.lapsed_through = INT64_MAX; /* a prune's effect does not depend on it */
    ct_accesses_add(accesses, access);
}

/* Of the prunes that start in the gap or as it closes, adds those that outlast it. */
static void visit(const ct_prunes *prunes, size_t node, gap *within, ct_accesses *accesses,
                  int64_t *budget)
{
    const summary *all = &prunes->tree[node];
    if (all->last_start <= within->after || all->first_start > within->before || --*budget < 0)
        return;
    if (all->first_start > within->after && all->last_end < within->before) {
        within->strongest = stronger(within->strongest, all->strongest);
    } else if (node < prunes->count) {
        visit(prunes, 2 * node, within, accesses, budget);
        visit(prunes, 2 * node + 1, within, accesses, budget);
    } else if (all->last_end < within->last_call_end) {
        add_prune(prunes, accesses, all->strongest);
    }
}

static int by_time(const void *a, const void *b)
{
    return CT_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void ct_prunes_add(const ct_prunes *prunes, ct_accesses *accesses, int64_t *budget)
{
    size_t count = 2 * accesses->count;
    int64_t *times = ct_alloc(count, sizeof *times);
    int64_t last_end = INT64_MIN;
    for (size_t i = 0; i < accesses->count; i++) {
        times[2 * i] = accesses->at[i].start;
        times[2 * i + 1] = accesses->at[i].end;
        if (!accesses->at[i].optional)
            last_end = CT_MAX(last_end, accesses->at[i].end);
    }
    qsort(times, count, sizeof *times, by_time);
    for (size_t i = 0; i + 1 < count && times[i] < last_end; i++) {
        gap within = {times[i], times[i + 1], last_end, NULL};
        visit(prunes, 1, &within, accesses, budget);
        if (within.strongest)
            add_prune(prunes, accesses, within.strongest);
    }
    free(times);
}
