#include "campaign/engines.h"
#include "campaign/targets.h"
#include "command/commands.h"
#include "command/store_options.h"
#include "report/outputs.h"
#include "supervisor/outage.h"

#include <inttypes.h>

enum {
    BUILTIN,
    AFL
};

enum {
    LAST_LOOK_S = 2
};

typedef struct request {
    subject store;
    guint64 seconds;
    int engine;
    char *out;
    char *input;
    outputs reports;
} request;

static void request_clear(request *r)
{
    subject_clear(&r->store);
    g_free(r->out);
    g_free(r->input);
    outputs_clear(&r->reports);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(request, request_clear)

static const char *const engines[] = {"builtin", "afl", NULL};

static bool parse(request *r, int argc, char **argv)
{
    g_autofree char *seconds_text = NULL;
    g_autofree char *engine_text = NULL;
    const GOptionEntry options[] = {
        {"seconds", 0, 0, G_OPTION_ARG_STRING, &seconds_text, "How long to search (30)", "N"},
        {"engine", 0, 0, G_OPTION_ARG_STRING, &engine_text,
         "builtin (the default), or afl for a fuzz target", "ENGINE"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &r->out,
         "Where to save a finding (cachetest-findings)", "DIR"},
        {"input", 0, 0, G_OPTION_ARG_FILENAME, &r->input,
         "In place of a search, take up a file that AFL++ or libFuzzer saved", "FILE"},
        OUTPUT_OPTIONS(&r->reports),
        G_OPTION_ENTRY_NULL};
    const cli_usage usage = {
        .operands = "STORE",
        .summary = "Runs random programs of calls on a store, until one breaks a promise.\n"
                   "That one is shrunk, and saved for cachetest replay. After a deviation the\n"
                   "search goes on.",
        .examples = "Examples:\n"
                    "  cachetest fuzz ./mystore.so --seconds 60\n"
                    "  cachetest fuzz --exec 'python3 store.py' --out findings\n"
                    "  cachetest fuzz build/mystore_fuzz --engine afl\n",
        .options = options};
    r->seconds = 30;
    if (!subject_parse(&r->store, usage, &argc, &argv) ||
        !cli_number("--seconds", seconds_text, 1, CT_YEAR / CT_SECOND, &r->seconds) ||
        !cli_choice("--engine", engine_text, engines, &r->engine))
        return false;
    r->out = r->out ? r->out : g_strdup("cachetest-findings");
    g_autoptr(GPtrArray) used = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(used, g_strdup(r->input));
    return subject_is_only_operand(&r->store, argc, argv) &&
           outputs_accept(&r->reports, &r->store, used) && can_save_in(r->out) &&
           recognize_target(&r->store) && (r->engine != AFL || suits_afl(&r->store));
}

static void fuzz_text(FILE *out, const report *r)
{
    const case_report *search = r->cases->pdata[0];
    guint count = r->findings->len;
    print_lone_cases(out, r);
    if (!count && search->status != PASSED)
        return;
    g_autofree char *verdict = g_ascii_strup(report_verdict(r), -1);
    g_autofree char *several = g_strdup_printf("%u findings", count);
    fprintf(out, "%s %s: %s in %" PRIu64 " program%s", verdict, r->facts.name,
            count > 1 ? several
            : count   ? "a finding"
                      : "no finding",
            CLI_COUNTED(search->outcome.programs.ran));
    if (r->calls)
        fprintf(out, ", %" PRIu64 " call%s", CLI_COUNTED(r->calls));
    fprintf(out, " and %.1f s, seed %" PRIu64 "\n", r->seconds, r->store->seed);
}

/* Starts the engine again after each deviation. Returns how it ended at last. */
static int search_past_deviations(const request *r, campaign *c, GPtrArray *findings)
{
    for (;;) {
        session_tolerate(c->s, c->tolerated);
        int status = r->input           ? search_input(c, r->input, NULL)
                     : r->engine == AFL ? search_with_afl(c)
                                        : search_builtin(c);
        if (c->lost_server) {
            g_clear_pointer(&c->found, finding_free);
            cli_refuse("the search cannot go on: " OUTAGE_TEXT);
            return EXIT_UNDECIDED;
        }
        if (!c->found)
            return status;
        const ct_failure *failure = &c->found->failure;
        findings_add(findings, g_steal_pointer(&c->found));
        if (!failure->blame.deviation || session_interrupted(c->s))
            return status;
        c->tolerated = ct_past(failure);
        /* The verdict is settled, so only a short look is taken for anything worse. */
        if (!ct_is_allowed(failure, r->store.allowed))
            c->deadline_us = MIN(c->deadline_us, ct_elapsed_us() + LAST_LOOK_S * G_USEC_PER_SEC);
    }
}

/* The report has a case for each finding, or one for the search. If none, the engine said why. */
static int search(const request *r, session *s, report *found)
{
    int64_t began = ct_elapsed_us();
    campaign c = {s, &r->store, began + (int64_t)r->seconds * G_USEC_PER_SEC};
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    int status = search_past_deviations(r, &c, findings);
    if (!findings->len && (status == EXIT_NOT_JUDGED || session_interrupted(s)))
        return status;
    for (guint i = 0; i < findings->len; i++) {
        finding *each = findings->pdata[i];
        finding_save(each, &found->facts.traits, r->out);
        report_add_lone(found, "fuzz", each->path ? each->path : "fuzz", FAILED, "", each);
    }
    if (status == EXIT_UNDECIDED || status == EXIT_NOT_JUDGED)
        report_add_lone(found, "fuzz", "fuzz", UNDECIDED, "the search could not go on", NULL);
    else if (!findings->len)
        report_add_lone(found, "fuzz", "fuzz", PASSED, "", NULL);
    case_report *first = found->cases->pdata[0];
    first->outcome.programs = (ct_coverage){c.programs, c.programs};
    found->seconds = first->seconds = (double)(ct_elapsed_us() - began) / G_USEC_PER_SEC;
    found->calls = c.calls;
    return status;
}

int command_fuzz(int argc, char **argv)
{
    g_auto(request) r = {0};
    g_auto(report) found = {0};
    session *s = parse(&r, argc, argv) ? session_open(&r.store) : NULL;
    if (!s)
        return EXIT_NOT_JUDGED;
    report_init(&found, &r.store, session_facts(s));
    found.whole = false;
    int status = has_every_method(&found) ? search(&r, s, &found) : EXIT_BROKEN;
    /* Before the session closes, since Ctrl-C may have ended the shrinking of a finding. */
    if (found.cases->len)
        status = exit_status_of(&found, outputs_write(&r.reports, &found, fuzz_text));
    session_close(s);
    return status;
}
