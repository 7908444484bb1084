/*
 * Whatever came before a window is boiled down to what it could mean inside it: the rows that it
 * may have left, and the failed writes that may yet land. Writes that the window cannot tell
 * apart by value are merged into one that can explain all that any of them could.
 */
#include "base/base.h"
#include "checker/steps.h"

#include <stdlib.h>

enum {
    WRITE_METHODS = CT_DELETE_IF - CT_SET + 1
};

/* What is known of one value, or of all the values that the window never names. */
typedef struct legacy {
    ct_value_id value;
    ct_row row;
    ct_step failed[WRITE_METHODS];
} legacy;

typedef struct legacies {
    legacy *named; /* by value */
    size_t count;
    legacy unnamed; /* takes the value of the first of them */
} legacies;

static int by_value(const void *a, const void *b)
{
    return CT_COMPARE(*(const ct_value_id *)a, *(const ct_value_id *)b);
}

static legacies name_values(const ct_steps *window)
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
    legacies all = {.named = ct_alloc(count, sizeof *all.named), .count = count};
    for (size_t i = 0; i < count; i++)
        all.named[i].value = values[i];
    free(values);
    return all;
}

static legacy *legacy_of(legacies *all, ct_value_id value)
{
    legacy *named = bsearch(&value, all->named, all->count, sizeof *named, by_value);
    if (!named && !all->unnamed.value)
        all->unnamed.value = value;
    return named ? named : &all->unnamed;
}

/* A row that lapses sooner and stays in sight longer allows every answer that another does. */
static void merge_row(legacy *into, const ct_op *op)
{
    ct_row *row = &into->row;
    cache_time dead_by = op->expires + op->grace;
    if (!row->value)
        *row = (ct_row){into->value, op->expires, dead_by};
    row->expires = CT_MIN(row->expires, op->expires);
    row->dead_by = CT_MAX(row->dead_by, dead_by);
}

static void merge_failed(legacy *into, const ct_step *step)
{
    ct_step *merged = &into->failed[step->op.method - CT_SET];
    ct_op *op = &merged->op;
    if (!merged->optional) {
        *merged = *step;
        op->value = op->value ? into->value : 0;
        return;
    }
    cache_time dead_by = CT_MAX(op->expires + op->grace, step->op.expires + step->op.grace);
    op->expires = CT_MIN(op->expires, step->op.expires);
    op->grace = dead_by - op->expires;
    op->now = CT_MAX(op->now, step->op.now);
    op->drift = CT_MAX(op->drift, step->op.drift);
    op->lapsed_through = CT_MAX(op->lapsed_through, step->op.lapsed_through);
    merged->reusable = true;
}

static void bequeath(const legacy *from, ct_problem *problem)
{
    if (from->row.value)
        problem->first_rows[problem->first_row_count++] = from->row;
    for (size_t i = 0; i < WRITE_METHODS; i++) {
        if (from->failed[i].optional)
            ct_steps_add(&problem->steps, from->failed[i]);
    }
}

static bool comes_before(const ct_step *step, int64_t opens)
{
    return (step->optional ? step->start : step->end) < opens;
}

static void add_the_past(ct_problem *problem, const ct_steps *steps, int64_t opens)
{
    legacies all = name_values(&problem->steps);
    for (const ct_step *step = steps->at; step < steps->at + steps->count; step++) {
        if (!comes_before(step, opens))
            continue;
        if (step->optional)
            merge_failed(legacy_of(&all, step->op.value), step);
        else if (ct_op_stores(&step->op))
            merge_row(legacy_of(&all, step->op.value), &step->op);
    }
    problem->first_rows = ct_alloc(all.count + 1, sizeof(ct_row));
    for (size_t i = 0; i < all.count; i++)
        bequeath(&all.named[i], problem);
    bequeath(&all.unnamed, problem);
    free(all.named);
}

ct_problem ct_window(const ct_steps *steps, size_t last, size_t size)
{
    size_t first = size > last ? 0 : last + 1 - size;
    int64_t opens = first ? INT64_MAX : INT64_MIN;
    for (size_t i = first; i <= last; i++)
        opens = CT_MIN(opens, steps->at[i].start);

    ct_problem problem = {0};
    for (size_t i = 0; i < steps->count; i++) {
        ct_step step = steps->at[i];
        if (comes_before(&step, opens) || step.start > steps->at[last].end)
            continue;
        step.optional |= i < first || i > last;
        if (!step.optional || ct_op_writes(&step.op) || ct_op_may_discard(&step.op))
            ct_steps_add(&problem.steps, step);
    }
    if (first)
        add_the_past(&problem, steps, opens);
    return problem;
}

void ct_problem_free(ct_problem *problem)
{
    free(problem->steps.at);
    free(problem->first_rows);
}
