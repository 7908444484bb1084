/* What an ended job left on its shared state, made safe to print. */
#include "base/proc.h"
#include "client/shortage.h"
#include "finding/describe.h"
#include "supervisor/disrupter.h"
#include "supervisor/last_words.h"
#include "supervisor/memcheck.h"
#include "supervisor/secrets.h"
#include "supervisor/slots.h"
#include "supervisor/whereabouts.h"
#include "terminal/cli.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

static void clean_text(const session *s, char *text, size_t capacity, bool has_lines)
{
    text[capacity - 1] = '\0';
    secrets_scrub(s->secrets, text);
    for (; *text; text++)
        *text = g_ascii_isprint(*text) || (has_lines && *text == '\n') ? *text : '?';
}

#define CLEAN(s, array) clean_text(s, array, sizeof(array), false)
#define CLEAN_LINES(s, array) clean_text(s, array, sizeof(array), true)

static void clean_outcome(const session *s, ct_outcome *outcome)
{
    if (outcome->status < CT_PASS || outcome->status > CT_NO_VERDICT) {
        *outcome = (ct_outcome){.status = CT_FAIL};
        CT_FORMAT(outcome->failure.message, "the store wrote over memory that is not its own");
    }
    CLEAN(s, outcome->failure.message);
    CLEAN(s, outcome->failure.hint);
    CLEAN_LINES(s, outcome->failure.stacks);
    outcome->failure.counterexample.count =
        MIN(outcome->failure.counterexample.count, CT_LINE_LIMIT);
    for (size_t i = 0; i < outcome->failure.counterexample.count; i++) {
        CLEAN(s, outcome->failure.counterexample.lines[i].answer);
        CLEAN(s, outcome->failure.counterexample.lines[i].remark);
        CLEAN_LINES(s, outcome->failure.counterexample.lines[i].place);
    }
    for (ct_habit habit = 0; habit < CT_HABIT_COUNT; habit++)
        CLEAN(s, outcome->notes[habit]);
    outcome->failure.violation %= CT_VIOLATION_COUNT;
    outcome->failure.blame.deviation %= CT_DEVIATION_COUNT;
    outcome->failure.op %= CT_OPERATION_COUNT;
}

/* A process that died could not ask for itself. */
static void excuse_death(worker *w)
{
    ct_outcome *outcome = &w->shared->outcome;
    bool was_kit =
        outcome->failure.violation == CT_CRASH && strstr(w->printed->str, CT_OUT_OF_MEMORY_TEXT);
    const char *shortage = was_kit ? "the kit ran out of memory" : ct_shortage_behind(w->shared);
    if (shortage)
        ct_excuse(outcome, shortage);
}

job_result *slot_conclude(session *s, slot *ended, bool died)
{
    worker *w = &ended->worker;
    job_result *result = &s->result;
    slot_echo(s, ended, true);
    g_free(result->last_words);
    *result = (job_result){.def = ended->def,
                           .tag = ended->tag,
                           .died = died,
                           .took_us = ct_elapsed_us() - ended->began_us};
    ended->def = NULL;
    if (ended->start_error) {
        result->outcome.status = CT_NO_VERDICT;
        CT_FORMAT(result->outcome.failure.message, "cannot start a process: %s",
                  g_strerror(ended->start_error));
        if (ended->start_error == EFBIG)
            CT_APPEND(result->outcome.failure.message,
                      "; the limit on a file's size must be %zu MiB at least",
                      sizeof *w->shared / CT_MIB + 1);
        return result;
    }
    disrupter_settle(s);
    result->shared = w->shared;
    if (died || w->shared->peer_died)
        excuse_death(w);
    if (result->def->needs & CT_SHOWS_ALL && w->shared->outcome.status == CT_FAIL && !died)
        ct_show_whole_program(&w->shared->outcome.failure, &w->shared->history);
    if (w->shared->outcome.status == CT_FAIL)
        whereabouts_tell(w->shared);
    result->outcome = w->shared->outcome;
    clean_outcome(s, &result->outcome);
    for (unsigned space = 0; space < CT_SPACES && keeps_files_of(s, result->def); space++) {
        if (is_our_space(w->shared->spaces[space]))
            ct_keep_space(s->settings.scratch, w->shared->spaces[space], space, result->def->id);
    }
    session_keep_leftovers(s, w->shared);

    bool failed = result->outcome.status == CT_FAIL;
    secrets_scrub(s->secrets, w->printed->str);
    if (failed && (died || w->shared->peer_died) && w->printed->len) {
        g_autofree char *report = s->store->valgrind ? memcheck_report(w->printed->str) : NULL;
        g_autofree char *words =
            report && *report ? g_steal_pointer(&report) : last_words(w->printed->str);
        result->last_words = cli_printable(words);
    }
    /* What broke one case should not break the next, but a command may be slow to start. */
    if (failed && !s->hurries && !s->store->exec && !s->store->valgrind)
        worker_kill(w, false);
    return result;
}

job_result *slot_conclude_death(session *s, slot *ended, int status)
{
    ct_shared *shared = ended->worker.shared;
    if (shared->finished && status == 0)
        return slot_conclude(s, ended, false);

    char ending[sizeof shared->outcome.failure.remark];
    ct_violation violation = CT_CRASH;
    ct_ending_text(ending, sizeof ending, status);
    if (s->store->valgrind && WIFEXITED(status) && WEXITSTATUS(status) == MEMCHECK_EXIT) {
        g_autofree char *report = memcheck_report(ended->worker.printed->str);
        report[strcspn(report, "\n")] = '\0';
        CT_FORMAT(ending, "made an error that memcheck reports: %s", report);
        violation = strstr(report, "definitely lost") ? CT_LEAK : CT_CRASH;
        shared->stacks.count = 0; /* its report has them */
    }
    if (s->store->is_fuzz_target && strstr(ended->worker.printed->str, "Sanitizer: "))
        CT_FORMAT(ending, "was stopped by a sanitizer");
    ct_explain_interruption(shared, violation, ending);
    return slot_conclude(s, ended, true);
}
