/* Widens the search until it explains a key, or what stops it proves that nothing can. */
#include "base/base.h"
#include "checker/accesses.h"

#include <stdlib.h>

enum {
    FIRST_WIDTH = 8,
    LAST_WIDTH = 128 * 1024,
    PROOF_WIDTH = 4096,
    PROOF_BUDGET = 5 * 1000 * 1000
};

typedef struct attempt {
    ct_order_result finding;
    bool hasty; /* failed writes were given an end */
    int64_t cost;
} attempt;

static attempt try_to_explain(const ct_accesses *accesses, const ct_event *events, size_t width,
                              size_t patience, int64_t *budget)
{
    ct_accesses bounded = {0};
    attempt made = {.hasty = ct_bound_open_writes(&bounded, accesses, events, patience),
                    .cost = *budget};
    ct_problem problem = {.accesses = made.hasty ? bounded : *accesses};
    made.finding = ct_find_order(&problem, width, budget);
    made.cost -= *budget;
    if (made.hasty && made.finding.outcome == CT_STUCK) {
        size_t event = bounded.at[made.finding.access].event;
        for (made.finding.access = 0; accesses->at[made.finding.access].event != event;)
            made.finding.access++;
    }
    free(bounded.at);
    return made;
}

/* The key may well be lawful, so a proof gets about as much work as the search just had. */
static bool try_to_refute(const ct_accesses *accesses, const attempt *stuck, size_t width,
                          int64_t *budget, ct_witness *witness)
{
    width = CT_MAX(width, PROOF_WIDTH);
    if (!stuck->hasty && !stuck->finding.narrowed) {
        ct_build_witness(accesses, stuck->finding.access, width, witness);
        return true;
    }
    int64_t allowance = CT_MIN(*budget, PROOF_BUDGET + stuck->cost);
    *budget -= allowance;
    bool refuted = ct_refute(accesses, stuck->finding.access, width, &allowance, witness);
    *budget += allowance;
    return refuted;
}

ct_ruling ct_judge_key(const ct_accesses *accesses, const ct_event *events, int64_t *budget,
                       ct_witness *witness)
{
    size_t patience = 1;
    size_t furthest = 0;
    for (size_t width = FIRST_WIDTH; width <= LAST_WIDTH && *budget >= 0;) {
        attempt made = try_to_explain(accesses, events, width, patience, budget);
        if (made.finding.outcome != CT_STUCK)
            return made.finding.outcome == CT_EXPLAINED ? CT_LAWFUL : CT_UNDECIDED;
        if (try_to_refute(accesses, &made, width, budget, witness))
            return CT_UNLAWFUL;

        bool progress = made.finding.access > furthest;
        furthest = CT_MAX(furthest, made.finding.access);
        if (made.hasty)
            patience *= 4;
        if (made.finding.narrowed && !(made.hasty && progress))
            width *= 4;
    }
    return CT_UNDECIDED;
}
