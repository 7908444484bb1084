#include "fuzzing/finding.h"

#include "program/replay.h"
#include "report/formats.h"
#include "search/blame.h"
#include "shrink/shrink.h"
#include "terminal/cli.h"
#include "terminal/progress.h"

#include <errno.h>

enum {
    CONFIRMING_TRIES = 3,
    SHRINKING_S = 30
};

static ending ending_of(const job_result *result)
{
    if (!result->died)
        return ANSWERED;
    if (result->hung)
        return HUNG;
    return result->stage->finished ? DIED_BETWEEN_CALLS : DIED_IN_A_CALL;
}

static void take_result(finding *found, const job_result *result)
{
    const fuzz_task *task = (const fuzz_task *)result->stage->payload;
    if (!ct_fuzz_trial_so_far(&task->trial, &found->program))
        found->program.count = 0;
    found->outcome = result->outcome;
    found->ending = ending_of(result);
    g_free(found->last_words);
    found->last_words = g_strdup(result->last_words);
}

finding *finding_new(const job_result *result)
{
    finding *found = g_new0(finding, 1);
    take_result(found, result);
    return found;
}

void finding_free(finding *found)
{
    g_free(found->last_words);
    g_free(found);
}

const job_result *run_program(session *s, const fuzz_program *program)
{
    g_autofree fuzz_task *task = g_new0(fuzz_task, 1);
    task->trial.deadline_us = INT64_MAX;
    ct_fuzz_program_copy(&task->trial.program, program);
    return session_run(s, &ct_fuzz_replay_job, task, ct_fuzz_task_size(task));
}

static bool fails_alike(finding *found, session *s, const fuzz_program *program)
{
    const job_result *result = session_interrupted(s) ? NULL : run_program(s, program);
    if (!result || result->outcome.status != CT_FAIL || ending_of(result) != found->ending)
        return false;
    take_result(found, result);
    found->repeats = true;
    return true;
}

bool finding_confirm(finding *found, session *s, const fuzz_program *program)
{
    /* A race, or a clock that runs on, may not fail every time. */
    for (int try = 0; try < CONFIRMING_TRIES; try++) {
        if (fails_alike(found, s, program))
            return true;
    }
    return false;
}

typedef struct shrinking {
    finding *found;
    session *s;
} shrinking;

static bool fails_in_a_new_process(void *user, fuzz_program *candidate)
{
    const shrinking *work = user;
    progress_show("shrinking: %u steps", work->found->program.count);
    if (!fails_alike(work->found, work->s, candidate))
        return false;
    candidate->count = work->found->program.count;
    return true;
}

void finding_shrink(finding *found, session *s)
{
    g_autofree fuzz_program *program = ct_fuzz_program_new();
    ct_fuzz_program_copy(program, &found->program);
    ct_fuzz_shrink(program, fails_in_a_new_process, &(shrinking){found, s},
                   ct_elapsed_us() + SHRINKING_S * G_USEC_PER_SEC);
    progress_hide();
}

static const char *promise_of(const finding *found, const session *s)
{
    return ct_fuzz_blame(&found->program, &session_facts(s)->traits, &found->outcome);
}

/* A file that is there already may have been edited, so it is never written over. */
static bool create_or_find(const char *path, const char *text)
{
    FILE *out = fopen(path, "wxe");
    if (out) {
        bool written = fputs(text, out) >= 0;
        return fclose(out) == 0 && written;
    }
    int error = errno;
    g_autofree char *held = NULL;
    bool same = g_file_get_contents(path, &held, NULL, NULL) && g_str_equal(held, text);
    errno = error;
    return same;
}

char *finding_save(const finding *found, const session *s, const char *folder)
{
    g_autofree char *text = ct_fuzz_replay_text(&found->program, found->outcome.message);
    bool can_go_on = g_mkdir_with_parents(folder, 0777) == 0;
    for (unsigned number = 1; can_go_on; number++) {
        g_autofree char *name = g_strdup_printf("%s-%u.replay", promise_of(found, s), number);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (create_or_find(path, text))
            return g_steal_pointer(&path);
        can_go_on = errno == EEXIST;
    }
    cli_refuse("cannot save this finding in %s: %s\n%s", folder, g_strerror(errno), text);
    return NULL;
}

static const char *fail_label(void)
{
    return cli_wants_colour(stdout) ? "\033[1;31mFAIL\033[0m" : "FAIL";
}

void finding_print(const finding *found, const session *s, const subject *store, const char *path)
{
    g_autofree char *quoted = cli_shell_word(path ? path : "");
    g_autofree char *file = cli_printable(quoted);
    g_autofree char *words = subject_words(store);
    g_autofree char *again = g_strdup_printf("cachetest replay %s %s", words, file);
    const case_report c = {.def = &ct_fuzz_replay_job,
                           .status = FAILED,
                           .outcome = found->outcome,
                           .last_words = found->last_words,
                           .again = path ? again : NULL};

    printf("%s %s   most likely promise \"%s\"\n", fail_label(), path ? file : "a program",
           promise_of(found, s));
    print_failure(stdout, &c, cli_wants_colour(stdout));
    if (!found->repeats)
        puts("  It did not fail again in a new process, so it may take luck, or earlier calls.");
    putchar('\n');
}

bool has_every_method(const session *s, const subject *store)
{
    const store_facts *facts = session_facts(s);
    if (store->partial || (facts->has[CT_ADD] && facts->has[CT_DELETE_IF]))
        return true;
    printf("%s %s: it has no %s; if it is only meant as a cache, use --partial\n", fail_label(),
           facts->name, facts->has[CT_ADD] ? "delete_if" : "add");
    return false;
}
