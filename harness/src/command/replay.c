#include "program/replay.h"
#include "campaign/targets.h"
#include "client/shortage.h"
#include "command/commands.h"
#include "command/store_options.h"
#include "findings/finding.h"
#include "report/outputs.h"
#include "supervisor/outage.h"
#include "terminal/progress.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int by_name(const void *left, const void *right)
{
    return g_strcmp0(*(char *const *)left, *(char *const *)right);
}

/* Links may lead to a folder twice, or in a circle. */
static bool is_first_visit(GHashTable *visited, const char *folder)
{
    char real[PATH_MAX];
    return g_hash_table_add(visited, g_strdup(realpath(folder, real) ? real : folder));
}

static bool list_folder(const char *folder, GPtrArray *files, GPtrArray *subfolders)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (!entries)
        return cli_reject("cannot read %s: %s", folder, g_strerror(errno));
    for (const char *name; (name = g_dir_read_name(entries));) {
        if (name[0] == '.')
            continue;
        g_autofree char *lower = g_ascii_strdown(name, -1);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(subfolders, g_steal_pointer(&path));
        else if (g_str_has_suffix(lower, ".replay"))
            g_ptr_array_add(files, g_steal_pointer(&path));
    }
    return true;
}

static bool add_folder(GPtrArray *paths, const char *top)
{
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(top));
    for (guint i = 0; i < folders->len; i++) {
        const char *folder = folders->pdata[i];
        if (is_first_visit(visited, folder) && !list_folder(folder, found, folders))
            return false;
    }
    if (!found->len)
        return cli_reject("%s has no .replay file", top);
    g_ptr_array_sort(found, by_name);
    g_ptr_array_extend_and_steal(paths, g_steal_pointer(&found));
    return true;
}

/* Returns a program with no room for more steps, or NULL having said why not. */
static ct_program *read_program(const char *path)
{
    g_autoptr(GBytes) bytes = cli_read_file(path, CT_REPLAY_SIZE_LIMIT);
    if (!bytes)
        return NULL;
    size_t size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    g_autofree char *utf8 = cli_as_utf8(text, size);
    g_autofree ct_program *program = ct_program_new();
    char problem[256] = "it is not text; to shrink a fuzzer's input, see cachetest fuzz --input";
    if (utf8 && ct_replay_parse(utf8, strlen(utf8), program, problem, sizeof problem))
        return g_memdup2(program, ct_program_size(program));
    cli_refuse("%s: %s", path, problem);
    return NULL;
}

static bool read_all(char **operands, int count, GPtrArray *paths, GPtrArray *programs)
{
    for (int i = 0; i < count; i++) {
        if (!g_file_test(operands[i], G_FILE_TEST_IS_DIR))
            g_ptr_array_add(paths, g_strdup(operands[i]));
        else if (!add_folder(paths, operands[i]))
            return false;
    }
    for (guint i = 0; i < paths->len; i++) {
        g_ptr_array_add(programs, read_program(paths->pdata[i]));
        if (!programs->pdata[i])
            return false;
    }
    return count > 0 ||
           cli_reject("which file? After the store, name a replay file or a folder of them");
}

static bool injected_nothing(const ct_program *program, const ct_outcome *outcome)
{
    const ct_technique_use *use = outcome->techniques;
    bool stopped = use[CT_POWER_CUTS].used || use[CT_AT_LOCKS].used || use[CT_AT_SYSCALLS].used ||
                   use[CT_IN_SINK].used || use[CT_BY_INSTRUCTION].used || use[CT_FAILING_IO].used;
    bool was_to = false;
    EACH_STEP (program, step)
        was_to |= step->injection.action;
    return was_to && !stopped;
}

static case_report *add_other_result(report *r, const ct_outcome *outcome, const char *path,
                                     const ct_program *program)
{
    if (outcome->status != CT_PASS)
        return report_add_lone(r, replay_heading, path,
                               outcome->status == CT_SKIP ? SKIPPED : UNDECIDED,
                               outcome->failure.message, NULL);
    return report_add_lone(r, replay_heading, path, PASSED,
                           injected_nothing(program, outcome)
                               ? "nothing was injected, since this store's call has no such point"
                               : "",
                           NULL);
}

/* Runs it again after each deviation. Returns how it ended at last; NULL after an interruption. */
static const job_result *replay_past_deviations(session *s, const ct_program *program,
                                                GPtrArray *findings)
{
    const job_result *result = replay_program(s, program, 0);
    while (result && ct_deviated(&result->outcome)) {
        findings_add(findings, finding_new(result, &session_facts(s)->traits));
        result = replay_program(s, program, ct_past(&result->outcome.failure));
    }
    return result;
}

static void replay_file(report *r, session *s, const char *path, const ct_program *program)
{
    int64_t began = ct_elapsed_us();
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    const job_result *result = replay_past_deviations(s, program, findings);
    ct_outcome last = result ? result->outcome : (ct_outcome){0};
    if (last.status == CT_FAIL) {
        g_autoptr(finding) found = finding_new(result, &r->facts.traits);
        if (outage_may_explain(s, &last) && outage_confirm(s))
            ct_excuse(&last, OUTAGE_TEXT);
        else
            findings_add(findings, g_steal_pointer(&found));
    }

    report_take_notes(r, &last);
    guint first = r->outcomes->len;
    for (guint i = 0; i < findings->len; i++) {
        finding *found = findings->pdata[i];
        finding_locate(found, s);
        found->path = g_strdup(path);
        report_add_lone(r, replay_heading, path, FAILED, "", found);
    }
    if (result && (!findings->len || last.status == CT_NO_VERDICT))
        add_other_result(r, &last, path, program);
    for (guint i = first; i < r->outcomes->len; i++) {
        case_report *c = r->outcomes->pdata[i];
        c->seconds = (double)(ct_elapsed_us() - began) / G_USEC_PER_SEC;
        c->outcome.programs = (ct_coverage){1, 1};
        memcpy(c->outcome.techniques, last.techniques, sizeof last.techniques);
    }
}

static void replay_all(report *r, session *s, const GPtrArray *paths, const GPtrArray *programs)
{
    for (guint i = 0; i < programs->len && !session_interrupted(s); i++) {
        progress_show("%u/%u files, %zu failed", i, programs->len, r->counts[FAILED]);
        replay_file(r, s, paths->pdata[i], programs->pdata[i]);
    }
    progress_hide();
}

static void replay_text(FILE *out, const report *r)
{
    g_autofree char *verdict = g_ascii_strup(report_verdict(r), -1);
    print_lone_cases(out, r);
    print_notes(out, r, "Note: ");
    fprintf(out, "%s %s: %zu passed, %zu failed, %zu skipped\n", verdict, r->facts.name,
            r->counts[PASSED] + r->counts[ALLOWED], r->counts[FAILED], r->counts[SKIPPED]);
}

static bool can_write_reports(outputs *reports, const subject *store, GPtrArray *paths)
{
    g_autoptr(GPtrArray) used = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < paths->len; i++)
        g_ptr_array_add(used, g_strdup(paths->pdata[i]));
    return outputs_accept(reports, store, used);
}

int command_replay(int argc, char **argv)
{
    g_auto(outputs) reports = {0};
    g_auto(subject) store = {0};
    g_autofree char *recover_text = NULL;
    const cli_usage usage = {
        .operands = "STORE FILE...",
        .summary = "Runs programs that cachetest run or fuzz saved, or that you wrote.\n"
                   "A folder stands for the .replay files in it and its subfolders.",
        .examples = "Examples:\n"
                    "  cachetest replay ./mystore.so cachetest-findings/add-1.replay\n"
                    "  cachetest replay --exec 'python3 store.py' regressions\n",
        .options = (const GOptionEntry[]){DISRUPT_OPTIONS(&store, &recover_text),
                                          OUTPUT_OPTIONS(&reports), G_OPTION_ENTRY_NULL}};
    g_auto(report) r = {0};
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func(g_free);
    if (!subject_parse(&store, usage, &argc, &argv) ||
        !subject_accept_disruptions(&store, recover_text) || !recognize_target(&store) ||
        !read_all(argv + 1, argc - 1, paths, programs) ||
        !can_write_reports(&reports, &store, paths))
        return EXIT_NOT_JUDGED;

    store.depth = CT_DEEP; /* a store's own clock is then awaited for up to two minutes */
    int64_t began = ct_elapsed_us();
    session *s = session_open(&store);
    if (!s)
        return EXIT_NOT_JUDGED;
    report_init(&r, &store, session_facts(s));
    r.whole = false;
    if (has_every_method(&r))
        replay_all(&r, s, paths, programs);
    bool disruption_failed = session_disruption_failed(s);
    session_close(s);
    r.seconds = (double)(ct_elapsed_us() - began) / G_USEC_PER_SEC;
    int status = exit_status_of(&r, outputs_write(&reports, &r, replay_text));
    if (disruption_failed)
        return EXIT_NOT_JUDGED;
    return r.counts[SKIPPED] == r.cases->len
               ? cli_refuse("nothing was judged: every file was skipped")
               : status;
}
