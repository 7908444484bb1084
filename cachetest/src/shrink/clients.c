/* Takes out the injections, overlaps and clients that a failure can do without. */
#include "shrink/passes.h"

static void drop_injection(ct_step *step)
{
    step->injection = (ct_injection){0};
}

static void run_alone(ct_step *step)
{
    step->joins = step->restless = false;
    step->sleepless_ms = 0;
    memset(step->schedule, 0, sizeof step->schedule);
    if (step->injection.action == CT_PAUSE)
        step->injection = (ct_injection){0};
}

static void run_plainly(ct_step *step)
{
    run_alone(step);
    drop_injection(step);
}

static void drop_schedule(ct_step *step)
{
    memset(step->schedule, 0, sizeof step->schedule);
}

static void soften(ct_step *step)
{
    step->restless = false;
    step->sleepless_ms = step->injection.hold_ms = 0;
    if (step->injection.action == CT_TEAR)
        step->injection.action = CT_KILL;
}

static void leave_to_a_thread(ct_step *step)
{
    if (ct_is_process(step->client))
        step->client = step->handle = step->client - CT_FIRST_PROCESS + CT_FIRST_THREAD;
}

static void take_the_first_handle(ct_step *step)
{
    leave_to_a_thread(step);
    step->handle = 0;
}

static void leave_to_the_runner(ct_step *step)
{
    if (step->injection.action)
        return;
    step->handle = step->client && step->handle == step->client ? CT_SECOND_HANDLE : step->handle;
    step->client = 0;
}

/* The order that a paused call really took effect in may be the last. */
static void try_first_client_last(ct_shrinker *s)
{
    ct_program *candidate = s->candidate;
    for (size_t first = 0, size; first < candidate->count; first += size) {
        ct_step *steps = &candidate->steps[first];
        size = ct_overlap_size(candidate, steps);
        uint8_t client = steps->client;
        for (size_t moved = 0; moved < size && steps->client == client; moved++) {
            const ct_step step = *steps;
            memmove(steps, steps + 1, (size - 1) * sizeof step);
            steps[size - 1] = step;
        }
    }
    EACH_STEP (candidate, step)
        run_plainly(step);
    ct_shrink_offer(s);
}

/* A kill or a cut within a call may do as well once it has returned, and then a close may too. */
static void kill_between_calls(ct_shrinker *s)
{
    for (size_t i = 0; i < s->best->count && s->best->count < CT_STEP_LIMIT; i++) {
        ct_program *candidate = s->candidate;
        ct_step *step = &candidate->steps[i];
        if (ct_effect_of(&step->injection) != CT_KILLS_IT || ct_is_in_an_overlap(candidate, step))
            continue;
        memmove(step + 1, step, (candidate->count++ - i) * sizeof *step);
        step[1] = ct_step_cuts(step)
                      ? (ct_step){CT_CUT_POWER, .at = step->at, .loss = step->loss}
                      : (ct_step){CT_KILL_PROCESS, step->client, step->handle, .at = step->at};
        step->injection = (ct_injection){0};
        ct_shrink_offer(s);
    }
}

void ct_shrink_to_a_sequence(ct_shrinker *s)
{
    if (ct_program_is_concurrent(s->best) && !ct_shrink_every_step(s, run_plainly))
        try_first_client_last(s);
}

void ct_shrink_clients(ct_shrinker *s)
{
    static ct_edit *const for_all[] = {run_alone, take_the_first_handle, leave_to_a_thread};
    static ct_edit *const for_each[] = {drop_injection, drop_schedule, soften,
                                        take_the_first_handle, leave_to_the_runner};
    ct_shrink_to_a_sequence(s);
    kill_between_calls(s);
    for (size_t i = 0; i < CT_COUNT(for_all); i++)
        ct_shrink_every_step(s, for_all[i]);
    for (size_t i = 0; i < CT_COUNT(for_each); i++)
        ct_shrink_each_step(s, for_each[i]);

    /* A long program is only edited as a whole, and its overlaps need their clients. */
    EACH_STEP (s->candidate, step) {
        if (!ct_is_in_an_overlap(s->candidate, step))
            leave_to_the_runner(step);
    }
    ct_shrink_offer(s);
}
