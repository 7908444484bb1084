#include "run/case.h"

#include "crew/crew.h"
#include "explain/describe.h"
#include "points/strangers.h"
#include "run/clock.h"
#include "run/journal.h"
#include "run/spaces.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    STALL_US = 100000,
    LONGEST_STALL_US = 1000000
};

struct ct_block {
    struct ct_block *next;
    max_align_t bytes[];
};

void ct_host_start(ct_host *host)
{
    if (!ct_caller_init(&host->caller, &host->store, host->stage, 0))
        ct_out_of_memory();
}

void ct_host_stop(ct_host *host)
{
    ct_crew_dismiss(host);
    ct_caller_destroy(&host->caller);
}

static ct_status try_part(ct_case *t, void (*part)(ct_case *, void *), void *argument)
{
    jmp_buf here;
    jmp_buf *outer = t->exit;
    t->exit = &here;
    volatile ct_status status = CT_PASS;
    if (setjmp(here) == 0)
        part(t, argument);
    else
        status = t->stage->outcome.status;
    t->exit = outer;
    return status;
}

static void clean_up(ct_case *t, void *unused)
{
    (void)unused;
    ct_release_stranger();
    ct_crew_settle(t);
    ct_remove_spaces(t);
}

static void forget_outcome(ct_outcome *outcome)
{
    outcome->status = CT_RUNNING;
    outcome->message[0] = outcome->often[0] = outcome->exhibit.legend[0] = '\0';
    outcome->exhibit.count = 0;
    outcome->needs_locks = false;
}

ct_status ct_attempt(ct_case *t, void (*part)(ct_case *, void *), void *argument)
{
    forget_outcome(&t->stage->outcome);
    t->handle = t->seat = 0;
    t->excuses = 0;
    t->timeout_ms = CT_CALL_TIMEOUT_MS;
    ct_journal_clear(t);
    ct_clock_reset(t);

    ct_status status = try_part(t, part, argument);
    if (status == CT_PASS)
        return try_part(t, clean_up, NULL);

    /* The first failure is the one to tell, whatever the store does while it is cleared away. */
    ct_outcome *first = ct_alloc(1, sizeof *first);
    *first = t->stage->outcome;
    while (try_part(t, clean_up, NULL) != CT_PASS)
        t->stage->outcome = *first;
    free(first);
    return status;
}

static void run_body(ct_case *t, void *unused)
{
    (void)unused;
    if (!t->stage->settings.traits_known) {
        ct_learn_traits(t);
        ct_clock_reset(t);
    }
    t->def->run(t);
}

void ct_run_case(ct_host *host, const ct_case_def *def)
{
    ct_stage *stage = host->stage;
    ct_case t = {
        .def = def,
        .host = host,
        .stage = stage,
        .traits = &stage->settings.traits,
        .random = {stage->settings.seed ^ ct_hash(def->id, strlen(def->id))},
        .began_us = ct_elapsed_us(),
    };
    memset(&stage->outcome, 0, sizeof stage->outcome);
    stage->finished = stage->peer_died = stage->gauges_heap = false;
    ct_status status = ct_attempt(&t, run_body, NULL);
    if (status == CT_PASS)
        forget_outcome(&stage->outcome);
    ct_crew_end_case(host);
    ct_folders_clear(&t.folders);
    stage->outcome.status = status;
    stage->finished = true;

    while (t.scratch) {
        struct ct_block *next = t.scratch->next;
        free(t.scratch);
        t.scratch = next;
    }
}

void ct_conclude(ct_case *t, ct_status status)
{
    t->stage->outcome.status = status;
    longjmp(*t->exit, 1);
}

void ct_conclude_saying(ct_case *t, ct_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(t->stage->outcome.message, sizeof t->stage->outcome.message, format, args);
    va_end(args);
    ct_conclude(t, status);
}

void ct_fail_at(ct_case *t, const ct_call *call, const char *format, ...)
{
    char remark[sizeof t->stage->outcome.exhibit.lines[0].remark];
    va_list args;
    va_start(args, format);
    vsnprintf(remark, sizeof remark, format, args);
    va_end(args);
    ct_explain_call(t->stage, call, remark);
    ct_conclude(t, CT_FAIL);
}

void ct_need(ct_case *t, bool condition, const char *otherwise)
{
    if (!condition)
        ct_skip(t, "%s", otherwise);
}

void ct_need_method(ct_case *t, ct_method method)
{
    if (!ct_has(t, method))
        ct_skip(t, "the store has no %s", ct_method_name(method));
}

void ct_need_claim(ct_case *t, uint32_t flag)
{
    if (!ct_claims(t, flag))
        ct_skip(t, "the store does not claim %s",
                flag == CACHE_SHARED    ? "CACHE_SHARED"
                : flag == CACHE_DURABLE ? "CACHE_DURABLE"
                : flag == CACHE_EVICTS  ? "CACHE_EVICTS"
                                        : "CACHE_OWN_CLOCK");
}

int64_t ct_scaled_us(const ct_case *t, int64_t standard_ms)
{
    if (ct_depth_of(t) == CT_QUICK)
        return CT_MIN(standard_ms * 1000 / 40, 6000);
    return standard_ms * 1000 * (ct_depth_of(t) == CT_DEEP ? 20 : 1);
}

/* The longest step counts for less, so that one stall cannot use up a search. */
static int64_t time_spent(ct_case *t)
{
    int64_t spent = ct_elapsed_us() - t->began_us;
    t->longest_step_us = CT_MAX(t->longest_step_us, spent - t->spent_us);
    t->spent_us = spent;
    return spent - CT_MIN(CT_MAX(t->longest_step_us - STALL_US, 0), LONGEST_STALL_US);
}

bool ct_within(ct_case *t, int64_t standard_ms)
{
    int64_t allowed = ct_scaled_us(t, standard_ms);
    int64_t spent = time_spent(t);
    t->stage->outcome.found_late = spent > allowed / 3;
    return spent < allowed;
}

bool ct_bearable(ct_case *t)
{
    static const int64_t limits_ms[] = {
        [CT_QUICK] = 300, [CT_STANDARD] = 2500, [CT_DEEP] = CT_MINUTE};
    return time_spent(t) < limits_ms[ct_depth_of(t)] * 1000;
}

void *ct_scratch(ct_case *t, size_t count, size_t size)
{
    struct ct_block *block = ct_alloc(1, sizeof *block + count * size);
    block->next = t->scratch;
    t->scratch = block;
    return block->bytes;
}

void ct_technique_used(ct_case *t, ct_technique technique)
{
    t->stage->outcome.techniques[technique].used = true;
}

void ct_technique_barred(ct_case *t, ct_technique technique, const char *obstacle)
{
    CT_FORMAT(t->stage->outcome.techniques[technique].obstacle, "%s", obstacle);
}
