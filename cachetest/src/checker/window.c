/*
 * Whatever came before a window is boiled down to what it could mean inside it: the rows that it
 * may have left, and the failed writes that may yet land. Writes that the window cannot tell
 * apart by value are merged into one that can explain all that any of them could.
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

static void merge_failed(prefix_summary *into, const ct_access *access)
{
    ct_access *merged = &into->failed[access->op.method];
    ct_op *op = &merged->op;
    if (!merged->optional) {
        *merged = *access;
        op->value = op->value ? into->value : 0;
        return;
    }
    cache_time dead_by = CT_MAX(op->expires + op->grace, access->op.expires + access->op.grace);
    op->expires = CT_MIN(op->expires, access->op.expires);
    op->grace = dead_by - op->expires;
    op->now = CT_MAX(op->now, access->op.now);
    op->drift = CT_MAX(op->drift, access->op.drift);
    op->lapsed_through = CT_MAX(op->lapsed_through, access->op.lapsed_through);
    merged->reusable = true;
}

static void add_summary(const prefix_summary *from, ct_problem *problem)
{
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

static void add_the_past(ct_problem *problem, const ct_accesses *accesses, int64_t opens)
{
    prefix_summaries all = name_values(&problem->accesses);
    for (const ct_access *access = accesses->at; access < accesses->at + accesses->count;
         access++) {
        if (!comes_before(access, opens))
            continue;
        if (access->optional)
            merge_failed(prefix_summary_of(&all, access->op.value), access);
        else if (ct_op_stores(&access->op))
            merge_row(prefix_summary_of(&all, access->op.value), &access->op);
    }
    problem->first_rows = ct_alloc(all.count + 1, sizeof(ct_row));
    for (size_t i = 0; i < all.count; i++)
        add_summary(&all.named[i], problem);
    add_summary(&all.unnamed, problem);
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
