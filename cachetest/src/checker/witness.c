/*
 * Cuts a proof down. A call is never simply dropped, which could leave a get without the write
 * that it read: it is made optional. What is left has no explanation whatever the others did.
 */
#include "checker/accesses.h"

#include <stdlib.h>

enum {
    FIRST_WINDOW = 16,
    CUTTING_BUDGET = 20 * 1000 * 1000
};

typedef struct proof {
    ct_problem problem;
    size_t failing; /* in the problem's accesses */
    size_t width;
    size_t *needed; /* the other accesses that are not optional */
    size_t count;
    int64_t budget;
} proof;

/* Returns whether the problem has no explanation, and if so sets the failing call. */
static bool holds(proof *p, int64_t *budget)
{
    ct_order_result result = ct_find_order(&p->problem, p->width, budget);
    bool proved = result.outcome == CT_STUCK && !result.narrowed;
    if (proved)
        p->failing = result.access;
    return proved;
}

static void list_needed(proof *p)
{
    p->count = 0;
    for (size_t i = 0; i < p->problem.accesses.count; i++) {
        ct_access *access = &p->problem.accesses.at[i];
        access->optional |= i > p->failing;
        if (!access->optional && i != p->failing)
            p->needed[p->count++] = i;
    }
}

/* Does without some of the needed accesses, if the proof still holds then. */
static bool make_optional(proof *p, size_t from, size_t to, bool writes_too)
{
    ct_access *accesses = p->problem.accesses.at;
    for (size_t i = from; i < to; i++)
        accesses[p->needed[i]].optional = writes_too || !ct_op_writes(&accesses[p->needed[i]].op);
    int64_t allowance = p->budget / 4;
    p->budget -= allowance;
    bool still_holds = holds(p, &allowance);
    p->budget += allowance;
    for (size_t i = from; i < to && !still_holds; i++)
        accesses[p->needed[i]].optional = false;
    if (still_holds)
        list_needed(p);
    return still_holds;
}

/* Reads go first, since a write says more plainly what the row held. */
static void cut_down(proof *p)
{
    list_needed(p);
    make_optional(p, 0, p->count, false);
    for (size_t run = p->count; run > 0; run /= 2) {
        for (size_t from = 0; from < p->count && p->budget > 0;) {
            if (!make_optional(p, from, CT_MIN(from + run, p->count), true))
                from += run;
        }
    }
}

static bool could_supply(const ct_access *write, const ct_access *reader)
{
    bool needs_its_value = ct_op_finds(&reader->op) && reader->op.value;
    return ct_op_stores(&write->op) && write->start <= reader->end &&
           write->event != reader->event &&
           (!needs_its_value || write->op.value == reader->op.value);
}

static const ct_access *latest_supplier(const ct_accesses *accesses, const ct_access *reader)
{
    const ct_access *latest = NULL;
    for (const ct_access *access = accesses->at; access < accesses->at + accesses->count;
         access++) {
        if (could_supply(access, reader) && (!latest || access->start > latest->start))
            latest = access;
    }
    return latest;
}

static bool found_a_row(const ct_op *op)
{
    if (ct_is(op->method, CT_COUNTS))
        return op->value && op->value != ct_counter(op->by);
    return op->method == CT_ADD ? op->result == CACHE_NO : ct_op_finds(op);
}

/* The proof holds without the writes whose rows were found, but a reader would ask for them. */
static void add_suppliers(ct_accesses *shown, const ct_accesses *accesses)
{
    size_t count = shown->count;
    for (size_t i = 0; i < count && shown->count < CT_WITNESS_LIMIT; i++) {
        const ct_access *reader = &shown->at[i];
        /* Every increment goes on from another, so only the first, which fails, asks for that. */
        if (!found_a_row(&reader->op) || (i > 0 && ct_is(reader->op.method, CT_COUNTS)) ||
            latest_supplier(shown, reader))
            continue;
        const ct_access *supplier = latest_supplier(accesses, reader);
        if (supplier)
            ct_accesses_add(shown, *supplier);
    }
}

static void write_witness(proof *p, const ct_accesses *accesses, ct_witness *witness)
{
    if (!witness)
        return;
    const ct_access *window = p->problem.accesses.at;
    p->needed = ct_alloc(p->problem.accesses.count, sizeof *p->needed);
    p->budget = CUTTING_BUDGET;
    cut_down(p);

    size_t omitted = p->count - CT_MIN(p->count, CT_WITNESS_LIMIT - 1);
    ct_accesses shown = {0};
    ct_accesses_add(&shown, window[p->failing]);
    for (size_t i = omitted; i < p->count; i++)
        ct_accesses_add(&shown, window[p->needed[i]]);
    add_suppliers(&shown, accesses);
    qsort(shown.at, shown.count, sizeof *shown.at, ct_by_start);

    *witness = (ct_witness){.omitted = omitted, .failing = window[p->failing].event};
    for (size_t i = 0; i < shown.count; i++) {
        if (i == 0 || shown.at[i].event != shown.at[i - 1].event) /* a racy add is two accesses */
            witness->events[witness->count++] = shown.at[i].event;
    }
    free(shown.at);
    free(p->needed);
}

/* Of the writes that were over before the last access began, the one that began latest. */
static size_t preceding_write(const ct_accesses *accesses, size_t last)
{
    size_t latest = last;
    for (size_t i = 0; i < last && accesses->at[i].end < accesses->at[last].start; i++) {
        if (ct_op_writes(&accesses->at[i].op) &&
            (latest == last || accesses->at[i].start >= accesses->at[latest].start))
            latest = i;
    }
    return latest;
}

/* Most faults need no more than that write, and this is cheap however many calls lie between. */
static ct_problem pair_window(const ct_accesses *accesses, size_t last)
{
    size_t write = preceding_write(accesses, last);
    ct_problem window = ct_window(accesses, last, last + 1 - write);
    for (ct_access *access = window.accesses.at;
         access < window.accesses.at + window.accesses.count; access++)
        access->optional |=
            access->event != accesses->at[write].event && access->event != accesses->at[last].event;
    return window;
}

static bool try_window(ct_problem window, const ct_accesses *accesses, size_t width,
                       int64_t *budget, ct_witness *witness)
{
    proof p = {.problem = window, .width = width};
    *budget -= (int64_t)accesses->count;
    bool proved = holds(&p, budget);
    if (proved)
        write_witness(&p, accesses, witness);
    ct_problem_free(&p.problem);
    return proved;
}

bool ct_refute(const ct_accesses *accesses, size_t last, size_t width, int64_t *budget,
               ct_witness *witness)
{
    if (try_window(pair_window(accesses, last), accesses, width, budget, witness))
        return true;
    for (size_t size = FIRST_WINDOW; *budget >= 0; size *= 4) {
        if (try_window(ct_window(accesses, last, size), accesses, width, budget, witness))
            return true;
        if (size > last)
            break;
    }
    return false;
}

void ct_build_witness(const ct_accesses *accesses, size_t last, size_t width, ct_witness *witness)
{
    int64_t budget = CUTTING_BUDGET;
    if (ct_refute(accesses, last, width, &budget, witness))
        return;
    proof p = {.problem = ct_window(accesses, last, last + 1), .failing = last, .width = width};
    write_witness(&p, accesses, witness);
    ct_problem_free(&p.problem);
}
