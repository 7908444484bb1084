/* The log for several handles: under a file lock, each reads it afresh if it has changed. */
#ifndef ZOO_SHARED_JOURNAL_H
#define ZOO_SHARED_JOURNAL_H

#include "bases/journal.h"

extern const specimen shared_journal_store;

/* The base's lock is these three. */
bool lock_the_log(ON_STORE);
START(catch_up);
void unlock_the_log(void *store);

/* Lets other handles in, or shuts them out again, and leaves this one's mutex alone. */
bool flock_the_log(void *store, int operation);

#endif
