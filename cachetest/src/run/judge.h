/* Calls made one after another, each judged by the model as it returns. */
#ifndef CT_JUDGE_H
#define CT_JUDGE_H

#include "run/case.h"

/*
 * Makes the call through the current handle at the current time, and fails the case unless the
 * answer is lawful. Skips the case if the store lacks the method. The key and value may be NULL
 * where the method has none.
 */
cache_result ct_judged_call(ct_case *t, ct_method method, const cache_key *key,
                            const ct_value *value, cache_time expires);

/*
 * The same, for a call whose answer the case spells out. The model is still the judge: a bounded
 * store may lawfully be full, and a real clock may move on. An audit holds the two together.
 */
void ct_expect(ct_case *t, ct_method method, const cache_key *key, const ct_value *value,
               cache_time expires, cache_result expected);

/* Takes in a call that was judged some other way. Its row is unknown until it is replaced. */
void ct_take_note(ct_case *t, const ct_call *call);

#endif
