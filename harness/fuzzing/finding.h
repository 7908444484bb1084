/* A program that broke a promise: confirming it, shrinking it, saving it and showing it. */
#ifndef CT_FUZZING_FINDING_H
#define CT_FUZZING_FINDING_H

#include "search/jobs.h"
#include "worker/session.h"

typedef enum ending {
    ANSWERED,
    DIED_IN_A_CALL,
    DIED_BETWEEN_CALLS,
    HUNG
} ending;

typedef struct finding {
    fuzz_program program; /* as far as the step that failed */
    ct_outcome outcome;
    ending ending;
    char *last_words; /* or NULL */
    bool repeats;     /* it has failed again, alone in a new process */
} finding;

/* From a job of search/jobs.h that failed. */
finding *finding_new(const job_result *result);
void finding_free(finding *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(finding, finding_free)

/* Runs the program in a process that ends with it. Returns NULL only after an interruption. */
const job_result *run_program(session *s, const fuzz_program *program);

/* If the program fails in the way that the finding did, it takes the place of the finding's. */
bool finding_confirm(finding *found, session *s, const fuzz_program *program);

/* Gives each try a process of its own, so it also serves for crashes and hangs. */
void finding_shrink(finding *found, session *s);

/* Writes a new replay file and returns its path, or returns NULL having said why not. */
char *finding_save(const finding *found, const session *s, const char *folder);

/* The path is of its replay file, or NULL. */
void finding_print(const finding *found, const session *s, const subject *store, const char *path);

/* Whether the store has add and delete_if, or is let off; if not, prints that as a failure. */
bool has_every_method(const session *s, const subject *store);

#endif
