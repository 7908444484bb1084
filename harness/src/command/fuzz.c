#include "campaign/engines.h"
#include "campaign/targets.h"
#include "command/commands.h"
#include "command/store_options.h"
#include "report/formats.h"
#include "supervisor/outage.h"

#include <inttypes.h>

enum {
    BUILTIN,
    AFL
};

typedef struct request {
    subject store;
    guint64 seconds;
    int engine;
    char *out;
    char *input;
} request;

static void request_clear(request *r)
{
    subject_clear(&r->store);
    g_free(r->out);
    g_free(r->input);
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
        G_OPTION_ENTRY_NULL};
    const cli_usage usage = {
        .operands = "STORE",
        .summary = "Runs random programs of calls on a store, until one breaks a promise.\n"
                   "That one is shrunk, and saved for cachetest replay.",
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
    return subject_is_only_operand(&r->store, argc, argv) && can_save_in(r->out) &&
           recognize_target(&r->store) && (r->engine != AFL || suits_afl(&r->store));
}

static void print_verdict(const campaign *c, int64_t took_us)
{
    printf("%s %s: %s in %" PRIu64 " program%s", c->found ? "FAIL" : "PASS",
           session_facts(c->s)->name, c->found ? "a finding" : "no finding",
           CLI_COUNTED(c->programs));
    if (c->calls)
        printf(", %" PRIu64 " call%s", CLI_COUNTED(c->calls));
    printf(" and %.1f s, seed %" PRIu64 "\n", (double)took_us / G_USEC_PER_SEC, c->store->seed);
}

static int search(const request *r, session *s)
{
    int64_t began = ct_elapsed_us();
    campaign c = {s, &r->store, began + (int64_t)r->seconds * G_USEC_PER_SEC};
    int status = r->input           ? search_input(&c, r->input, NULL)
                 : r->engine == AFL ? search_with_afl(&c)
                                    : search_builtin(&c);
    g_autoptr(finding) found = c.found;
    if (c.lost_server) {
        cli_refuse("the search cannot go on: " OUTAGE_TEXT);
        return EXIT_UNDECIDED;
    }
    if (found) {
        finding_save(found, &session_facts(s)->traits, r->out);
        print_lone_finding(found, &r->store);
    }
    if (found || (status == EXIT_KEPT && !session_interrupted(s)))
        print_verdict(&c, ct_elapsed_us() - began);
    return status;
}

int command_fuzz(int argc, char **argv)
{
    g_auto(request) r = {0};
    session *s = parse(&r, argc, argv) ? session_open(&r.store) : NULL;
    if (!s)
        return EXIT_NOT_JUDGED;
    int status = has_every_method(s, &r.store) ? search(&r, s) : EXIT_BROKEN;
    session_close(s);
    return status;
}
