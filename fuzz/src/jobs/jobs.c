#include "jobs/jobs.h"

#include "execute/clock.h"
#include "execute/runner.h"
#include "execute/spaces.h"
#include "suite/races.h"

enum {
    MOST_SKETCHES_TO_A_PROGRAM = 4
};

_Static_assert(sizeof(fuzz_task) + sizeof(ct_program) <= sizeof((ct_shared *)NULL)->payload,
               "the task comes before the case's working program");

void ct_fuzz_task_take_input(fuzz_task *task, const uint8_t *bytes, size_t size)
{
    task->input_size = (uint32_t)CT_MIN(size, sizeof task->input);
    if (size > 0)
        memcpy(task->input, bytes, task->input_size);
}

static void try_program(ct_case *t, fuzz_terms terms, uint64_t number, int64_t deadline_us)
{
    ct_program *program = ct_blank_program(t);
    ct_start_afresh(t, 0);
    terms.origin = ct_now(t);
    ct_fuzz_generate(terms, t->shared->settings.seed, number, program);
    ct_execute(t, program, &(ct_execution){.deadline_us = deadline_us});
}

static ct_action draw_action(ct_case *t, const fuzz_terms *terms, bool is_last)
{
    if (!is_last && ct_pick(t, 4))
        return CT_PAUSE;
    return terms->process_faults && ct_pick(t, 2) ? CT_FAULT_EIO : CT_KILL;
}

/* A program's points are drawn blind, and few are ones that matter. A sketch's come from a dry run.
 */
static void try_sketch(ct_case *t, const fuzz_terms *terms)
{
    static const size_t most_points[CT_PROCESS_COUNT] = {12, 4, 2}; /* of each injection */
    bool shared = ct_claims(t, CACHE_SHARED);
    ct_sketch sketch = ct_random_sketch(t, shared ? 1 + ct_pick(t, CT_PROCESS_COUNT) : 1);
    sketch.setup.sizing = (ct_sizing)ct_pick(t, 1 + ct_pick(t, CT_LARGE + 1));
    sketch.setup.new_space = true;
    sketch.setup.alone =
        sketch.count == 1 && ct_claims(t, CACHE_DURABLE) && (!shared || ct_pick(t, 2));
    for (size_t i = 0; i < sketch.count; i++) {
        if (i == 0 || ct_pick(t, 3) == 0)
            sketch.moves[i].action = draw_action(t, terms, i + 1 == sketch.count);
    }
    unsigned actions =
        (terms->process_faults & ~CT_ONLY(CT_FAULT_STALL)) | CT_ONLY(CT_KILL) | CT_ONLY(CT_TEAR);
    ct_watch watch = ct_is_in_memory(t) ? CT_WATCH_INSTRUCTIONS : CT_WATCH_SYSCALLS;
    if (ct_sketch_fits(t, &sketch))
        ct_sweep(t, ct_draft(t, &sketch, CT_IN_PROCESSES),
                 &(ct_aim){watch, most_points[sketch.count - 1], actions, .at_random = true});
}

/* One takes as long as thousands of plain calls, which the first programs do not have. */
static uint64_t sketches_after(uint64_t program)
{
    return CT_MIN(program / 200 + (program % 3 == 0), MOST_SKETCHES_TO_A_PROGRAM);
}

static void search(ct_case *t)
{
    fuzz_task *task = (fuzz_task *)t->shared->payload;
    fuzz_terms terms = ct_fuzz_terms_of(t);
    ct_fuzz_allow_overlaps(t, &terms);
    t->deadline_us = task->deadline_us;
    do {
        try_program(t, terms, task->number, task->deadline_us);
        task->programs++;
        ct_seed_program(t, task->number);
        for (uint64_t i = 0; terms.processes && i < sketches_after(task->number) && ct_in_time(t);
             i++, task->programs++)
            try_sketch(t, &terms);
        task->number += task->stride;
    } while (ct_elapsed_us() < task->deadline_us && !t->shared->tainted);
    t->shared->tainted = true; /* a leak checker speaks when its process ends */
}

static void run_input(ct_case *t)
{
    const fuzz_task *task = (const fuzz_task *)t->shared->payload;
    fuzz_terms terms = ct_fuzz_terms_of(t);
    ct_program *program = ct_blank_program(t);
    ct_fuzz_decode(&terms, task->input, task->input_size, program);
    ct_execute(t, program, &(ct_execution){0});
}

static void search_briefly(ct_case *t)
{
    fuzz_terms terms = ct_fuzz_terms_of(t);
    /* A clock that is driven never comes back, and the programs need the years before 2038. */
    size_t most = terms.clock == FUZZ_DRIVEN ? 400 : SIZE_MAX;
    EACH_PROGRAM (t, number, ct_races(t, 2, terms.clock == FUZZ_AWAITED ? 10 : 40, most)) {
        try_program(t, terms, number, t->deadline_us);
        ct_in_time(t);
    }
}

const ct_case_def ct_fuzz_search_job = {"fuzz-search", search,
                                        .needs = CT_BUSY_WORK | CT_ANY_METHOD};
const ct_case_def ct_fuzz_input_job = {"fuzz-input", run_input};
const ct_case_def ct_fuzz_case = {
    "retain/random-programs", search_briefly,
    "every row is as the calls so far left it, whatever they were",
    "see the remark beside the call; cachetest fuzz searches for longer",
    .needs = CT_BUSY_WORK | CT_PLANS | CT_ANY_PROMISE};
