/* The fuzzer's work inside the store's process. Each job finds a fuzz_task in its payload. */
#ifndef FUZZ_JOBS_H
#define FUZZ_JOBS_H

#include "generate/generate.h"
#include "program/run.h"

enum {
    FUZZ_INPUT_LIMIT = 512 /* the rest of a longer input is ignored */
};

typedef struct fuzz_task {
    uint64_t number; /* of the seed's program under way */
    uint64_t stride; /* from one to the next, so that several searches can share a seed */
    uint64_t programs;
    fuzz_terms terms; /* filled in by a search */

    uint32_t input_size;
    uint8_t input[FUZZ_INPUT_LIMIT];

    fuzz_trial trial; /* what failed, or was under way when the process died */
} fuzz_task;

_Static_assert(sizeof(fuzz_task) <= sizeof((ct_stage *)NULL)->payload, "a task fits on the stage");

/* How many of its bytes are in use. */
size_t ct_fuzz_task_size(const fuzz_task *task);

void ct_fuzz_task_take_input(fuzz_task *task, const uint8_t *bytes, size_t size);

/*
 * Runs the seed's programs until the trial's deadline, or until one fails, which it then shrinks.
 * It may pass sooner, to be started again in a new process.
 */
extern const ct_case_def ct_fuzz_search_job;

/* Runs the trial's program, and is the last job of its process. */
extern const ct_case_def ct_fuzz_replay_job;

/* Runs the program that the input decodes to, as a fuzz target would. */
extern const ct_case_def ct_fuzz_input_job;

/* A short search, as a case of a run. */
extern const ct_case_def ct_fuzz_case;

#endif
