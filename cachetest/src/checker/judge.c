/* Widens the search until it explains a key, or what stops it proves that nothing can. */
#include "checker/accesses.h"

#include <stdlib.h>

enum {
    FIRST_WIDTH = 8,
    LAST_WIDTH = 128 * 1024,
    PROOF_WIDTH = 4096,
    PROOF_BUDGET = 5 * 1000 * 1000
};

typedef struct attempt {
    ct_order_result result;
    bool bounded; /* failed writes were given an end */
    int64_t cost;
} attempt;

static attempt try_to_explain(const ct_accesses *accesses, const ct_event *events, size_t width,
                              size_t reach, int64_t *budget)
{
    ct_accesses bounded = {0};
    attempt made = {.bounded = ct_bound_open_writes(&bounded, accesses, events, reach),
                    .cost = *budget};
    ct_problem problem = {.accesses = made.bounded ? bounded : *accesses};
    made.result = ct_find_order(&problem, width, budget);
    made.cost -= *budget;
    if (made.bounded && made.result.outcome == CT_STUCK) {
        size_t event = bounded.at[made.result.access].event;
        for (made.result.access = 0; accesses->at[made.result.access].event != event;)
            made.result.access++;
    }
    free(bounded.at);
    return made;
}

/* The key may well be lawful, so a proof gets about as much work as the search just had. */
static bool try_to_refute(const ct_accesses *accesses, const attempt *stuck, size_t width,
                          int64_t *budget, ct_witness *witness)
{
    width = CT_MAX(width, PROOF_WIDTH);
    if (!stuck->bounded && !stuck->result.narrowed) {
        ct_build_witness(accesses, stuck->result.access, width, witness);
        return true;
    }
    int64_t allowance = CT_MIN(*budget, PROOF_BUDGET + stuck->cost);
    *budget -= allowance;
    bool refuted = ct_refute(accesses, stuck->result.access, width, &allowance, witness);
    *budget += allowance;
    return refuted;
}

ct_ruling ct_judge_key(const ct_accesses *accesses, const ct_event *events, int64_t *budget,
                       ct_witness *witness)
{
    size_t reach = 1;
    size_t furthest = 0;
    for (size_t width = FIRST_WIDTH; width <= LAST_WIDTH && *budget >= 0;) {
        attempt made = try_to_explain(accesses, events, width, reach, budget);
        if (made.result.outcome != CT_STUCK)
            return made.result.outcome == CT_EXPLAINED ? CT_LAWFUL : CT_UNDECIDED;
        if (try_to_refute(accesses, &made, width, budget, witness))
            return CT_UNLAWFUL;

        bool progress = made.result.access > furthest;
        furthest = CT_MAX(furthest, made.result.access);
        if (made.bounded)
            reach *= 4;
        if (made.result.narrowed && !(made.bounded && progress))
            width *= 4;
    }
    return CT_UNDECIDED;
}
