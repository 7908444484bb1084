#include "execute/case.h"
#include "contract/promise.h"

#include "client/shortage.h"
#include "contract/name.h"
#include "execute/clock.h"
#include "execute/plan.h"
#include "execute/spaces.h"
#include "finding/verdict.h"
#include "inject/background.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct ct_block {
    struct ct_block *next;
    max_align_t bytes[];
};

void ct_host_start(ct_host *host)
{
    host->overlap = ct_resize(NULL, CT_OVERLAP_LIMIT, sizeof *host->overlap);
    host->pool.site = &host->site;
    if (!ct_caller_init(&host->caller, &host->site.store, host->site.shared, 0))
        ct_out_of_memory();
}

void ct_host_stop(ct_host *host)
{
    ct_pool_stop(&host->pool);
    ct_caller_destroy(&host->caller);
    free(host->overlap);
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
        status = t->shared->outcome.status;
    t->exit = outer;
    return status;
}

static void clean_up(ct_case *t, void *unused)
{
    (void)unused;
    ct_release_background_thread();
    ct_pool_settle(&t->host->pool);
    ct_remove_spaces(t);
}

static void forget_failure(ct_outcome *outcome)
{
    ct_failure *failure = &outcome->failure;
    outcome->status = CT_RUNNING;
    failure->violation = CT_NO_VIOLATION;
    failure->blame = (ct_blame){0};
    failure->op = CT_NOTE;
    failure->needs_locks = false;
    failure->message[0] = failure->hint[0] = failure->counterexample.legend[0] = '\0';
    failure->counterexample.count = failure->shown.count = 0;
}

/* The first failure is the one to tell, whatever the store does while it is cleared away. */
static void clean_up_regardless(ct_case *t)
{
    ct_outcome *first = ct_alloc(1, sizeof *first);
    *first = t->shared->outcome;
    while (try_part(t, clean_up, NULL) != CT_PASS)
        t->shared->outcome = *first;
    free(first);
}

ct_status ct_attempt(ct_case *t, void (*part)(ct_case *, void *), void *argument)
{
    forget_failure(&t->shared->outcome);
    t->manner = (ct_step){0};
    ct_history_clear(t->history, ct_clock_reset(t, 0));

    ct_status status = try_part(t, part, argument);
    bool is_cleared = status == CT_PASS;
    if (is_cleared)
        status = try_part(t, clean_up, NULL);
    /* Ask now, since closing the handles and removing the folders may end the shortage. */
    const char *shortage = status == CT_FAIL ? ct_shortage_behind(t->shared) : NULL;
    if (!is_cleared)
        clean_up_regardless(t);
    if (!shortage)
        return status;
    if (ct_store_hoards_descriptors(&t->host->pool)) {
        ct_failure *failure = &t->shared->outcome.failure;
        failure->violation = CT_LEAK;
        CT_FORMAT(failure->hint, "it has leaked descriptors up to the limit on open files");
        return CT_FAIL;
    }
    ct_excuse(&t->shared->outcome, shortage);
    return CT_NO_VERDICT;
}

static void run_body(ct_case *t, void *unused)
{
    (void)unused;
    if (!t->shared->settings.traits_known)
        ct_learn_traits(t);
    const ct_promise *promise = t->def->claim ? ct_promise_of(t->def->id) : NULL;
    if (promise && promise->is_about_values)
        ct_need_method(t, CT_GET);
    if (ct_extras_of(t->def))
        ct_need_method(t, (ct_operation)__builtin_ctz(ct_extras_of(t->def)));
    if (t->def->needs & CT_WITH_FOREVER)
        ct_need_claim(t, CACHE_FOREVER);
    if (t->def->needs & CT_PLANS || !t->def->claim) {
        t->def->run(t);
        return;
    }
    EACH_PROGRAM (t, only, 1)
        t->def->run(t);
}

void ct_run_case(ct_host *host, const ct_case_def *def)
{
    ct_shared *shared = host->site.shared;
    ct_case t = {
        .def = def,
        .host = host,
        .shared = shared,
        .history = &shared->history,
        .traits = &shared->settings.traits,
        .oracle = {&shared->settings.traits, &shared->history, shared->settings.tolerance},
        .disruption.recover_by_us = def->needs & CT_PATIENT ? shared->settings.recover_by_us : 0,
    };
    memset(&shared->outcome, 0, sizeof shared->outcome);
    shared->outcome.failure.tolerated = t.oracle.tolerance.tolerated;
    shared->finished = shared->peer_died = shared->watches_heap = false;
    ct_plan_begin(&t);
    ct_status status = ct_attempt(&t, run_body, NULL);
    if (status == CT_PASS)
        forget_failure(&shared->outcome);
    /* With no descriptor to spare, the kit may have failed to inject a fault or to see a leak. */
    if (status == CT_PASS && def->claim && ct_descriptor_shortage()) {
        ct_excuse(&shared->outcome, ct_descriptor_shortage());
        status = CT_NO_VERDICT;
    }
    /* The next case starts afresh, with all that the machine allows. */
    shared->tainted |= status == CT_NO_VERDICT;
    if (status == CT_SKIP)
        shared->outcome.programs = (ct_coverage){.cut_short = shared->outcome.programs.cut_short};
    ct_pool_stop_special(&host->pool);
    ct_caller_trim(&host->caller);
    ct_folders_clear(&t.folders);
    shared->outcome.status = status;
    shared->finished = true;

    while (t.scratch) {
        struct ct_block *next = t.scratch->next;
        free(t.scratch);
        t.scratch = next;
    }
}

void ct_conclude(ct_case *t, ct_status status)
{
    t->shared->outcome.status = status;
    longjmp(*t->exit, 1);
}

void ct_conclude_saying(ct_case *t, ct_status status, const char *format, ...)
{
    ct_failure *failure = &t->shared->outcome.failure;
    va_list args;
    va_start(args, format);
    vsnprintf(failure->message, sizeof failure->message, format, args);
    va_end(args);
    ct_conclude(t, status);
}

void ct_uphold(ct_case *t, ct_verdict verdict)
{
    if (!verdict.violation)
        return;
    const ct_caller *caller = &t->host->caller;
    bool at_hand = verdict.call->step.client == 0 && verdict.call->result == CACHE_OK;
    ct_explain_verdict(&t->shared->outcome.failure, &t->oracle, verdict,
                       (ct_delivery){at_hand ? caller->taken : NULL, caller->taken_size},
                       t->def->hint);
    ct_conclude(t, CT_FAIL);
}

void ct_settle(ct_case *t)
{
    ct_failure *failure = &t->shared->outcome.failure;
    ct_refutation proof;
    ct_ruling ruling = ct_oracle_settle(&t->oracle, &proof);
    t->shared->outcome.checker_gave_up = ruling == CT_UNDECIDED;
    if (ruling == CT_UNDECIDED)
        ct_conclude_saying(t, CT_NO_VERDICT, "the history checker ran out of its budget");
    if (ruling == CT_LAWFUL)
        return;
    ct_explain_refutation(failure, t->history, &proof);
    ct_refutation_free(&proof);
    if (t->def->needs & CT_ANY_METHOD)
        ct_hint_by_method(failure, t->history);
    ct_conclude(t, CT_FAIL);
}

void ct_scene(ct_case *t)
{
    t->history->scene = t->history->count;
}

void ct_need_method(ct_case *t, ct_operation method)
{
    if (!ct_driver_has(t->host->site.store.driver, method))
        ct_skip(t, "the store has no %s", ct_operation_name(method));
}

void ct_need_claim(ct_case *t, uint32_t flag)
{
    if (!ct_claims(t, flag))
        ct_skip(t, "the store does not claim %s",
                flag == CACHE_SHARED    ? "CACHE_SHARED"
                : flag == CACHE_DURABLE ? "CACHE_DURABLE"
                : flag == CT_TEXT_KEYS  ? "text_keys"
                : flag == CACHE_SYNCED  ? "CACHE_SYNCED"
                : flag == CACHE_EVICTS  ? "CACHE_EVICTS"
                : flag == CACHE_FOREVER ? "CACHE_FOREVER"
                                        : "CACHE_OWN_CLOCK");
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
    t->shared->outcome.techniques[technique].used = true;
}

void ct_technique_barred(ct_case *t, ct_technique technique, const char *obstacle)
{
    CT_FORMAT(t->shared->outcome.techniques[technique].obstacle, "%s", obstacle);
}

void ct_technique_forbidden(ct_case *t, ct_technique technique, const char *obstacle)
{
    ct_technique_barred(t, technique, obstacle);
    t->shared->outcome.techniques[technique].is_forbidden = true;
}
