/* Steps that overlap, or that have an injection. */
#include "execute/calls.h"
#include "execute/disruption.h"
#include "execute/power.h"
#include "execute/runner.h"
#include "execute/spaces.h"
#include "execute/stand_ins.h"
#include "inject/faults.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    RETRIES = 6 /* "within a few calls" */
};

/* What the steps will do, taken together. Handles are each a bit. */
typedef struct outlook {
    size_t calls;
    unsigned opening, leaving;
    bool leaver_writes;
    bool has_fault, has_kill, has_pause;
    int32_t held_ms, sleepless_ms;
    const ct_step *cut;
} outlook;

static outlook look_ahead(const ct_step *steps, size_t count)
{
    outlook o = {0};
    unsigned writing = 0;
    for (const ct_step *step = steps; step < steps + count; step++) {
        unsigned handle = 1U << step->handle;
        ct_effect effect = ct_effect_of(&step->injection);
        o.calls += 1 + step->again;
        o.opening |= step->op == CT_OPEN ? handle : 0;
        o.leaving |= step->op == CT_CLOSE || effect == CT_KILLS_IT ? handle : 0;
        writing |= ct_is(step->op, CT_CHANGES) ? handle : 0;
        o.has_fault |= step->hasty || (effect == CT_FAILS_IT && step->injection.point.nth);
        o.has_kill |= effect == CT_KILLS_IT;
        o.has_pause |= effect == CT_DELAYS;
        o.cut = ct_step_cuts(step) ? step : o.cut;
        o.held_ms += step->injection.hold_ms;
        o.sleepless_ms = CT_MAX(o.sleepless_ms, step->sleepless_ms);
    }
    o.leaver_writes = writing & o.leaving;
    return o;
}

static void prepare(ct_case *t, const ct_step *steps, size_t count, const outlook *o)
{
    const ct_step *end = steps + count;
    for (const ct_step *step = steps; step < end; step++) {
        ct_need_its_method(t, step);
        ct_need_client(t, step->client);
        if (ct_actions[step->injection.action].fits)
            ct_need(t, ct_sees_syscalls(t, step->client, CT_FAILING_IO),
                    "its system calls cannot be seen");
        if (!(o->opening >> step->handle & 1))
            ct_prepare_step(t, step);
    }
    for (const ct_step *step = steps; step < end; step++) {
        if (step->op == CT_OPEN)
            ct_close_handle(t, step->handle, true);
    }
    for (const ct_step *step = steps; step < end; step++) {
        unsigned others = o->opening & ~(1U << step->handle | 1U << CT_OTHER_SPACE_HANDLE);
        if (step->op == CT_OPEN)
            ct_admit_handle(t, step->handle, ct_space_of(step->handle) ? 0 : others);
        else if (o->opening >> step->handle & 1)
            ct_need_its_row(t, step);
    }
}

/* Each call has the time to wait out every hold, and after a kill little more. */
static void record(ct_case *t, const ct_step *step, const outlook *o)
{
    ct_step repeat = *step;
    for (uint32_t nth = 0; nth <= step->again; nth++) {
        repeat.key = ct_step_key(step, nth);
        ct_call *call = ct_record(t, &repeat, nth > 0);
        int32_t needed_ms = o->held_ms + o->sleepless_ms + CT_SURVIVOR_TIMEOUT_MS;
        if (call->timeout_ms && !step->hasty && !ct_is_disrupted(t) &&
            (o->has_kill || needed_ms > call->timeout_ms))
            call->timeout_ms = needed_ms;
        if (repeat.injection.action == CT_FAULT_STALL && repeat.injection.point.nth)
            call->timeout_ms = CT_STALLED_TIMEOUT_MS;
        call->may_fail |= o->has_fault;
        repeat.injection = (ct_injection){0};
        repeat.again = 0;
        repeat.joins = true;
    }
}

/* One with no point is watched all the same, to hear when it has to wait. */
static void aim(ct_case *t, ct_batch *batch, const ct_step *step)
{
    ct_point *point = &batch->injection.point;
    batch->injection = step->injection;
    batch->restless = step->restless;
    batch->sleepless_ms = step->sleepless_ms;
    batch->watch = ct_actions[step->injection.action].fits ? CT_WATCH_SYSCALLS : CT_WATCH_POINTS;
    if (point->kind == CT_BEFORE_INSTRUCTION && point->nth) {
        if (ct_can_watch(t, step->client, CT_WATCH_INSTRUCTIONS))
            batch->watch = CT_WATCH_INSTRUCTIONS;
        else
            point->nth = 0;
    }
}

static void let_run_freely(ct_overlap *overlap, unsigned how)
{
    overlap->schedule = NULL;
    for (size_t i = 0; i < overlap->count; i++) {
        ct_batch *batch = &overlap->batches[i];
        batch->watch = how & CT_SHAKEN ? CT_SHAKE : CT_UNWATCHED;
        batch->lockstep = how & CT_IN_LOCKSTEP ? (uint32_t)overlap->count : 0;
        batch->cpu = how & CT_SHAKEN || overlap->count == 1 ? 0 : 1 + (uint32_t)i;
    }
}

static void line_up(ct_case *t, ct_overlap *overlap, const ct_step *steps, size_t count,
                    const ct_step *dry_step, ct_watch watch, const outlook *o)
{
    ct_batch *batch = NULL;
    for (const ct_step *step = steps; step < steps + count; step++) {
        bool is_first = !batch || step->client != step[-1].client;
        if (is_first) {
            batch = &overlap->batches[overlap->count++];
            *batch = (ct_batch){t->history->count};
        }
        if (is_first || step->injection.action || step == dry_step) {
            batch->watched = batch->count;
            aim(t, batch, step);
        }
        if (step == dry_step) {
            batch->dry_run = true;
            batch->watch = watch;
            batch->thorough = step->op == CT_OPEN || ct_depth_of(t) == CT_DEEP;
            batch->injection.point = (ct_point){0};
        }
        record(t, step, o);
        batch->count += 1 + step->again;
    }
    if (steps->unscheduled)
        let_run_freely(overlap, steps->unscheduled);
}

static void note_technique(ct_case *t, const ct_injection *injection)
{
    static const ct_technique by_kind[] = {[CT_BEFORE_LOCK] = CT_AT_LOCKS,
                                           [CT_AFTER_UNLOCK] = CT_AT_LOCKS,
                                           [CT_BEFORE_SYSCALL] = CT_AT_SYSCALLS,
                                           [CT_INSIDE_SINK] = CT_IN_SINK,
                                           [CT_BEFORE_INSTRUCTION] = CT_BY_INSTRUCTION,
                                           [CT_IN_RUNTIME] = CT_THROUGH_THE_BRIDGE};
    if (ct_effect_of(injection) == CT_FAILS_IT)
        ct_technique_used(t, CT_FAILING_IO);
    else if (injection->point.name[0])
        ct_technique_used(t, by_kind[injection->point.kind % CT_COUNT(by_kind)]);
}

static void note_forbidden_fault(ct_case *t, unsigned client)
{
    ct_mailbox *mailbox = &t->shared->clients[client].mailbox;
    const char *obstacle = ct_fault_obstacle(atomic_exchange(&mailbox->forbidden, CT_ALL_ALLOWED));
    if (obstacle)
        ct_technique_forbidden(t, CT_FAILING_IO, obstacle);
}

static bool met_a_fault(const ct_call *call)
{
    return call->injected && ct_effect_of(&call->step.injection) == CT_FAILS_IT;
}

/* Calls may share a connection or a file, so the fault of one may be any other's too. */
static void note_failed_io(ct_case *t, ct_call *calls, size_t count)
{
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= met_a_fault(&calls[i]);
    for (ct_call *call = calls; call < calls + count; call++) {
        ct_handle *handle = &t->handles[call->step.handle];
        call->io_failed |= any || handle->impaired;
        handle->ailing = any && (handle->ailing || call->result != CACHE_OK);
    }
}

/* A store that minds the timeout gives up on one of the hasty calls at least. */
static void note_a_long_wait(ct_case *t, const ct_call *calls, const outlook *o)
{
    const ct_call *first = NULL;
    for (const ct_call *call = calls; call < calls + o->calls; call++) {
        if (call->step.hasty && call->result == CACHE_ERROR)
            return;
        first = first || !call->step.hasty ? first : call;
    }
    if (first && o->held_ms > 10 * first->timeout_ms && first->took_us >= o->held_ms * 1000)
        CT_FORMAT(t->shared->outcome.notes[CT_WAITS_PAST_TIMEOUT],
                  "with a timeout of %d ms, %s waited as long as another call held the store's "
                  "lock, which was %d ms",
                  first->timeout_ms, ct_operation_name(first->step.op), o->held_ms);
}

/* Returns the processes that are dead, or must now be killed, each a bit. */
static unsigned take_stock(ct_case *t, const ct_call *calls, size_t count, const outlook *o)
{
    unsigned ending = 0;
    for (const ct_call *call = calls; call < calls + count; call++) {
        const ct_step *step = &call->step;
        ct_handle *handle = &t->handles[step->handle];
        bool failed = met_a_fault(call);
        if (step->op == CT_OPEN) {
            handle->open = ct_call_ended(call) && call->result == CACHE_OK;
            handle->impaired = failed && !step->binding;
        }
        handle->open &= step->op != CT_CLOSE || call->progress == CT_PLANNED;
        handle->open &= !ct_step_kills(step);
        /* A close that could not give up its claim on the space has no later call to try in. */
        if (ct_step_kills(step) || (failed && step->op == CT_CLOSE))
            ending |= 1U << step->client;
        if (call->injected)
            note_technique(t, &step->injection);
        else if (ct_actions[step->injection.action].fits)
            note_forbidden_fault(t, step->client);
    }
    for (unsigned handle = 0; handle < CT_HANDLES; handle++) {
        t->handles[handle].open &= !(ending >> handle & 1);
        if (o->has_fault)
            t->handles[handle].retries = RETRIES;
    }
    return ending;
}

/* A value that is read after it is freed should look it. malloc marks only large blocks. */
static ct_overlap_end run(ct_case *t, const ct_overlap *overlap, const outlook *o)
{
    bool marks_freed_blocks = o->has_pause && !o->opening && t->oracle.spaces[0].had_large_value &&
                              overlap->batches->watch == CT_WATCH_POINTS &&
                              !getenv("MALLOC_PERTURB_");
    if (marks_freed_blocks)
        mallopt(M_PERTURB, 0xdd);
    ct_overlap_end end = ct_run_overlap(&t->host->pool, &t->pace, overlap);
    for (size_t i = 0; end.died && i < CT_CLIENTS; i++) {
        if (t->host->pool.clients[i].site)
            ct_client_resume(&t->host->pool.clients[i]);
    }
    if (marks_freed_blocks)
        mallopt(M_PERTURB, 0);
    return end;
}

ct_overlap_end ct_run_together(ct_case *t, const ct_step *steps, size_t count,
                               const ct_step *dry_step, ct_watch watch)
{
    if (ct_uses_stand_ins(t)) {
        for (size_t i = 0; i < count; i++)
            t->host->overlap[i] = ct_nearest_lock_call(t, &steps[i]);
        dry_step = dry_step ? &t->host->overlap[dry_step - steps] : NULL;
        steps = t->host->overlap;
    }
    const outlook o = look_ahead(steps, count);
    prepare(t, steps, count, &o);
    ct_make_room(t, o.calls + CT_PROCESS_COUNT);
    bool is_left[CT_SPACES];
    for (unsigned space = 0; space < CT_SPACES; space++)
        is_left[space] = o.leaving && !ct_space_is_held(t, space, o.leaving) &&
                         (t->oracle.spaces[space].writes || o.leaver_writes);

    ct_call *calls = &t->history->calls[t->history->count];
    ct_overlap overlap;
    overlap.count = 0;
    overlap.schedule = steps->schedule;
    line_up(t, &overlap, steps, count, dry_step, watch, &o);
    ct_overlap_end end = run(t, &overlap, &o);
    unsigned ending = take_stock(t, calls, o.calls, &o);
    ct_narrate(t->shared, calls, o.calls);
    note_failed_io(t, calls, o.calls);
    if (end.died)
        ct_fail_for_death(t, end.died);
    if (end.overdue)
        ct_uphold(t, (ct_verdict){CT_OVERDUE, end.overdue});
    if (end.blocked && o.held_ms)
        note_a_long_wait(t, calls, &o);
    if (steps->unscheduled && overlap.count > 1)
        ct_technique_used(t, CT_STRESS);
    ct_uphold(t, ct_oracle_judge(&t->oracle, calls, o.calls));

    if (o.cut)
        ct_cut_power(t, o.cut->loss, true);
    for (unsigned client = CT_FIRST_PROCESS; client < CT_CLIENTS && !o.cut; client++) {
        if (ending >> client & 1 && t->host->pool.clients[client].site)
            ct_client_kill(&t->host->pool.clients[client]);
        if (ending >> client & 1)
            ct_note_kill(t, client, true);
    }
    for (unsigned space = 0; space < CT_SPACES; space++) {
        if (is_left[space])
            ct_space_was_left(t, space);
    }
    return end;
}
