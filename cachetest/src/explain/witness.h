/* Puts into words the calls of a journal that the history checker found no order for. */
#ifndef CT_EXPLAIN_WITNESS_H
#define CT_EXPLAIN_WITNESS_H

#include "call/stage.h"
#include "checker/checker.h"

#define CT_NO_CALL UINT32_MAX

/* Part of a journal, as the checker takes it. */
typedef struct ct_history {
    uint32_t first; /* where in the journal it begins */
    ct_event *events;
    uint32_t *sources; /* each event's place in the journal, or CT_NO_CALL for a starting row */
    size_t count;
} ct_history;

/* by_method also has it name the usual cause, going by the calls that overlapped. */
void ct_explain_witness(ct_stage *stage, const ct_history *history, const ct_witness *witness,
                        bool by_method);

#endif
