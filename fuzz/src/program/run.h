/* Runs a program inside a case, with each call judged by the model. */
#ifndef FUZZ_RUN_H
#define FUZZ_RUN_H

#include "program/program.h"
#include "run/case.h"

/* A program, and how far it has come. It holds no pointers, so it can be read after a crash. */
typedef struct fuzz_trial {
    int64_t deadline_us; /* by ct_elapsed_us; the rest of the program is then left out */
    uint64_t calls;      /* made so far, over all the programs that it has held */
    uint32_t reached;    /* how many steps have begun */
    fuzz_program program;
} fuzz_trial;

/*
 * Runs the program in new spaces, as ct_attempt does. It is skipped if it needs a method or a
 * claim that the store lacks.
 */
ct_status ct_fuzz_attempt(ct_case *t, fuzz_trial *trial);

/* Copies the steps that had begun. Returns false if the store has written over them. */
bool ct_fuzz_trial_so_far(const fuzz_trial *trial, fuzz_program *program);

#endif
