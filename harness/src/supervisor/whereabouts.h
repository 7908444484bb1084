/* Where the store was when it failed: the places of its injections, and its threads' stacks. */
#ifndef CT_WORKER_WHEREABOUTS_H
#define CT_WORKER_WHEREABOUTS_H

#include "supervisor/worker.h"

/* Has every thread of a worker that hangs, and of its peers, report its stack. */
void whereabouts_ask(const worker *w);

/* Puts them into the words of the failure on the shared state. */
void whereabouts_tell(ct_shared *shared);

#endif
