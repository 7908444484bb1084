/*
 * Runs jobs on a store, in worker processes that are watched and replaced. A job is a case, or
 * anything else in the catalogue. Whatever the store does, each job ends with an outcome.
 */
#ifndef CT_WORKER_SESSION_H
#define CT_WORKER_SESSION_H

#include "execute/case.h"
#include "supervisor/subject.h"

enum {
    SESSION_WORKER_LIMIT = 8,
    SESSION_USUAL_HANG_S = 15 /* a call may lawfully wait for its timeout_ms and a second */
};

typedef struct session session;

/* Lasts until the session's next call. */
typedef struct job_result {
    const ct_case_def *def;
    void *tag;
    ct_outcome outcome;      /* its text is safe to print, and holds no password */
    const ct_shared *shared; /* as the job left it, payload and all; NULL if it could not start */
    char *last_words;        /* what the store printed, if it may explain the failure; or NULL */
    bool died;               /* its process crashed, exited or was killed for hanging */
    bool hung;
    int64_t took_us;
} job_result;

/* Loads and opens the store once. Returns NULL, having said why, if it cannot be judged. */
session *session_open(const subject *store);

const store_facts *session_facts(const session *s);

/* Whether libfaketime reaches the store's own clock. */
bool session_drives_clock(const session *s);

/* Whether the job can start now. If not, one that is running has to end first. */
bool session_has_room(const session *s, const ct_case_def *def);

/*
 * Starts a job for which there is room, with the payload on its shared state. Returns the shared
 * state, to watch until the job has ended, or NULL if no process could be started.
 */
const ct_shared *session_start(session *s, const ct_case_def *def, const void *payload, size_t size,
                               void *tag);

/* Returns a job that has ended, or NULL after a tenth of a second. */
const job_result *session_await(session *s);

/* Runs one job to its end, with no other running. Returns NULL only after an interruption. */
const job_result *session_run(session *s, const ct_case_def *def, const void *payload, size_t size);

/* The same, but at the deadline, which is by ct_elapsed_us or 0 for none, it is cancelled. */
const job_result *session_run_until(session *s, const ct_case_def *def, const void *payload,
                                    size_t size, int64_t deadline_us);

/* The jobs that start from now on go past these deviations, and fail at any other. */
void session_tolerate(session *s, ct_deviations tolerated);

/* For trying many programs that may hang. A short wait then passes for one, to be confirmed. */
void session_hurry(session *s, bool hurries);

/* How many jobs have started and not been returned. */
size_t session_running(const session *s);

/* Kills every worker. Jobs under way give no result, and the next starts in a new process. */
void session_cancel(session *s);

/* Takes on dropping a space that a process of the kit's left behind. */
void session_adopt_space(session *s, const char *name);

/* Whether Ctrl-C or the like has come. Close the session soon. */
bool session_interrupted(const session *s);

/* Whether a --disrupt command has failed. It has been said so, and no other will begin. */
bool session_disruption_failed(const session *s);

/* Leaves no process, folder or space behind. After an interruption it does not return. */
void session_close(session *s);

#endif
