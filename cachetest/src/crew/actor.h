/* The other side of a mailbox: a thread or a process that makes the calls that it is sent. */
#ifndef CT_ACTOR_H
#define CT_ACTOR_H

#include "call/caller.h"

/* Says that the seat is ready, and carries out orders until it is told to stop. */
void ct_serve(ct_store *store, ct_stage *stage, unsigned seat);

#endif
