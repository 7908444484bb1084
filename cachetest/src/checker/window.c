/*
 * Whatever came before a window is boiled down to what it could mean inside it: the rows that it
 * may have left, and the failed writes that may yet land. Writes that the window cannot tell
 * apart by value are merged into one that can explain all that any of them could. A counter may
 * have been left with any total.
 */
#include "checker/accesses.h"

#include <stdlib.h>

/* What is known of one value, or of all the values that the window never names. */
typedef struct prefix_summary {
    ct_value_id value;
    ct_row row;
    ct_access failed[CT_METHOD_COUNT];
} prefix_summary;

typedef struct prefix_summaries {
    prefix_summary *named; /* by value */
    size_t count;
    prefix_summary unnamed; /* takes the value of the first of them */
} prefix_summaries;

static int by_value(const void *a, const void *b)
{
    return CT_COMPARE(*(const ct_value_id *)a, *(const ct_value_id *)b);
}

static prefix_summaries name_values(const ct_accesses *window)
{
    ct_value_id *values = ct_alloc(window->count, sizeof *values);
    for (size_t i = 0; i < window->count; i++)
        values[i] = window->at[i].op.value;
    qsort(values, window->count, sizeof *values, by_value);
    size_t count = 0;
    for (size_t i = 0; i < window->count; i++) {
        if (values[i] && (!count || values[i] != values[count - 1]))
            values[count++] = values[i];
    }
    prefix_summaries all = {.named = ct_alloc(count, sizeof *all.named), .count = count};
    for (size_t i = 0; i < count; i++)
        all.named[i].value = values[i];
    free(values);
    return all;
}

static prefix_summary *prefix_summary_of(prefix_summaries *all, ct_value_id value)
{
    prefix_summary *named = bsearch(&value, all->named, all->count, sizeof *named, by_value);
    if (!named && !all->unnamed.value)
        all->unnamed.value = value;
    return named ? named : &all->unnamed;
}

/* A row that lapses sooner and stays in sight longer allows every answer that another does. */
static void merge_row(prefix_summary *into, const ct_op *op)
{
    ct_row *row = &into->row;
    cache_time dead_by = op->expires + op->grace;
    if (!row->value)
        *row = (ct_row){into->value, op->expires, dead_by};
    row->expires = CT_MIN(row->expires, op->expires);
    row->dead_by = CT_MAX(row->dead_by, dead_by);
}

/* Widens the write's times to cover the other's. One that is all zeros becomes the other. */
static void merge_times(ct_op *op, const ct_op *other)
{
    if (!ct_is(op->method, CT_CHANGES))
        *op = *other;
    cache_time dead_by = CT_MAX(op->expires + op->grace, other->expires + other->grace);
    cache_time latest = CT_MAX(op->now + op->drift, other->now + other->drift);
    op->expires = CT_MIN(op->expires, other->expires);
    op->grace = dead_by - op->expires;
    op->now = CT_MIN(op->now, other->now);
    op->drift = latest - op->now;
    op->lapsed_through = CT_MAX(op->lapsed_through, other->lapsed_through);
}

static void merge_failed(prefix_summary *into, const ct_access *access)
{
    ct_access *merged = &into->failed[access->op.method];
    if (!merged->optional) {
        *merged = *access;
        merged->op.value = merged->op.value ? into->value : 0;
        return;
    }
    merge_times(&merged->op, &access->op);
    merged->reusable = true;
}

static void add_summary(prefix_summary *from, const ct_op *touches, ct_problem *problem)
{
    if (from->row.value && touches->method == CT_TOUCH)
        merge_row(from, touches);
    if (from->row.value)
        problem->first_rows[problem->first_row_count++] = from->row;
    for (size_t i = 0; i < CT_METHOD_COUNT; i++) {
        if (from->failed[i].optional)
            ct_accesses_add(&problem->accesses, from->failed[i]);
    }
}

static bool comes_before(const ct_access *access, int64_t opens)
{
    return (access->optional ? access->start : access->end) < opens;
}

/* A touch or an increment keeps a part of the row that it finds. */
static bool keeps_a_part(const ct_op *op)
{
    return op->result == CACHE_OK && (op->method == CT_TOUCH || op->method == CT_INCREMENT);
}

/* What the calls before a window did to rows, whatever those held. */
typedef struct reworking {
    bool any; /* so a part of any write that had begun may have lived on in a row */
    ct_op touches;
    ct_op failed_increments;
} reworking;

static reworking reworking_before(const ct_accesses *accesses, int64_t opens)
{
    reworking past = {0};
    for (const ct_access *access = accesses->at; access < accesses->at + accesses->count;
         access++) {
        if (access->start >= opens || !keeps_a_part(&access->op))
            continue;
        past.any |= access->end < opens;
        if (access->op.method == CT_TOUCH)
            merge_times(&past.touches, &access->op);
        else if (access->optional)
            merge_times(&past.failed_increments, &access->op);
    }
    return past;
}

static void add_the_past(ct_problem *problem, const ct_accesses *accesses, int64_t opens)
{
    prefix_summaries all = name_values(&problem->accesses);
    const reworking past = reworking_before(accesses, opens);
    for (size_t i = 0; i < accesses->count; i++) {
        ct_access access = accesses->at[i];
        const ct_op *op = &access.op;
        if (access.start >= opens || !ct_op_writes(op))
            continue;
        bool counts = ct_is(op->method, CT_COUNTS) || ct_is_counter(op->value);
        prefix_summary *summary = prefix_summary_of(&all, counts ? CT_ANY_COUNTER : op->value);
        if (ct_is(op->method, CT_TAKES_EXPIRY) && op->method != CT_TOUCH &&
            (access.end < opens || past.any))
            merge_row(summary, op);
        /* Each increment lands only once, so they stay apart, but are made as alike as can be. */
        if (access.optional && counts) {
            merge_times(&access.op, &past.failed_increments);
            ct_accesses_add(&problem->accesses, access);
        } else if (access.optional) {
            merge_failed(summary, &access);
        }
    }
    problem->first_rows = ct_alloc(all.count + 1, sizeof(ct_row));
    for (size_t i = 0; i < all.count; i++)
        add_summary(&all.named[i], &past.touches, problem);
    add_summary(&all.unnamed, &past.touches, problem);
    free(all.named);
}

ct_problem ct_window(const ct_accesses *accesses, size_t last, size_t size)
{
    size_t first = size > last ? 0 : last + 1 - size;
    int64_t opens = first ? INT64_MAX : INT64_MIN;
    for (size_t i = first; i <= last; i++)
        opens = CT_MIN(opens, accesses->at[i].start);

    ct_problem problem = {0};
    for (size_t i = 0; i < accesses->count; i++) {
        ct_access access = accesses->at[i];
        if (comes_before(&access, opens) || access.start > accesses->at[last].end)
            continue;
        access.optional |= i < first || i > last;
        if (!access.optional || ct_op_writes(&access.op) || ct_op_may_discard(&access.op))
            ct_accesses_add(&problem.accesses, access);
    }
    if (first)
        add_the_past(&problem, accesses, opens);
    return problem;
}

void ct_problem_free(ct_problem *problem)
{
    free(problem->accesses.at);
    free(problem->first_rows);
}
