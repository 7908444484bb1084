/* Widens the search until it explains a key, or what stops it proves that nothing can. */
#include "base/base.h"
#include "checker/steps.h"

#include <stdlib.h>

enum {
    FIRST_WIDTH = 8,
    LAST_WIDTH = 128 * 1024,
    PROOF_WIDTH = 4096,
    PROOF_BUDGET = 5 * 1000 * 1000
};

typedef struct attempt {
    ct_finding finding;
    bool hasty; /* failed writes were given an end */
    int64_t cost;
} attempt;

static attempt try_to_explain(const ct_steps *steps, const ct_event *events, size_t width,
                              size_t patience, int64_t *budget)
{
    ct_steps hastened = {0};
    attempt made = {.hasty = ct_hasten_failures(&hastened, steps, events, patience),
                    .cost = *budget};
    ct_problem problem = {.steps = made.hasty ? hastened : *steps};
    made.finding = ct_search(&problem, width, budget);
    made.cost -= *budget;
    if (made.hasty && made.finding.outcome == CT_STUCK) {
        size_t event = hastened.at[made.finding.step].event;
        for (made.finding.step = 0; steps->at[made.finding.step].event != event;)
            made.finding.step++;
    }
    free(hastened.at);
    return made;
}

/* The key may well be lawful, so a proof gets about as much work as the search just had. */
static bool try_to_refute(const ct_steps *steps, const attempt *stuck, size_t width,
                          int64_t *budget, ct_witness *witness)
{
    width = CT_MAX(width, PROOF_WIDTH);
    if (!stuck->hasty && !stuck->finding.narrowed) {
        ct_testify(steps, stuck->finding.step, width, witness);
        return true;
    }
    int64_t allowance = CT_MIN(*budget, PROOF_BUDGET + stuck->cost);
    *budget -= allowance;
    bool refuted = ct_refute(steps, stuck->finding.step, width, &allowance, witness);
    *budget += allowance;
    return refuted;
}

ct_ruling ct_judge(const ct_steps *steps, const ct_event *events, int64_t *budget,
                   ct_witness *witness)
{
    size_t patience = 1;
    size_t furthest = 0;
    for (size_t width = FIRST_WIDTH; width <= LAST_WIDTH && *budget >= 0;) {
        attempt made = try_to_explain(steps, events, width, patience, budget);
        if (made.finding.outcome != CT_STUCK)
            return made.finding.outcome == CT_EXPLAINED ? CT_LAWFUL : CT_UNDECIDED;
        if (try_to_refute(steps, &made, width, budget, witness))
            return CT_UNLAWFUL;

        bool progress = made.finding.step > furthest;
        furthest = CT_MAX(furthest, made.finding.step);
        if (made.hasty)
            patience *= 4;
        if (made.finding.narrowed && !(made.hasty && progress))
            width *= 4;
    }
    return CT_UNDECIDED;
}
