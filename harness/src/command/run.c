#include "command/commands.h"
#include "command/store_options.h"
#include "report/fitness.h"
#include "report/known_findings.h"
#include "report/outputs.h"
#include "suite/habits.h"
#include "supervisor/catalogue.h"
#include "supervisor/outage.h"
#include "terminal/progress.h"

enum {
    MOST_SHARDS = 1000
};

typedef struct run {
    subject store;
    char **only;
    char **skip;
    unsigned required; /* as in a report */
    gboolean fail_fast;
    gboolean no_shrink;
    char *known_path;
    GHashTable *known;
    char *new_known_path;
    outputs reports;
    char *out;

    GPtrArray *queue; /* of the cases that are chosen */
    GQueue probes;    /* for habits, that are due */
    report found;
    GPtrArray *suspects; /* of case_report: failures that may be due to an outage */
    size_t ended;        /* of the cases, with those that have no share in this shard */
} run;

static void run_clear(run *r)
{
    subject_clear(&r->store);
    g_strfreev(r->only);
    g_strfreev(r->skip);
    g_free(r->known_path);
    g_clear_pointer(&r->known, g_hash_table_unref);
    g_free(r->new_known_path);
    outputs_clear(&r->reports);
    g_free(r->out);
    g_clear_pointer(&r->queue, g_ptr_array_unref);
    g_clear_pointer(&r->suspects, g_ptr_array_unref);
    g_queue_clear(&r->probes);
    report_clear(&r->found);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run, run_clear)

static bool read_shard(char *text, subject *store)
{
    if (!text)
        return true;
    g_auto(GStrv) halves = g_strsplit(text, "/", -1);
    guint64 shard = 0, shards = 0;
    if (g_strv_length(halves) != 2 ||
        !g_ascii_string_to_unsigned(g_strstrip(halves[1]), 10, 1, MOST_SHARDS, &shards, NULL) ||
        !g_ascii_string_to_unsigned(g_strstrip(halves[0]), 10, 1, shards, &shard, NULL))
        return cli_reject("--shard takes I/N, with I from 1 to N and N up to %d, not \"%s\"",
                          MOST_SHARDS, text);
    store->shard = (uint32_t)shard - 1;
    store->shards = shards > 1 ? (uint32_t)shards : 0;
    return true;
}

static bool parse(run *r, int argc, char **argv)
{
    g_autofree char *depth_text = NULL;
    g_autofree char *shard_text = NULL;
    g_auto(GStrv) uses = NULL;
    g_autofree char *recover_text = NULL;
    const GOptionEntry options[] = {
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &r->only, "Run these cases; may be repeated",
         "GLOB"},
        {"skip", 0, 0, G_OPTION_ARG_STRING_ARRAY, &r->skip, "Leave these out; may be repeated",
         "GLOB"},
        {"require", 0, 0, G_OPTION_ARG_STRING_ARRAY, &uses,
         "Pass if fit for: cache, locks-in-one-process, locks-across-instances or sessions", "USE"},
        {"depth", 0, 0, G_OPTION_ARG_STRING, &depth_text,
         "How much to search: quick, standard (the default) or deep", "DEPTH"},
        {"shard", 0, 0, G_OPTION_ARG_STRING, &shard_text,
         "Run the Ith of N parts of the plan, for a CI matrix", "I/N"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &r->out,
         "Save each finding there, shrunk, for cachetest replay", "DIR"},
        {"fail-fast", 0, 0, G_OPTION_ARG_NONE, &r->fail_fast, "Stop at the first failure", NULL},
        {"no-shrink", 0, 0, G_OPTION_ARG_NONE, &r->no_shrink,
         "Show failures as they were found, to save time", NULL},
        {"known-failing", 0, 0, G_OPTION_ARG_FILENAME, &r->known_path,
         "Cases and findings that must fail, one a line", "FILE"},
        {"write-known-failing", 0, 0, G_OPTION_ARG_FILENAME, &r->new_known_path,
         "Write this run's findings there, for --known-failing", "FILE"},
        DISRUPT_OPTIONS(&r->store, &recover_text),
        OUTPUT_OPTIONS(&r->reports),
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
        !cli_choice("--depth", depth_text, depth_names, &depth) ||
        !subject_accept_disruptions(&r->store, recover_text) || !read_shard(shard_text, &r->store))
        return false;
    for (char **use = uses; use && *use; use++) {
        if (!read_use("--require", *use, &r->required))
            return false;
        r->store.partial = true;
    }
    if (r->no_shrink && r->out)
        return cli_reject("--out saves shrunk findings, so leave out --no-shrink");
    r->store.depth = (ct_depth)depth;
    r->store.skips_repeated_hangs = true;
    return subject_is_only_operand(&r->store, argc, argv);
}

static bool goes_by_findings(const run *r)
{
    return r->new_known_path || names_any_finding(r->known);
}

/* Those that run alone come after the rest, so that the workers run dry only once. */
static int by_turn(const void *left, const void *right)
{
    const ct_case_def *const *first = left, *const *second = right;
    const unsigned late = CT_LAST | CT_ALONE;
    return (int)((*first)->needs & late) - (int)((*second)->needs & late);
}

static bool choose_cases(run *r)
{
    if (!accept_patterns("--only", r->only) || !accept_patterns("--skip", r->skip))
        return false;
    if (r->known_path && !(r->known = known_failing_read(r->known_path)))
        return false;
    if (goes_by_findings(r) && (r->no_shrink || r->fail_fast))
        return cli_reject("findings are named once every failure has been shrunk, so leave out %s",
                          r->no_shrink ? "--no-shrink" : "--fail-fast");

    r->queue = g_ptr_array_new();
    const ct_case_def *def;
    for (size_t i = 0; (def = catalogue_case(i)); i++) {
        if ((!r->only || any_pattern_matches(r->only, def->id)) &&
            !any_pattern_matches(r->skip, def->id))
            g_ptr_array_add(r->queue, (void *)def);
    }
    g_ptr_array_sort(r->queue, by_turn); /* which is stable */
    return r->queue->len || cli_reject("--skip leaves no case to run");
}

static bool can_write_reports(run *r)
{
    g_autoptr(GPtrArray) used = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(used, g_strdup(r->known_path));
    return outputs_accept(&r->reports, &r->store, used) &&
           cli_can_write("--write-known-failing", r->new_known_path, (const char **)used->pdata,
                         used->len) &&
           (!r->out || can_save_in(r->out));
}

static void start(session *s, const ct_case_def *def, ct_deviations tolerated)
{
    session_tolerate(s, tolerated);
    session_start(s, def, NULL, 0, NULL);
}

/* Returns whether to go on. */
static bool record(run *r, session *s, const job_result *result)
{
    const ct_outcome *outcome = &result->outcome;
    report_take_notes(&r->found, outcome);
    if (ct_find_probe(result->def->id))
        return true;
    r->ended += !ct_deviated(outcome);
    if (outcome->status == CT_PASS && outcome->programs.is_split && !outcome->programs.planned)
        return true;
    const case_report *c = report_add(&r->found, result, expectation_of(r->known, result->def->id));
    r->found.whole &= !(result->hung && outcome->status == CT_SKIP);
    if (outcome->status == CT_PASS && ct_probe_after(c->def))
        g_queue_push_tail(&r->probes, (void *)ct_probe_after(c->def));
    if (outage_may_explain(s, outcome) && !ct_deviated(outcome))
        g_ptr_array_add(r->suspects, (void *)c);

    /* What a worse fault can mimic is not known for a deviation until the search is past it. */
    bool is_open =
        ct_deviated(outcome) && ct_deviation_rows[outcome->failure.blame.deviation].is_mimicked;
    bool has_failed = r->required ? report_is_unfit(&r->found) : case_fails_the_run(c);
    if (r->fail_fast && has_failed && !is_open)
        return false;
    if (ct_deviated(outcome))
        start(s, result->def, ct_past(&outcome->failure));
    return true;
}

/* Returns whether the server has gone, in which case the suspects are undecided. */
static bool settle_suspects(run *r, session *s)
{
    bool gone = r->suspects->len && outage_confirm(s);
    for (guint i = 0; gone && i < r->suspects->len; i++)
        report_excuse(&r->found, r->suspects->pdata[i], OUTAGE_TEXT);
    g_ptr_array_set_size(r->suspects, 0);
    return gone;
}

static void run_cases(run *r, session *s)
{
    const ct_case_def **queue = (const ct_case_def **)r->queue->pdata;
    size_t next = 0;
    r->suspects = g_ptr_array_new();
    for (bool going = true;
         going && (r->ended < r->queue->len || r->probes.length || session_running(s));) {
        while (!r->suspects->len && r->probes.length && session_has_room(s, r->probes.head->data))
            start(s, g_queue_pop_head(&r->probes), CT_ALL_DEVIATIONS);
        while (!r->suspects->len && next < r->queue->len && session_has_room(s, queue[next]))
            start(s, queue[next++], 0);
        progress_show("%zu/%u cases, %zu failed: %s", r->ended, r->queue->len,
                      r->found.counts[FAILED], queue[next - 1]->id);
        const job_result *result = session_await(s);
        going = (!result || record(r, s, result)) && !session_interrupted(s);
        if ((!going || !session_running(s)) && settle_suspects(r, s))
            going = false;
    }
    progress_hide();
    r->found.whole &= !catalogue_case(r->ended) && !r->store.shards;
    if (session_running(s))
        session_cancel(s);
}

static int deliver(const run *r, bool saved)
{
    bool is_judged = report_exit_status(&r->found) != EXIT_NOT_JUDGED;
    if (is_judged && r->new_known_path)
        saved &= report_save(r->new_known_path, report_known_failing, &r->found);
    saved &= outputs_write(&r->reports, &r->found, report_text);
    if (!is_judged)
        return cli_refuse("nothing was judged: every case chosen was skipped%s",
                          r->store.shards ? ", or is in another shard" : "");
    return exit_status_of(&r->found, saved);
}

static triage_effort effort_for(const run *r)
{
    if (r->out || goes_by_findings(r))
        return TRIAGE_AMPLE;
    return r->no_shrink ? TRIAGE_NONE : r->fail_fast ? TRIAGE_HASTY : TRIAGE_BRIEF;
}

int command_run(int argc, char **argv)
{
    g_auto(run) r = {0};
    if (!parse(&r, argc, argv) || !choose_cases(&r) || !can_write_reports(&r))
        return EXIT_NOT_JUDGED;

    int64_t began = ct_elapsed_us();
    session *s = session_open(&r.store);
    if (!s)
        return EXIT_NOT_JUDGED;
    report_init(&r.found, &r.store, session_facts(s));
    r.found.required = r.required;
    run_cases(&r, s);
    bool saved = report_sort_findings(&r.found, s, effort_for(&r), r.out);
    bool disruption_failed = session_disruption_failed(s);
    session_close(s);
    report_heed_known_findings(&r.found, r.known);
    r.found.seconds = (double)(ct_elapsed_us() - began) / G_USEC_PER_SEC;
    int status = deliver(&r, saved);
    return disruption_failed ? EXIT_NOT_JUDGED : status;
}
