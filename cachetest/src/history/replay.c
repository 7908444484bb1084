/* From a history back to a program. */
#include "history/history.h"

static bool starts_afresh(const ct_call *call)
{
    return call->step.op == CT_DROP && call->step.handle == 0 && !call->implied;
}

static ct_step *add(ct_program *program, const ct_call *call, cache_time origin)
{
    ct_step *step = ct_program_add(program, call->step);
    step->at = step->at ? step->at - origin : 0;
    step->expires -= ct_has_expiry(step) ? origin : 0;
    step->joins &= program->count > 1;
    ct_step_become(step, step->op);
    return step;
}

static cache_time origin_before(const ct_history *history, uint32_t index)
{
    while (index > 0 && !starts_afresh(&history->calls[index - 1]))
        index--;
    return index ? history->calls[index - 1].step.at : history->first_origin;
}

void ct_history_program(const ct_history *history, uint32_t first, uint32_t end,
                        ct_program *program)
{
    cache_time origin = origin_before(history, first);
    program->origin = program->count = 0;
    for (const ct_call *call = &history->calls[first]; call < &history->calls[end]; call++) {
        origin = starts_afresh(call) ? call->step.at : origin;
        /* The step that implied an open is never made if that fails. */
        bool failed_to_open =
            call->step.op == CT_OPEN && (call->result == CACHE_ERROR || !ct_call_ended(call));
        if ((!call->implied || failed_to_open) && (program->count > 0 || !starts_afresh(call)))
            add(program, call, origin);
    }
}

static bool overlaps_any(const ct_history *history, const uint32_t *chosen, size_t count, size_t i)
{
    bool any = false;
    for (size_t other = 0; other < count; other++)
        any |= ct_calls_overlap(&history->calls[chosen[i]], &history->calls[chosen[other]]);
    return any;
}

static void add_alone(ct_program *program, const ct_call *call, cache_time origin)
{
    if (!ct_is(call->step.op, CT_METHOD))
        return;
    ct_step *step = add(program, call, origin);
    step->joins = false;
    step->unscheduled = 0;
}

bool ct_history_excerpt(const ct_history *history, const uint32_t *chosen, size_t count, size_t nth,
                        ct_program *program)
{
    size_t from = count, to = 0;
    unsigned clients[CT_CLIENTS];
    size_t client_count = 0;
    for (size_t i = 0, seen = 0; i < count; i++) {
        unsigned client = history->calls[chosen[i]].step.client % CT_CLIENTS;
        if (!overlaps_any(history, chosen, count, i))
            continue;
        from = CT_MIN(from, i);
        to = i + 1;
        if (!(seen >> client & 1))
            clients[client_count++] = client;
        seen |= 1U << client;
    }
    if (nth >= CT_MAX(client_count, 1))
        return false;

    cache_time origin = origin_before(history, history->begin);
    program->origin = program->count = 0;
    for (size_t i = 0; i < from; i++)
        add_alone(program, &history->calls[chosen[i]], origin);
    ct_step *first = &program->steps[program->count];
    for (size_t turn = 0; turn < client_count; turn++) {
        for (size_t i = from; i < to; i++) {
            const ct_call *call = &history->calls[chosen[i]];
            if (call->step.client != clients[(nth + turn) % client_count])
                continue;
            ct_step *step = add(program, call, origin);
            step->joins = step > first;
            step->injection.action = step > first ? CT_NO_ACTION : CT_PAUSE;
            step->unscheduled = 0;
            step->at = first->at;
        }
    }
    for (size_t i = CT_MAX(from, to); i < count; i++)
        add_alone(program, &history->calls[chosen[i]], origin);
    return true;
}
