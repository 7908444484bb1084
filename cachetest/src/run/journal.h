/* The calls of a case, in the order that they were planned. */
#ifndef CT_JOURNAL_H
#define CT_JOURNAL_H

#include "run/case.h"

/*
 * Writes down a call through the current handle, at the current time. The key and value may be
 * NULL where the action has none. A full journal starts again, so code that holds on to calls
 * clears it first.
 */
ct_call *ct_journal_add(ct_case *t, int action, const cache_key *key, const ct_value *value,
                        cache_time expires);

/* Has the call's seat make it, with nothing overlapping it, and does not judge the answer. */
void ct_journal_run(ct_case *t, ct_call *call);

void ct_journal_clear(ct_case *t);

/* Says that a failure from here on can be understood without the calls so far. */
void ct_scene(ct_case *t);

/* Puts a line of at most CT_VALUE_HEAD characters between the calls of a report. */
void ct_note(ct_case *t, const char *format, ...) CT_PRINTF(2);

#endif
