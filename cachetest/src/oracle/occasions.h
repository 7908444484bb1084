/* Which deviations each call had occasion for. This is noted whether or not they are tolerated. */
#ifndef CT_OCCASIONS_H
#define CT_OCCASIONS_H

#include "oracle/oracle.h"

/*
 * Whether the call looks for a row in order to make one. A race among such calls alone excuses none
 * of them for a lost row, since two winners are then another fault.
 */
static inline bool ct_contends(ct_operation method)
{
    return ct_is(method, CT_STORES) && !ct_is(method, CT_BLIND);
}

/* There has just been a race, a kill, a fault or a disruption. */
void ct_oracle_disturb(ct_oracle *oracle);

/* For calls that are about to be deferred: one that ran alone, or all those of an overlap. */
void ct_note_occasions(ct_oracle *oracle, ct_call *calls, size_t count);

/* The deviations that may have taken the entry's row. */
ct_deviations ct_exposure_of(const ct_space *space, const ct_entry *entry);

/* Once a call on the entry has been judged. */
void ct_note_write(ct_entry *entry, const ct_call *call);

#endif
