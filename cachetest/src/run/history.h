/* Calls that overlap, fail or never return, judged together by the history checker. */
#ifndef CT_HISTORY_H
#define CT_HISTORY_H

#include "run/case.h"

/*
 * Makes a call through the current handle, and leaves it for ct_judge_history. While the case has
 * excuses left, a call that fails uses one up and is made again.
 */
ct_call *ct_unjudged_call(ct_case *t, ct_method method, const cache_key *key, const ct_value *value,
                          cache_time expires);

/* Fails the case if a call from first on broke the interface, or failed with no excuse. */
void ct_police_history(ct_case *t, uint32_t first);

/*
 * Fails the case unless some order explains the journal's calls from first on, starting from the
 * rows that earlier calls are known to have left. The calls are on the first space, and fit in it.
 */
void ct_judge_history(ct_case *t, uint32_t first);

#endif
