#include "findings/finding.h"

#include "execute/clock.h"
#include "program/replay.h"
#include "search/reproduce.h"
#include "shrink/shrink.h"
#include "terminal/progress.h"

#include <stdlib.h>

enum {
    TRIES_ON_A_REAL_CLOCK = 3,
    TRIES_ON_A_MOVED_CLOCK = 12
};

/* Half a year on, every date has another place in the year. */
#define ANOTHER_DAY (183 * CT_DAY)

static void take_failure(finding *found, const job_result *result)
{
    found->failure = result->outcome.failure;
    found->died = result->died;
    found->hung = result->hung;
    g_free(found->last_words);
    found->last_words = g_strdup(result->last_words);
}

static void take_program(finding *found, const ct_program *program, const cache_traits *traits)
{
    g_free(found->program);
    found->program = g_memdup2(program, ct_program_size(program));
    found->cause = ct_cause_of(program, traits, &found->failure);
}

static bool is_runnable(const ct_program *program)
{
    size_t step;
    return program->count > 0 && program->count < CT_STEP_LIMIT && !ct_program_flaw(program, &step);
}

/* The store may have written anything over it. */
static ct_history *copy_history(const ct_history *history)
{
    uint32_t count = MIN(history->count, CT_HISTORY_LIMIT);
    ct_history *copy = g_memdup2(history, offsetof(ct_history, calls) + count * sizeof(ct_call));
    copy->count = count;
    copy->begin = MIN(copy->begin, count);
    copy->scene = MIN(copy->scene, count);
    for (ct_call *call = copy->calls; call < copy->calls + count; call++) {
        call->step.op %= CT_OPERATION_COUNT;
        call->step.client %= CT_CLIENTS;
        call->step.handle %= CT_HANDLES;
    }
    return copy;
}

finding *finding_new(const job_result *result, const cache_traits *traits)
{
    finding *found = g_new0(finding, 1);
    take_failure(found, result);
    const ct_history *history = found->history = copy_history(&result->shared->history);
    ct_selection *shown = &found->failure.shown;
    for (size_t i = 0; i < MIN(shown->count, CT_LINE_LIMIT); i++)
        shown->count = shown->calls[i] < history->count ? MIN(shown->count, CT_LINE_LIMIT) : i;

    g_autofree ct_program *program = ct_program_new();
    ct_history_program(history, history->begin, history->count, program);
    found->was_disrupted = ct_program_disrupts(program);
    if (found->was_disrupted && !is_runnable(program))
        ct_history_outline(history, shown->calls, shown->count, program);
    take_program(found, program, traits);
    ct_violation violation = found->failure.violation;
    if (violation == CT_LEAK || violation == CT_MISSING_METHOD || !is_runnable(program))
        g_clear_pointer(&found->program, g_free);
    return found;
}

void finding_free(finding *found)
{
    g_free(found->last_words);
    g_free(found->history);
    g_free(found->program);
    g_free(found->path);
    g_free(found);
}

void findings_add(GPtrArray *findings, finding *found)
{
    for (guint i = findings->len; i-- > 0;) {
        if (ct_supersedes(&found->failure, &((finding *)findings->pdata[i])->failure))
            finding_free(g_ptr_array_steal_index(findings, i));
    }
    g_ptr_array_add(findings, found);
}

/* Trials of one finding's programs. */
typedef struct trial {
    session *s;
    ct_reproduction *task;
    finding *found;
    int64_t deadline_us; /* or 0 */
    bool in_new_processes;
    bool locates;
} trial;

static const job_result *run(const trial *t, const ct_program *program, bool thorough)
{
    ct_program *sent = &t->task->program;
    t->task->thorough = thorough;
    t->task->is_last = t->in_new_processes;
    t->task->locates = t->locates;
    sent->origin = program->origin;
    sent->count = MIN(program->count + 1, CT_STEP_LIMIT);
    sent->steps[0] = (ct_step){CT_DROP};
    memcpy(sent->steps + 1, program->steps, (sent->count - 1) * sizeof(ct_step));
    if (t->found)
        session_tolerate(t->s, t->found->failure.tolerated);
    if (t->in_new_processes)
        session_cancel(t->s);
    const ct_case_def *job =
        ct_program_is_concurrent(program) ? &ct_reproduce_concurrent_job : &ct_reproduce_job;
    return session_run_until(t->s, job, t->task,
                             offsetof(ct_reproduction, program) + ct_program_size(sent),
                             t->deadline_us);
}

/*
 * A store's own clock runs on during a call, so one that was slow may prove nothing about an expiry
 * that is close. Where that clock can be moved, another try costs no wait.
 */
static const job_result *run_as_saved(const trial *t, const ct_program *program)
{
    bool may_be_late = session_drives_clock(t->s) && !ct_program_is_concurrent(program);
    int tries = may_be_late ? TRIES_ON_A_MOVED_CLOCK : 1;
    const job_result *result;
    do
        result = run(t, program, true);
    while (--tries > 0 && result && result->outcome.status == CT_PASS);
    return result;
}

const job_result *replay_program(session *s, const ct_program *program, ct_deviations tolerated)
{
    g_autofree ct_reproduction *task = g_malloc(sizeof *task);
    session_tolerate(s, tolerated);
    return run_as_saved(&(trial){s, task, .in_new_processes = true}, program);
}

/* If so, the program is left as it failed: as far as it got, with the points that did it. */
static bool failed_alike(const trial *t, ct_program *program, const job_result *result)
{
    if (!result || result->outcome.status != CT_FAIL ||
        result->outcome.failure.violation != t->found->failure.violation ||
        result->outcome.failure.blame.deviation != t->found->failure.blame.deviation)
        return false;
    take_failure(t->found, result);
    const ct_step *tried = ((const ct_reproduction *)result->shared->payload)->program.steps + 1;
    uint32_t count = program->count;
    for (uint32_t i = 0; i < count; i++) {
        ct_point *point = &program->steps[i].injection.point;
        if (program->steps[i].injection.action && tried[i].injection.point.kind < CT_AFTER_A_WHILE)
            *point = tried[i].injection.point;
        point->name[sizeof point->name - 1] = '\0';
    }
    program->count = CT_CLAMP(result->shared->steps_begun, 2, count + 1) - 1;
    return true;
}

static bool fails_alike(const trial *t, ct_program *program, bool thorough)
{
    return failed_alike(t, program, run(t, program, thorough));
}

static bool candidate_fails(void *user, ct_program *candidate)
{
    progress_show("shrinking: %u steps", candidate->count);
    return fails_alike(user, candidate, false);
}

static bool reproduces(const trial *t, ct_program *program)
{
    bool own_clock = session_facts(t->s)->traits.flags & CACHE_OWN_CLOCK;
    for (int try = 0; is_runnable(program) && try < (own_clock ? TRIES_ON_A_REAL_CLOCK : 1);
         try++) {
        if (fails_alike(t, program, false))
            return true;
    }
    return false;
}

/* Where the overlap ends that holds the last of the calls that show the failure. */
static uint32_t end_of_proof(const ct_history *history, const ct_failure *failure)
{
    uint32_t end = failure->op == CT_NOTE ? history->count : history->begin;
    for (size_t i = 0; i < failure->shown.count; i++)
        end = MAX(end, failure->shown.calls[i] + 1);
    while (end < history->count && history->calls[end].step.joins)
        end++;
    return end;
}

/* From the least to the most of the history. What ran freely is first given a schedule. */
static bool find_program(const trial *t, ct_program *program)
{
    if (t->found->program && ct_program_disrupts(t->found->program)) {
        ct_program_copy(program, t->found->program);
        if (reproduces(t, program))
            return true;
        ct_postpone_disruptions(program);
        return reproduces(t, program);
    }
    const ct_history *history = t->found->history;
    const ct_selection shown = t->found->failure.shown;
    uint32_t end = end_of_proof(history, &t->found->failure);
    for (size_t nth = 0; !t->found->program && t->found->failure.op != CT_NOTE &&
                         ct_history_excerpt(history, shown.calls, shown.count, nth, program);
         nth++) {
        if (reproduces(t, program))
            return true;
    }
    ct_history_program(history, history->begin, end, program);
    if (reproduces(t, program) || (is_runnable(program) && ct_program_is_concurrent(program) &&
                                   fails_alike(t, program, true)))
        return true;
    ct_history_program(history, 0, history->count, program);
    return reproduces(t, program);
}

/* A file counts its times from the day on which it is replayed, unless the date matters. */
static void pin_the_date(const trial *t, ct_program *program)
{
    bool goes_far = false;
    EACH_STEP (program, step)
        goes_far |= llabs(step->at) > CT_DAY ||
                    (ct_has_expiry(step) && llabs(step->expires) > CT_DAY) ||
                    step->op == CT_SET_ZONE;
    if (!goes_far || session_facts(t->s)->traits.flags & CACHE_OWN_CLOCK)
        return;
    program->origin = ct_usual_origin() + ANOTHER_DAY;
    program->origin = fails_alike(t, program, false) ? 0 : ct_usual_origin();
}

static bool shrink_from_the_history(trial *t, ct_program *program)
{
    if (!find_program(t, program))
        return false;
    int64_t now = ct_elapsed_us();
    bool own_clock = session_facts(t->s)->traits.flags & CACHE_OWN_CLOCK;
    t->found->is_shrunk =
        ct_shrink(program, &(ct_shrinking){candidate_fails, t, now + (t->deadline_us - now) * 4 / 5,
                                           own_clock && (!session_drives_clock(t->s) ||
                                                         ct_program_is_concurrent(program))});
    pin_the_date(t, program);
    return true;
}

bool finding_shrink(finding *found, session *s, int64_t deadline_us)
{
    if (found->failure.violation == CT_LEAK || found->failure.violation == CT_MISSING_METHOD)
        return false;
    g_autofree ct_program *program = ct_program_new();
    finding *best = &(finding){.history = found->history, .program = found->program};
    /* A hang may leave no time for the replays that would locate it. */
    trial t = {s, g_new(ct_reproduction, 1), best, deadline_us, .locates = found->hung};
    bool shrunk = false;
    session_hurry(s, true);
    /* One process for every try is far quicker, but an earlier try may have left its mark there. */
    for (int pass = 0; pass < 2 && !shrunk; pass++) {
        best->failure = found->failure;
        t.in_new_processes = pass == 1;
        shrunk = shrink_from_the_history(&t, program);
        t.in_new_processes = true;
        if (shrunk && pass == 0 && ct_elapsed_us() < deadline_us && !reproduces(&t, program))
            shrunk = ct_elapsed_us() >= deadline_us;
    }
    session_hurry(s, false);
    progress_hide();
    g_free(t.task);
    if (!shrunk) {
        g_free(best->last_words);
        return false;
    }
    found->failure = best->failure;
    found->died = best->died;
    found->is_shrunk = best->is_shrunk;
    g_free(found->last_words);
    found->last_words = best->last_words;
    take_program(found, program, &session_facts(s)->traits);
    return true;
}

static bool fails_plainly(const trial *t, const ct_program *program)
{
    const job_result *result = run(t, program, false);
    if (!result || result->outcome.status != CT_FAIL || ct_deviated(&result->outcome))
        return false;
    t->found->failure = result->outcome.failure;
    t->found->program = NULL;
    return true;
}

/* Until one sequence has failed, only those that have all of the race's calls are worth a try. */
static bool fails_in_sequence(void *user, ct_program *candidate)
{
    const trial *t = user;
    const ct_program *race = t->found->program;
    return !ct_program_is_concurrent(candidate) && (!race || candidate->count == race->count) &&
           fails_plainly(t, candidate);
}

/* Counters become values, each add has another owner, and get is what looks at the end. */
static void do_without_the_particulars(ct_program *program)
{
    EACH_STEP (program, step) {
        bool is_last = step == &program->steps[program->count - 1];
        if (step->op == CT_ADD || step->op == CT_INCREMENT)
            step->value = ct_bytes(&"bcdefghi"[(step - program->steps) % 8], 1);
        if (step->op == CT_INCREMENT || (is_last && ct_is(step->op, CT_EXTRA)))
            ct_step_become(step, is_last ? CT_GET : CT_SET);
    }
}

/* Returns whether the program fails in a plainer form, which it is then left in. */
static bool try_plainer_forms(trial *t, const ct_cause *cause, ct_program *program)
{
    bool own_clock = session_facts(t->s)->traits.flags & CACHE_OWN_CLOCK;
    if (cause->raced) {
        ct_shrink(program, &(ct_shrinking){fails_in_sequence, t, t->deadline_us, own_clock});
        return !t->found->program;
    }
    do_without_the_particulars(program);
    return (cause->deviation == CT_REENTRANT_ADD || ct_is(cause->failing_op, CT_EXTRA) ||
            cause->made >> CT_INCREMENT & 1) &&
           is_runnable(program) && fails_plainly(t, program);
}

void finding_look_for_a_plainer_cause(finding *found, session *s, int64_t deadline_us)
{
    if (!found->program)
        return;
    ct_program *program = ct_program_new();
    ct_program_copy(program, found->program);
    finding plain = {.failure.tolerated = found->failure.tolerated, .program = found->program};
    trial t = {s, g_new(ct_reproduction, 1), &plain, deadline_us, true};
    ct_deviation deviation = found->cause.deviation;
    if (try_plainer_forms(&t, &found->cause, program)) {
        found->cause = ct_cause_of(program, &session_facts(s)->traits, &plain.failure);
        found->cause.deviation = deviation;
        found->cause.has_graver_kin = true;
    }
    g_free(t.task);
    free(program);
}

void finding_locate(finding *found, session *s)
{
    if (!found->program || !found->cause.injected)
        return;
    g_autofree ct_reproduction *task = g_malloc(sizeof *task);
    fails_alike(&(trial){s, task, found, 0, true, true}, found->program, false);
}

void finding_confirm(finding *found, session *s, unsigned times, int64_t deadline_us)
{
    g_autofree ct_program *program = ct_program_new();
    const trial t = {s, g_new(ct_reproduction, 1), found, deadline_us, true, true};
    while (found->tries < times) {
        g_autofree char *text = ct_replay_text(found->program, NULL);
        char problem[256];
        bool parsed = ct_replay_parse(text, strlen(text), program, problem, sizeof problem);
        const job_result *result = parsed ? run_as_saved(&t, program) : NULL;
        /* As for replay, any failure counts: the same race may crash at a point close by. */
        bool repeats = result && result->outcome.status == CT_FAIL;
        if (!repeats && (ct_elapsed_us() >= deadline_us || session_interrupted(s)))
            break;
        found->tries++;
        found->repeats += repeats;
        if (failed_alike(&t, program, result) && program->count == found->program->count)
            memcpy(found->program, program, ct_program_size(program));
    }
    g_free(t.task);
}
