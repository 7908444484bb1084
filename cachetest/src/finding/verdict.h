/* Puts what the oracle found into words. */
#ifndef CT_VERDICT_H
#define CT_VERDICT_H

#include "finding/outcome.h"
#include "oracle/oracle.h"

/* What a failing get delivered, if the bytes are still at hand. */
typedef struct ct_delivery {
    const uint8_t *bytes;
    size_t size;
} ct_delivery;

/* usual_hint is the case's own, or NULL. */
void ct_explain_verdict(ct_failure *failure, const ct_oracle *oracle, ct_verdict verdict,
                        ct_delivery delivery, const char *usual_hint);

void ct_explain_refutation(ct_failure *failure, const ct_history *history,
                           const ct_refutation *proof);

/* Names the usual cause of a race, going by the calls that are shown to overlap. */
void ct_hint_by_method(ct_failure *failure, const ct_history *history);

/* For a wrong answer that follows an injected fault which the store owned up to. */
void ct_hint_by_fault(ct_failure *failure, const ct_history *history);

/* The hint that fits the failure, or NULL. usual_hint is the case's own, or NULL. */
const char *ct_usual_cause(const ct_failure *failure, const char *usual_hint);

#endif
