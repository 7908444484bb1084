#include "command/commands.h"
#include "command/store_options.h"
#include "report/formats.h"
#include "terminal/progress.h"
#include "worker/catalogue.h"

static const char *const depths[] = {"quick", "standard", "deep", NULL};
static const char *const formats[] = {"text", "json", "junit", "tap", NULL};
static report_writer *const writers[] = {report_text, report_json, report_junit, report_tap};

typedef struct run {
    subject store;
    char **only;
    char **skip;
    gboolean fail_fast;
    char *known_path;
    GHashTable *known;
    int format;
    char *output;
    char *html;

    GPtrArray *queue; /* of the cases that are chosen */
    report found;
    text_report text; /* its out is NULL if standard output has another format */
} run;

static void run_clear(run *r)
{
    subject_clear(&r->store);
    g_strfreev(r->only);
    g_strfreev(r->skip);
    g_free(r->known_path);
    g_clear_pointer(&r->known, g_hash_table_unref);
    g_free(r->output);
    g_free(r->html);
    g_clear_pointer(&r->queue, g_ptr_array_unref);
    report_clear(&r->found);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run, run_clear)

static bool parse(run *r, int argc, char **argv)
{
    g_autofree char *depth_text = NULL;
    g_autofree char *format_text = NULL;
    const GOptionEntry options[] = {
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &r->only, "Run these cases; may be repeated",
         "GLOB"},
        {"skip", 0, 0, G_OPTION_ARG_STRING_ARRAY, &r->skip, "Leave these out; may be repeated",
         "GLOB"},
        {"depth", 0, 0, G_OPTION_ARG_STRING, &depth_text,
         "How long to search: quick, standard (the default) or deep", "DEPTH"},
        {"fail-fast", 0, 0, G_OPTION_ARG_NONE, &r->fail_fast, "Stop at the first failure", NULL},
        {"known-failing", 0, 0, G_OPTION_ARG_FILENAME, &r->known_path,
         "Cases that must fail, one a line", "FILE"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_text,
         "text (the default), json, junit or tap", "FORMAT"},
        {"output", 0, 0, G_OPTION_ARG_FILENAME, &r->output,
         "Write the report there, and text to standard output", "FILE"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &r->html, "Also write the report as a page", "FILE"},
        G_OPTION_ENTRY_NULL};
    const cli_usage usage = {
        .operands = "STORE",
        .summary = "Checks every promise that applies to a store.\n"
                   "STORE is the path of a plug-in, or memory, sqlite, postgres, mysql or redis.",
        .examples =
            "Examples:\n"
            "  cachetest run ./mystore.so\n"
            "  cachetest run ./mystore.so --only 'add/*' --seed 7\n"
            "  cachetest run --exec 'python3 store.py' --format junit --output report.xml\n",
        .options = options};
    int depth = CT_STANDARD;
    if (!subject_parse(&r->store, usage, &argc, &argv) ||
        !cli_choice("--depth", depth_text, depths, &depth) ||
        !cli_choice("--format", format_text, formats, &r->format))
        return false;
    r->store.depth = (ct_depth)depth;
    r->store.skips_repeated_hangs = true;
    return subject_is_only_operand(&r->store, argc, argv);
}

static bool choose_cases(run *r)
{
    if (!accept_patterns("--only", r->only) || !accept_patterns("--skip", r->skip))
        return false;
    if (r->known_path && !(r->known = known_failing_read(r->known_path)))
        return false;

    r->queue = g_ptr_array_new();
    const ct_case_def *def;
    for (size_t i = 0; (def = catalogue_case(i)); i++) {
        if ((!r->only || any_pattern_matches(r->only, def->id)) &&
            !any_pattern_matches(r->skip, def->id))
            g_ptr_array_add(r->queue, (void *)def);
    }
    return r->queue->len || cli_reject("--skip leaves no case to run");
}

/* Files that the command names, such as the store's source. */
static void add_files_of(const char *command, GPtrArray *files)
{
    g_auto(GStrv) words = NULL;
    if (!command || !g_shell_parse_argv(command, NULL, &words, NULL))
        return;
    for (char **word = words; *word; word++) {
        if (g_file_test(*word, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(files, g_strdup(*word));
    }
}

static bool can_write_reports(const run *r)
{
    g_autoptr(GPtrArray) used = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(used, g_strdup(r->store.plugin));
    g_ptr_array_add(used, g_strdup(r->store.target));
    g_ptr_array_add(used, g_strdup(r->known_path));
    add_files_of(r->store.exec, used);
    if (!cli_can_write("--output", r->output, (const char **)used->pdata, used->len))
        return false;
    g_ptr_array_add(used, g_strdup(r->output));
    return cli_can_write("--html", r->html, (const char **)used->pdata, used->len);
}

/* Returns whether to go on. */
static bool record(run *r, const job_result *result)
{
    const case_report *c = report_add(&r->found, result, expectation_of(r->known, result->def->id));
    r->found.whole &= !(result->hung && c->status == SKIPPED);
    if (r->text.out && c->status == FAILED) {
        progress_hide();
        text_report_case(&r->text, c);
    }
    return !(r->fail_fast && case_fails_the_run(c));
}

static void run_cases(run *r, session *s)
{
    const ct_case_def **queue = (const ct_case_def **)r->queue->pdata;
    size_t next = 0;
    for (bool going = true; going && r->found.cases->len < r->queue->len;) {
        while (next < r->queue->len && session_has_room(s, queue[next]))
            session_start(s, queue[next++], NULL, 0, NULL);
        progress_show("%u/%u cases, %zu failed: %s", r->found.cases->len, r->queue->len,
                      r->found.counts[FAILED], queue[next - 1]->id);
        const job_result *result = session_await(s);
        going = (!result || record(r, result)) && !session_interrupted(s);
    }
    progress_hide();
    r->found.whole &= !catalogue_case(r->found.cases->len);
}

static bool save(const char *path, report_writer *write, const report *found)
{
    FILE *out = cli_create(path);
    if (!out)
        return false;
    write(out, found);
    return cli_close(out, path);
}

static int deliver(const run *r)
{
    if (r->text.out)
        text_report_end(&r->text, &r->found);
    else
        writers[r->format](stdout, &r->found);
    fflush(stdout); /* first, since a file may be /dev/stdout */
    bool delivered = !r->output || save(r->output, writers[r->format], &r->found);
    delivered &= !r->html || save(r->html, report_html, &r->found);

    int status = report_exit_status(&r->found);
    if (status == EXIT_NOT_JUDGED)
        return cli_refuse("nothing was judged: every case chosen was skipped");
    return delivered || status == EXIT_BROKEN ? status : EXIT_NOT_JUDGED;
}

int command_run(int argc, char **argv)
{
    g_auto(run) r = {0};
    if (!parse(&r, argc, argv) || !choose_cases(&r) || !can_write_reports(&r))
        return EXIT_NOT_JUDGED;
    if (r.output || writers[r.format] == report_text)
        r.text = (text_report){stdout, cli_wants_colour(stdout)};

    int64_t began = ct_elapsed_us();
    session *s = session_open(&r.store);
    if (!s)
        return EXIT_NOT_JUDGED;
    report_init(&r.found, &r.store, session_facts(s));
    run_cases(&r, s);
    session_close(s);
    r.found.seconds = (double)(ct_elapsed_us() - began) / G_USEC_PER_SEC;
    return deliver(&r);
}
