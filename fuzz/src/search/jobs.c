#include "search/jobs.h"

#include "run/clock.h"
#include "search/blame.h"
#include "shrink/shrink.h"

#include <string.h>

#define SHRINKING_US (10 * CT_SECOND * 1000)

size_t ct_fuzz_task_size(const fuzz_task *task)
{
    return offsetof(fuzz_task, trial.program) + ct_fuzz_program_size(&task->trial.program);
}

void ct_fuzz_task_take_input(fuzz_task *task, const uint8_t *bytes, size_t size)
{
    task->trial.deadline_us = INT64_MAX;
    task->input_size = (uint32_t)CT_MIN(size, sizeof task->input);
    if (size > 0)
        memcpy(task->input, bytes, task->input_size);
}

static fuzz_task *task_of(const ct_case *t)
{
    return (fuzz_task *)t->stage->payload;
}

/* Fails or skips the case as the program did. */
static void run_trial(ct_case *t)
{
    ct_status status = ct_fuzz_attempt(t, &task_of(t)->trial);
    if (status != CT_PASS)
        ct_conclude(t, status);
}

typedef struct finding {
    ct_case *t;
    fuzz_program program;
    ct_outcome outcome;
} finding;

static bool fails_here(void *user, fuzz_program *candidate)
{
    finding *found = user;
    fuzz_trial *trial = &task_of(found->t)->trial;
    ct_fuzz_program_copy(&trial->program, candidate);
    if (ct_fuzz_attempt(found->t, trial) != CT_FAIL)
        return false;
    candidate->count = trial->reached;
    found->outcome = found->t->stage->outcome;
    return true;
}

static noreturn void shrink_and_fail(ct_case *t, int64_t patience_us)
{
    fuzz_trial *trial = &task_of(t)->trial;
    finding *found = ct_scratch(t, 1, sizeof *found);
    found->t = t;
    found->outcome = t->stage->outcome;
    if (ct_fuzz_trial_so_far(trial, &found->program)) {
        trial->deadline_us = ct_elapsed_us() + patience_us;
        ct_fuzz_shrink(&found->program, fails_here, found, trial->deadline_us);
        ct_fuzz_program_copy(&trial->program, &found->program);
        trial->reached = found->program.count;
    }
    t->stage->outcome = found->outcome;
    ct_conclude(t, CT_FAIL);
}

static void try_next_program(ct_case *t, int64_t patience_us)
{
    fuzz_task *task = task_of(t);
    if (task->terms.clock != FUZZ_INJECTED)
        task->terms.origin = ct_now(t);
    ct_fuzz_generate(task->terms, t->stage->settings.seed, task->number, &task->trial.program);
    ct_status status = ct_fuzz_attempt(t, &task->trial);
    if (status == CT_FAIL)
        shrink_and_fail(t, patience_us);
    if (status != CT_PASS)
        ct_conclude(t, status);
    task->programs++;
    task->number += task->stride;
}

static void search(ct_case *t)
{
    fuzz_task *task = task_of(t);
    task->terms = ct_fuzz_terms_of(t);
    task->terms.overlaps = true;
    do
        try_next_program(t, SHRINKING_US);
    while (ct_elapsed_us() < task->trial.deadline_us && !t->stage->spoiled);
    t->stage->spoiled = true; /* a leak checker speaks when its process ends */
}

static void replay(ct_case *t)
{
    t->stage->spoiled = true;
    run_trial(t);
}

static void run_input(ct_case *t)
{
    fuzz_task *task = task_of(t);
    fuzz_terms terms = ct_fuzz_terms_of(t);
    ct_fuzz_decode(&terms, task->input, task->input_size, &task->trial.program);
    run_trial(t);
}

static void search_briefly(ct_case *t, void *unused)
{
    (void)unused;
    fuzz_task *task = task_of(t);
    task->number = 0;
    task->stride = 1;
    task->terms = ct_fuzz_terms_of(t);
    do {
        task->trial.deadline_us = ct_elapsed_us() + (ct_depth_of(t) == CT_QUICK ? 20000 : 500000);
        try_next_program(t, SHRINKING_US / (ct_depth_of(t) == CT_QUICK ? 50 : 5));
    } while (ct_within(t, 250) && !t->stage->spoiled);
}

/* A case has one promise, and a program may break any. */
static void search_and_blame(ct_case *t)
{
    ct_outcome *outcome = &t->stage->outcome;
    ct_status status = ct_attempt(t, search_briefly, NULL);
    if (status == CT_FAIL && !outcome->often[0]) {
        const char *promise = ct_fuzz_blame(&task_of(t)->trial.program, t->traits, outcome);
        if (strcmp(promise, "retain") != 0)
            CT_FORMAT(outcome->often, "such calls point to the promise \"%s\"", promise);
    }
    if (status != CT_PASS)
        ct_conclude(t, status);
}

const ct_case_def ct_fuzz_search_job = {"fuzz-search", search, .needs = CT_BUSY_WORK};
const ct_case_def ct_fuzz_replay_job = {"fuzz-replay", replay};
const ct_case_def ct_fuzz_input_job = {"fuzz-input", run_input};
const ct_case_def ct_fuzz_case = {
    "retain/random-programs", search_and_blame,
    "every row is as the calls so far left it, whatever they were",
    "see the remark beside the call; cachetest fuzz searches for longer", .needs = CT_BUSY_WORK};
