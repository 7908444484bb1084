/* Telling a server that has gone away from a store that fails. */
#ifndef CT_WORKER_OUTAGE_H
#define CT_WORKER_OUTAGE_H

#include "supervisor/session.h"

#define OUTAGE_TEXT "the store's server has gone away"

/* The simplest use of a store: a write and a read, in a new space. */
extern const ct_case_def outage_probe_job;

/* As the session opens. A store that fails the probe from the start has no outage to plead. */
void outage_prepare(session *s);

/* Whether the job ended as it would have if the store had lost a server. */
bool outage_may_explain(const session *s, const ct_outcome *outcome);

/* Whether a new process now fails the probe. No job may be running. */
bool outage_confirm(session *s);

#endif
