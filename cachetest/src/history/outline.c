/* A few calls around a disruption, as a program. Those that overlapped go in the order they began.
 */
#include "history/history.h"

static void add_step(ct_program *program, const ct_call *call, ct_operation op, cache_time origin)
{
    const ct_step *made = &call->step;
    ct_step step = {(uint8_t)op,      made->client,
                    made->handle,     .at = made->at ? made->at - origin : 0,
                    .key = made->key, .value = made->value,
                    .by = made->by,   .disruption = made->disruption};
    step.expires = made->expires - (ct_has_expiry(made) ? origin : 0);
    ct_step_become(&step, op);
    ct_program_add(program, step);
}

void ct_history_outline(const ct_history *history, const uint32_t *chosen, size_t count,
                        ct_program *program)
{
    program->origin = program->count = 0;
    /* The handles were open before it began, and a new one would not show the fault. */
    for (unsigned i = 0, opened = 0; i < count; i++) {
        const ct_call *call = &history->calls[chosen[i]];
        if (!ct_is(call->step.op, CT_METHOD) || opened >> call->step.handle & 1)
            continue;
        opened |= 1U << call->step.handle;
        add_step(program, call, CT_OPEN, call->step.at);
    }
    for (size_t i = 0; i < count; i++) {
        const ct_call *call = &history->calls[chosen[i]];
        if (ct_is(call->step.op, CT_METHOD | CT_DISRUPTS))
            add_step(program, call, call->step.op, history->origin);
    }
}

void ct_postpone_disruptions(ct_program *outline)
{
    for (ct_step *step = outline->steps; step + 1 < outline->steps + outline->count; step++) {
        if (step->op != CT_BEGIN_DISRUPTION || step[1].op == CT_END_DISRUPTION)
            continue;
        const ct_step begin = *step;
        step[0] = step[1];
        step[1] = begin;
    }
}
