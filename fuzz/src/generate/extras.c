/* Renewals, clears and counters, which take the place of the plainer calls that patterns make. */
#include "generate/draft.h"

bool ct_fuzz_has_extras(const fuzz_terms *terms)
{
    return terms->has[CT_EXTEND] || terms->has[CT_TOUCH] || terms->has[CT_CLEAR];
}

ct_operation ct_draw_extra(fuzz_draft *d, ct_operation method)
{
    unsigned byte = ct_fuzz_has_extras(d->terms) ? draw_byte(d) : 0;
    ct_operation extra = byte < 200   ? method
                         : byte < 228 ? CT_EXTEND
                         : byte < 248 ? CT_TOUCH
                                      : CT_CLEAR;
    return d->terms->has[extra] ? extra : method;
}

/* A call that fails is made again, so where any may fail there are no large amounts. */
static int64_t draw_amount(fuzz_draft *d)
{
    static const int64_t small[] = {1, 1, 1, -1, 2, 0, -3, 9};
    unsigned byte = draw_byte(d);
    if (byte < 192 || d->style.theme == FUZZ_OVERLAPS)
        return small[byte % CT_COUNT(small)];
    return draw_near_a_power(d, 52) * (byte % 2 ? -1 : 1);
}

/* No total leaves its range, whichever of the increments come together. */
static bool can_afford(fuzz_draft *d, const ct_step *step)
{
    int64_t *counted = &d->counted[step->by < 0];
    int64_t amount = step->by < 0 ? -step->by : step->by;
    if (amount > (CT_TOTAL_LIMIT - *counted) / (1 + (int64_t)step->again))
        return false;
    *counted += amount * (1 + (int64_t)step->again);
    return true;
}

bool ct_fuzz_suit_its_key(fuzz_draft *d, ct_step *step)
{
    bool is_a_counter = d->style.counts && step->key.bytes[CACHE_KEY_SIZE / 2] % 2;
    if (!is_a_counter || !ct_is_on_a_value(step->op))
        return true;
    if (step->op == CT_DELETE_IF || step->op == CT_EXTEND) {
        ct_step_become(step, step->op == CT_EXTEND ? CT_TOUCH : CT_DELETE);
        return d->terms->has[step->op];
    }
    int64_t by = step->op == CT_GET ? 0 : draw_amount(d);
    if (step->op == CT_GET || step->expires <= d->now)
        step->expires = d->now + CT_SECOND;
    ct_step_become(step, CT_INCREMENT);
    step->by = by;
    return can_afford(d, step);
}
