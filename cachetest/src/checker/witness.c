/*
 * Cuts a proof down. A call is never simply dropped, which could leave a get without the write
 * that it read: it is made optional. What is left has no explanation whatever the others did.
 */
#include "base/base.h"
#include "checker/steps.h"

#include <stdlib.h>

enum {
    FIRST_WINDOW = 16,
    CUTTING_BUDGET = 20 * 1000 * 1000
};

typedef struct proof {
    ct_problem problem;
    size_t culprit; /* in the problem's steps */
    size_t width;
    size_t *needed; /* the other steps that are not optional */
    size_t count;
    int64_t budget;
} proof;

/* Returns whether the problem has no explanation, and if so sets the culprit. */
static bool holds(proof *p, int64_t *budget)
{
    ct_finding finding = ct_search(&p->problem, p->width, budget);
    bool proved = finding.outcome == CT_STUCK && !finding.narrowed;
    if (proved)
        p->culprit = finding.step;
    return proved;
}

static void list_needed(proof *p)
{
    p->count = 0;
    for (size_t i = 0; i < p->problem.steps.count; i++) {
        ct_step *step = &p->problem.steps.at[i];
        step->optional |= i > p->culprit;
        if (!step->optional && i != p->culprit)
            p->needed[p->count++] = i;
    }
}

/* Does without some of the needed steps, if the proof still holds then. */
static bool excuse(proof *p, size_t from, size_t to, bool writes_too)
{
    ct_step *steps = p->problem.steps.at;
    for (size_t i = from; i < to; i++)
        steps[p->needed[i]].optional = writes_too || !ct_op_writes(&steps[p->needed[i]].op);
    int64_t allowance = p->budget / 4;
    p->budget -= allowance;
    bool still_holds = holds(p, &allowance);
    p->budget += allowance;
    for (size_t i = from; i < to && !still_holds; i++)
        steps[p->needed[i]].optional = false;
    if (still_holds)
        list_needed(p);
    return still_holds;
}

/* Reads go first, since a write says more plainly what the row held. */
static void cut_down(proof *p)
{
    list_needed(p);
    excuse(p, 0, p->count, false);
    for (size_t run = p->count; run > 0; run /= 2) {
        for (size_t from = 0; from < p->count && p->budget > 0;) {
            if (!excuse(p, from, CT_MIN(from + run, p->count), true))
                from += run;
        }
    }
}

static bool could_supply(const ct_step *write, const ct_step *reader)
{
    return ct_op_stores(&write->op) && write->start <= reader->end &&
           (!ct_op_finds(&reader->op) || write->op.value == reader->op.value);
}

static const ct_step *latest_supplier(const ct_steps *steps, const ct_step *reader)
{
    const ct_step *latest = NULL;
    for (const ct_step *step = steps->at; step < steps->at + steps->count; step++) {
        if (could_supply(step, reader) && (!latest || step->start > latest->start))
            latest = step;
    }
    return latest;
}

/* The proof holds without the writes whose rows were found, but a reader would ask for them. */
static void add_suppliers(ct_steps *shown, const ct_steps *steps)
{
    size_t count = shown->count;
    for (size_t i = 0; i < count && shown->count < CT_WITNESS_LIMIT; i++) {
        const ct_step *reader = &shown->at[i];
        bool refused = reader->op.method == CT_ADD && reader->op.result == CACHE_NO;
        if (!(refused || ct_op_finds(&reader->op)) || latest_supplier(shown, reader))
            continue;
        const ct_step *supplier = latest_supplier(steps, reader);
        if (supplier)
            ct_steps_add(shown, *supplier);
    }
}

static int by_start(const void *left, const void *right)
{
    const ct_step *a = left;
    const ct_step *b = right;
    return a->start != b->start ? CT_COMPARE(a->start, b->start) : CT_COMPARE(a->event, b->event);
}

static void write_witness(proof *p, const ct_steps *steps, ct_witness *witness)
{
    const ct_step *window = p->problem.steps.at;
    p->needed = ct_alloc(p->problem.steps.count, sizeof *p->needed);
    p->budget = CUTTING_BUDGET;
    cut_down(p);

    size_t omitted = p->count - CT_MIN(p->count, CT_WITNESS_LIMIT - 1);
    ct_steps shown = {0};
    ct_steps_add(&shown, window[p->culprit]);
    for (size_t i = omitted; i < p->count; i++)
        ct_steps_add(&shown, window[p->needed[i]]);
    add_suppliers(&shown, steps);
    qsort(shown.at, shown.count, sizeof *shown.at, by_start);

    *witness =
        (ct_witness){.count = shown.count, .omitted = omitted, .culprit = window[p->culprit].event};
    for (size_t i = 0; i < shown.count; i++)
        witness->events[i] = shown.at[i].event;
    free(shown.at);
    free(p->needed);
}

/* Of the writes that were over before the last step began, the one that began latest. */
static size_t preceding_write(const ct_steps *steps, size_t last)
{
    size_t latest = last;
    for (size_t i = 0; i < last && steps->at[i].end < steps->at[last].start; i++) {
        if (ct_op_writes(&steps->at[i].op) &&
            (latest == last || steps->at[i].start >= steps->at[latest].start))
            latest = i;
    }
    return latest;
}

/* Most faults need no more than that write, and this is cheap however many calls lie between. */
static ct_problem pair_window(const ct_steps *steps, size_t last)
{
    size_t write = preceding_write(steps, last);
    ct_problem window = ct_window(steps, last, last + 1 - write);
    for (ct_step *step = window.steps.at; step < window.steps.at + window.steps.count; step++)
        step->optional |=
            step->event != steps->at[write].event && step->event != steps->at[last].event;
    return window;
}

static bool try_window(ct_problem window, const ct_steps *steps, size_t width, int64_t *budget,
                       ct_witness *witness)
{
    proof p = {.problem = window, .width = width};
    *budget -= (int64_t)steps->count;
    bool proved = holds(&p, budget);
    if (proved)
        write_witness(&p, steps, witness);
    ct_problem_free(&p.problem);
    return proved;
}

bool ct_refute(const ct_steps *steps, size_t last, size_t width, int64_t *budget,
               ct_witness *witness)
{
    if (try_window(pair_window(steps, last), steps, width, budget, witness))
        return true;
    for (size_t size = FIRST_WINDOW; *budget >= 0; size *= 4) {
        if (try_window(ct_window(steps, last, size), steps, width, budget, witness))
            return true;
        if (size > last)
            break;
    }
    return false;
}

void ct_testify(const ct_steps *steps, size_t last, size_t width, ct_witness *witness)
{
    int64_t budget = CUTTING_BUDGET;
    if (ct_refute(steps, last, width, &budget, witness))
        return;
    proof p = {.problem = ct_window(steps, last, last + 1), .culprit = last, .width = width};
    write_witness(&p, steps, witness);
    ct_problem_free(&p.problem);
}
