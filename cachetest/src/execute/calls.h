/* The runner's parts: writing a step into the history, and having a client make it. */
#ifndef CT_CALLS_H
#define CT_CALLS_H

#include "execute/case.h"

enum {
    CT_SURVIVOR_TIMEOUT_MS = 3000,
    CT_DISRUPTED_TIMEOUT_MS = 200 /* each call on a frozen server waits it out */
};

/* Makes sure that the client is running, or ends the case. variables restart its process. */
void ct_need_client(ct_case *t, unsigned client);
void ct_restart_client(ct_case *t, unsigned client, char *const *variables);

/* Whether the client's calls can be watched so. The report is told of what cannot. */
bool ct_can_watch(ct_case *t, unsigned client, ct_watch watch);

/* Whether a running client's system calls can be seen. If not, the technique is barred. */
bool ct_sees_syscalls(ct_case *t, unsigned client, ct_technique technique);

/* For so many more calls. It may settle the history, and move the calls in it. */
void ct_make_room(ct_case *t, size_t count);

/* Skips the case unless the store has the step's method, and takes its expiry. */
void ct_need_its_method(ct_case *t, const ct_step *step);

/* Skips the case if the step looks at a row that only a durable store would still have. */
void ct_need_its_row(ct_case *t, const ct_step *step);

/* Readies a method's step: its client runs, and its handle is open. */
void ct_prepare_step(ct_case *t, const ct_step *step);

ct_call *ct_record(ct_case *t, const ct_step *step, bool implied);
void ct_record_event(ct_case *t, const ct_step *step, bool implied);

/* Has the call's client make it, with nothing overlapping it, and does not judge the answer. */
void ct_perform_alone(ct_case *t, ct_call *call);

/* Fails the case for a client whose process has ended unasked. */
noreturn void ct_fail_for_death(ct_case *t, unsigned client);

/* Takes note that the kit has killed the client's process. */
void ct_note_kill(ct_case *t, unsigned client, bool implied);

#endif
