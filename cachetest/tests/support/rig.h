/* Runs programs on a store in this process, with copies of the test program as its processes. */
#ifndef CT_TESTS_RIG_H
#define CT_TESTS_RIG_H

#include "execute/runner.h"

typedef struct rig_result {
    ct_status status;
    ct_violation violation;
    const ct_failure *failure;
    const ct_history *history;
    ct_overlap_end end; /* of the last overlap, if the program passed */
} rig_result;

/* Comes first in main. In a process that was started as a client, it serves and then exits. */
void rig_start(const cache_driver *driver, int argc, char **argv);
void rig_stop(void);

/* Skips the test on a machine where system calls cannot be intercepted. */
void rig_need_system_calls(void);

/* In new spaces. The result's pointers hold until the next run. */
rig_result rig_run(const char *target, const ct_program *program);

/* Shrinks a program that fails, keeping that violation; or any, for CT_NO_VIOLATION. */
void rig_shrink(const char *target, ct_program *program, ct_violation kept);

#endif
