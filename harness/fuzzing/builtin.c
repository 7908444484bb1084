/* The built-in engine: each worker runs its share of the seed's programs. */
#include "fuzzing/engines.h"
#include "terminal/cli.h"
#include "terminal/progress.h"

#include <inttypes.h>
#include <string.h>

typedef struct searcher {
    const fuzz_task *task; /* on its worker's stage, while it runs */
} searcher;

static void start(campaign *c, searcher *each, uint64_t first_program)
{
    g_autofree fuzz_task *task = g_new0(fuzz_task, 1);
    task->number = first_program;
    task->stride = campaign_workers(c);
    task->trial.deadline_us = c->deadline_us;
    const ct_stage *stage =
        session_start(c->s, &ct_fuzz_search_job, task, ct_fuzz_task_size(task), each);
    each->task = stage ? (const fuzz_task *)stage->payload : NULL;
}

static void add_counts(campaign *c, const searcher *searchers, size_t count)
{
    for (const searcher *each = searchers; each < searchers + count; each++) {
        c->programs += each->task ? each->task->programs : 0;
        c->calls += each->task ? each->task->trial.calls : 0;
    }
}

static void show_progress(campaign so_far, const searcher *searchers)
{
    add_counts(&so_far, searchers, SESSION_WORKER_LIMIT);
    progress_show("%" PRIu64 " programs, %" PRIu64 " calls, %" PRId64 " s left", so_far.programs,
                  so_far.calls, campaign_seconds_left(&so_far));
}

static void append(fuzz_program *program, const fuzz_step *steps, uint32_t count)
{
    memcpy(program->steps + program->count, steps, count * sizeof *steps);
    program->count += count;
}

/* A worker shrinks fast, but in a process that earlier programs may have left their mark on. */
static bool confirm_from_the_start(campaign *c, const fuzz_task *task)
{
    g_autofree fuzz_program *whole = ct_fuzz_program_new();
    ct_fuzz_generate(task->terms, c->store->seed, task->number, whole);
    if (finding_confirm(c->found, c->s, whole))
        return true;

    g_autofree fuzz_program *both = ct_fuzz_program_new();
    ct_fuzz_generate(task->terms, c->store->seed, task->number - task->stride, both);
    append(both, &(fuzz_step){CT_DROP, .calls = 1}, 1);
    append(both, whole->steps, whole->count);
    return task->programs > 0 && finding_confirm(c->found, c->s, both);
}

static void settle(campaign *c, const job_result *result)
{
    g_autofree fuzz_task *task = g_memdup2(result->stage->payload, sizeof *task);
    c->programs++;
    c->found = finding_new(result);
    session_cancel(c->s);
    bool repeats = finding_confirm(c->found, c->s, &c->found->program);
    if (repeats ? c->found->ending != ANSWERED : confirm_from_the_start(c, task))
        finding_shrink(c->found, c->s);
}

int search_builtin(campaign *c)
{
    searcher searchers[SESSION_WORKER_LIMIT] = {0};
    for (unsigned i = 0; i < campaign_workers(c); i++)
        start(c, &searchers[i], i);

    while (session_running(c->s) && !session_interrupted(c->s)) {
        show_progress(*c, searchers);
        const job_result *result = session_await(c->s);
        if (!result)
            continue;
        progress_hide();
        if (result->outcome.status == CT_FAIL) {
            add_counts(c, searchers, SESSION_WORKER_LIMIT);
            settle(c, result);
            return EXIT_BROKEN;
        }
        if (result->outcome.status != CT_PASS)
            return campaign_give_up(&result->outcome);

        searcher *ended = result->tag;
        add_counts(c, ended, 1);
        if (ct_elapsed_us() < c->deadline_us)
            start(c, ended, ended->task->number);
        else
            ended->task = NULL;
    }
    progress_hide();
    return EXIT_KEPT;
}
