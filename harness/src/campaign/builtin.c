/* The built-in engine: each worker runs its share of the seed's programs. */
#include "campaign/engines.h"
#include "terminal/cli.h"
#include "terminal/progress.h"

#include <inttypes.h>

typedef struct searcher {
    const ct_shared *shared; /* its worker's, while it runs */
} searcher;

static const fuzz_task *task_of(const searcher *each)
{
    return (const fuzz_task *)each->shared->payload;
}

static void start(campaign *c, searcher *each, uint64_t first_program)
{
    const fuzz_task task = {first_program, campaign_workers(c), .deadline_us = c->deadline_us};
    each->shared = session_start(c->s, &ct_fuzz_search_job, &task, sizeof task, each);
}

static void add_counts(campaign *c, const searcher *searchers, size_t count)
{
    for (const searcher *each = searchers; each < searchers + count; each++) {
        c->programs += each->shared ? task_of(each)->programs : 0;
        c->calls += each->shared ? each->shared->history.made : 0;
    }
}

static void show_progress(campaign so_far, const searcher *searchers)
{
    add_counts(&so_far, searchers, SESSION_WORKER_LIMIT);
    progress_show("%" PRIu64 " programs, %" PRIu64 " calls, %" PRId64 " s left", so_far.programs,
                  so_far.calls, campaign_seconds_left(&so_far));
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
            c->programs++;
            campaign_settle(c, result);
            return EXIT_BROKEN;
        }
        if (result->outcome.status != CT_PASS)
            return campaign_give_up(&result->outcome);

        searcher *ended = result->tag;
        add_counts(c, ended, 1);
        if (ct_elapsed_us() < c->deadline_us)
            start(c, ended, task_of(ended)->number);
        else
            ended->shared = NULL;
    }
    progress_hide();
    return EXIT_KEPT;
}
