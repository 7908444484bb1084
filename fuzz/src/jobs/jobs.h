/* The fuzzer's work inside the store's process. What fails is left in the history. */
#ifndef FUZZ_JOBS_H
#define FUZZ_JOBS_H

#include "generate/generate.h"

enum {
    FUZZ_INPUT_LIMIT = 512 /* the rest of a longer input is ignored */
};

/* A job's payload. */
typedef struct fuzz_task {
    uint64_t number; /* of the seed's program under way */
    uint64_t stride; /* from one to the next, so that several searches can share a seed */
    uint64_t programs;
    int64_t deadline_us; /* by ct_elapsed_us */
    uint32_t input_size;
    uint8_t input[FUZZ_INPUT_LIMIT];
} fuzz_task;

void ct_fuzz_task_take_input(fuzz_task *task, const uint8_t *bytes, size_t size);

/*
 * Runs the seed's programs until the deadline, or until one fails. It may pass sooner, to be
 * started again in a new process.
 */
extern const ct_case_def ct_fuzz_search_job;

/* Runs the program that the input decodes to, as a fuzz target would. */
extern const ct_case_def ct_fuzz_input_job;

/* A short search, as a case of a run. */
extern const ct_case_def ct_fuzz_case;

#endif
