/* The other side of a mailbox: a thread or a process that makes the calls that it is sent. */
#ifndef CT_SERVE_H
#define CT_SERVE_H

#include "client/caller.h"

/* Says that the client is ready, and carries out batches until it is told to stop. */
void ct_serve(ct_store *store, ct_shared *shared, unsigned client);

#endif
