#include "jobs/jobs.h"

#include "execute/clock.h"
#include "execute/runner.h"
#include "execute/spaces.h"
#include "search/budget.h"

typedef struct workspace {
    fuzz_task task;
    ct_program program;
} workspace;

_Static_assert(sizeof(workspace) <= sizeof((ct_shared *)NULL)->payload, "it is a payload");

void ct_fuzz_task_take_input(fuzz_task *task, const uint8_t *bytes, size_t size)
{
    task->input_size = (uint32_t)CT_MIN(size, sizeof task->input);
    if (size > 0)
        memcpy(task->input, bytes, task->input_size);
}

static workspace *workspace_of(const ct_case *t)
{
    return (workspace *)t->shared->payload;
}

static void try_program(ct_case *t, fuzz_terms terms, uint64_t number, int64_t deadline_us)
{
    ct_program *program = &workspace_of(t)->program;
    ct_start_afresh(t, 0);
    terms.origin = ct_now(t);
    ct_fuzz_generate(terms, t->shared->settings.seed, number, program);
    ct_execute(t, program, &(ct_execution){.deadline_us = deadline_us});
}

static void search(ct_case *t)
{
    fuzz_task *task = &workspace_of(t)->task;
    fuzz_terms terms = ct_fuzz_terms_of(t);
    ct_fuzz_allow_overlaps(t, &terms);
    t->deadline_us = task->deadline_us;
    do {
        try_program(t, terms, task->number, task->deadline_us);
        task->programs++;
        task->number += task->stride;
    } while (ct_elapsed_us() < task->deadline_us && !t->shared->tainted);
    t->shared->tainted = true; /* a leak checker speaks when its process ends */
}

static void run_input(ct_case *t)
{
    workspace *work = workspace_of(t);
    fuzz_terms terms = ct_fuzz_terms_of(t);
    ct_fuzz_decode(&terms, work->task.input, work->task.input_size, &work->program);
    ct_execute(t, &work->program, &(ct_execution){0});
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
