/* Makes a power cut a plain kill, or moves it between calls, or has it lose one thing only. */
#include "shrink/passes.h"

enum {
    FEW = 4 /* names or files */
};

static void only_kill(ct_step *step)
{
    if (step->op == CT_CUT_POWER)
        *step = (ct_step){CT_KILL_PROCESS, CT_FIRST_PROCESS, CT_FIRST_PROCESS, .at = step->at};
    if (step->injection.action == CT_CUT)
        step->injection.action = CT_KILL;
    step->loss = (ct_loss){0};
}

static bool offer_loss(ct_shrinker *s, size_t step, ct_loss_kind kind, uint16_t nth)
{
    s->candidate->steps[step].loss = (ct_loss){(uint16_t)kind, nth};
    return ct_shrink_offer(s);
}

/* The finding then names the one write or name that had to be synced. */
static void lose_one_thing(ct_shrinker *s, size_t step)
{
    ct_loss_kind kind = s->best->steps[step].loss.kind;
    if (kind >= CT_LOSE_NAME && kind != CT_LOSE_MIX)
        return;
    for (uint16_t nth = 0; nth < (uint16_t)FEW; nth++) {
        if (offer_loss(s, step, CT_LOSE_FILE, nth) || offer_loss(s, step, CT_LOSE_NAME, nth))
            return;
    }
}

void ct_shrink_cuts(ct_shrinker *s)
{
    for (size_t i = 0; i < s->best->count; i++) {
        if (!ct_step_cuts(&s->best->steps[i]))
            continue;
        only_kill(&s->candidate->steps[i]);
        ct_shrink_offer(s);
    }
}

void ct_shrink_losses(ct_shrinker *s)
{
    for (size_t i = 0; i < s->best->count; i++) {
        if (ct_step_cuts(&s->best->steps[i]))
            lose_one_thing(s, i);
    }
}
