/* A worker's side of the command's session: the shared state that it is given, and its jobs. */
#ifndef CT_SERVICE_H
#define CT_SERVICE_H

#include "execute/case.h"

/* Where a worker finds its shared state, and the socket on which it is told to run the job there.
 */
enum {
    CT_SHARED_FD = 3,
    CT_CONTROL_FD = 4
};

/* Maps the shared state, and ties the process to the command. NULL if the command did not start it.
 */
ct_shared *ct_join_session(void);

/* Waits for a job, and returns false if there will be no more. */
bool ct_await_job(void);

/* Runs the job on the shared state, and each that follows it. */
void ct_run_jobs(ct_host *host, const ct_case_def *(*find)(const char *id));

#endif
