/*
 * Whether the machine is short of something, so that a failure says nothing about the store. It
 * asks the machine, since an injected fault gives the store the same errors as a real one.
 */
#ifndef CT_SHORTAGE_H
#define CT_SHORTAGE_H

#include "client/pool.h"

/* Whether a lawful store can fail so for want of something. A wrong answer has no such excuse. */
bool ct_want_may_cause(ct_violation violation);

/*
 * Each returns what is short, as "the limit on open files is too low", or NULL. None takes a lock,
 * which a paused client may be holding.
 */

/* Of what this process needs to start a client or to watch one. */
const char *ct_shortage_here(void);

/* Only of descriptors, under a limit so low that it cannot be the store that used them up. */
const char *ct_descriptor_shortage(void);

/* Of what may have caused the outcome's failure, in this process or in another of the case's. */
const char *ct_shortage_behind(const ct_shared *shared);

/* With every handle closed: whether the store holds so many that it has only itself to blame. */
bool ct_store_hoards_descriptors(const ct_pool *pool);

/* Makes the outcome undecided. It keeps what happened, after the cause. */
void ct_excuse(ct_outcome *outcome, const char *cause);

#endif
