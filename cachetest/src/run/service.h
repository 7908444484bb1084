/* A worker's side of the command's session: the stage that it is given, and its jobs. */
#ifndef CT_SERVICE_H
#define CT_SERVICE_H

#include "run/case.h"

/* Where a worker finds its stage, and the socket on which it is told to run the job there. */
enum {
    CT_STAGE_FD = 3,
    CT_CONTROL_FD = 4
};

/* Maps the stage, and ties the process to the command. NULL if the command did not start it. */
ct_stage *ct_join_session(void);

/* Waits for a job, and returns false if there will be no more. */
bool ct_await_job(void);

/* Runs the job on the stage, and each that follows it. */
void ct_run_jobs(ct_host *host, const ct_case_def *(*find)(const char *id));

#endif
