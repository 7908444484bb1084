#include "oracle/blame.h"

typedef struct inquiry {
    ct_retrial *retry;
    void *history;
    ct_deviations tolerated;
} inquiry;

static ct_ruling ruling_with(const inquiry *q, ct_deviations more)
{
    return q->retry(q->history, q->tolerated | more);
}

/* The smallest set of the suspects that explains the history, if it takes more than one; or 0. */
static ct_deviations fewest_of(const inquiry *q, ct_deviations suspects)
{
    int most = __builtin_popcount(suspects);
    if (most < 2 || ruling_with(q, suspects) != CT_LAWFUL)
        return 0;
    for (int size = 2; size < most; size++) {
        for (ct_deviations set = 0; set < suspects; set++) {
            if (!(set & ~suspects) && __builtin_popcount(set) == size &&
                ruling_with(q, set) == CT_LAWFUL)
                return set;
        }
    }
    return suspects;
}

static ct_deviation first_of(ct_deviations set)
{
    return set ? (ct_deviation)__builtin_ctz(set) : CT_NO_DEVIATION;
}

ct_blame ct_blame_for(ct_retrial *retry, void *history, ct_tolerance tolerance)
{
    const inquiry q = {retry, history, tolerance.tolerated};
    ct_deviations suspects = CT_ALL_DEVIATIONS & ~tolerance.tolerated;
    if (ruling_with(&q, suspects) == CT_UNLAWFUL)
        return (ct_blame){0};

    ct_deviations enough = 0;
    EACH_DEVIATION (each, suspects)
        enough |= ruling_with(&q, CT_JUST(each)) == CT_LAWFUL ? CT_JUST(each) : 0;
    ct_deviations blamed = enough & tolerance.allowed;
    if (!blamed)
        blamed = fewest_of(&q, suspects & tolerance.allowed);
    if (!blamed)
        blamed = enough ? enough : fewest_of(&q, suspects) & ~tolerance.allowed;
    if (!blamed && suspects & tolerance.allowed)
        return (ct_blame){.is_undecided = ruling_with(&q, tolerance.allowed) == CT_UNDECIDED};
    return (ct_blame){first_of(blamed), enough & ~CT_JUST(first_of(blamed))};
}
