/*
 * A store of locks alone has no get, set or delete. So that every search still applies to it, such
 * a step is made with add and delete_if. The history holds only those, and the model judges them.
 */
#ifndef CT_STAND_INS_H
#define CT_STAND_INS_H

#include "execute/case.h"

/* A replay is made as it was written. */
static inline bool ct_uses_stand_ins(const ct_case *t)
{
    return ct_has_locks_alone(t->host->site.store.driver) && !(t->def->needs & CT_SHOWS_ALL);
}

/* The one call that comes nearest to the step, for where there is no place for more. */
ct_step ct_nearest_lock_call(ct_case *t, const ct_step *step);

typedef const ct_call *ct_method_runner(ct_case *t, const ct_step *step);

/* Has the step's effect by as many calls as that takes. The result is as the step's would be. */
const ct_call *ct_run_by_stand_ins(ct_case *t, const ct_step *step, ct_method_runner *run);

#endif
