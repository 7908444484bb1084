#include "command/commands.h"
#include "jsonl/history.h"
#include "oracle/recorded.h"
#include "report/html.h"
#include "terminal/deviations.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

/* Calls that no order explains, unless by the deviation. */
typedef struct proof {
    ct_deviation deviation;
    bool is_allowed;
    const ct_witness *witness;
    ct_counterexample counterexample;
} proof;

typedef struct judgement {
    const char *subject;
    const history *calls;
    ct_ruling ruling; /* CT_LAWFUL if every proof is allowed */
    size_t count;
    proof proofs[CT_DEVIATION_COUNT]; /* those that are allowed come last */
} judgement;

typedef struct request {
    guint64 budget;
    ct_deviations allowed;
    int is_json;
    char *html;
} request;

#define ALLOWED_MESSAGE "no order explains these calls, but for a deviation that is allowed"

static const struct {
    const char *verdict;
    const char *heading;
    const char *message;
    int status;
} rulings[] = {
    [CT_LAWFUL] = {"pass", "PASS", "some order of the calls explains every answer", EXIT_KEPT},
    [CT_UNLAWFUL] = {"fail", "FAIL",
                     "promise \"atomic\": no order explains these calls, whatever the others did",
                     EXIT_BROKEN},
    [CT_UNDECIDED] =
        {"undecided", "UNDECIDED",
         "too many orders to try; raise --budget, or record fewer calls at once on a key",
         EXIT_UNDECIDED},
};

static guint count_unanswered(const history *calls)
{
    guint count = 0;
    for (guint i = 0; i < calls->events->len; i++)
        count += g_array_index(calls->events, ct_event, i).op.result == CACHE_ERROR;
    return count;
}

static char *totals(const history *calls)
{
    guint unanswered = count_unanswered(calls);
    char caveat[64] = "";
    if (unanswered)
        g_snprintf(caveat, sizeof caveat, ", of which %u failed or never returned", unanswered);
    return g_strdup_printf("%u call%s by %u client%s on %u key%s%s",
                           CLI_COUNTED(calls->events->len), CLI_COUNTED(calls->clients),
                           CLI_COUNTED(names_count(calls->keys)), caveat);
}

static const char *message_of(const judgement *j)
{
    return j->count && j->ruling == CT_LAWFUL ? "allowed deviations explain every answer"
                                              : rulings[j->ruling].message;
}

static void print_text(const judgement *j)
{
    g_autofree char *subject = cli_printable(j->subject);
    g_autofree char *size = totals(j->calls);
    for (const proof *p = j->proofs; p < j->proofs + j->count; p++) {
        printf("%s %s   %s\n", p->is_allowed ? "ALLOWED" : "FAIL", subject,
               p->is_allowed ? ALLOWED_MESSAGE : rulings[CT_UNLAWFUL].message);
        ct_counterexample_print(stdout, &p->counterexample, cli_wants_colour(stdout));
        print_deviation(stdout, p->deviation, p->is_allowed);
    }
    if (j->ruling != CT_UNLAWFUL)
        printf("%s %s   %s\n", rulings[j->ruling].heading, subject, message_of(j));
    printf("  %s%s\n", size, j->count ? "; those above are numbered by line" : "");
}

static json_t *line_of(const history *calls, size_t index)
{
    return json_integer((json_int_t)g_array_index(calls->sources, history_source, index).line);
}

static json_t *witness_json(const history *calls, const ct_witness *witness)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < witness->count; i++)
        json_array_append_new(lines, line_of(calls, witness->events[i]));
    return json_pack("{s:o, s:o, s:I}", "lines", lines, "culprit", line_of(calls, witness->failing),
                     "omitted", (json_int_t)witness->omitted);
}

static void print_json(const judgement *j)
{
    json_t *report =
        json_pack("{s:s, s:s, s:I, s:I, s:I}", "verdict", rulings[j->ruling].verdict, "message",
                  message_of(j), "calls", (json_int_t)j->calls->events->len, "clients",
                  (json_int_t)j->calls->clients, "keys", (json_int_t)names_count(j->calls->keys));
    if (j->ruling == CT_UNLAWFUL) {
        json_object_set_new(report, "promise", json_string("atomic"));
        json_object_set_new(report, "witness", witness_json(j->calls, j->proofs->witness));
    }
    json_t *findings = json_array();
    for (const proof *p = j->proofs; p < j->proofs + j->count; p++)
        json_array_append_new(findings,
                              json_pack("{s:s?, s:b, s:o}", "deviation",
                                        ct_deviation_name(p->deviation), "allowed", p->is_allowed,
                                        "witness", witness_json(j->calls, p->witness)));
    json_object_set_new(report, "findings", findings);
    json_dumpf(report, stdout, 0);
    putchar('\n');
    json_decref(report);
}

static bool save_html(const judgement *j, const char *path)
{
    FILE *out = cli_create(path);
    if (!out)
        return false;
    g_autofree char *size = totals(j->calls);
    GString *page = html_begin(rulings[j->ruling].verdict, j->subject);
    html_add(page, "<p class=\"faint\">%s</p>\n<p>%s</p>\n", size, message_of(j));
    for (const proof *p = j->proofs; p < j->proofs + j->count; p++) {
        html_counterexample(page, &p->counterexample, "line");
        html_deviation(page, p->deviation);
    }
    html_end(page, out);
    return cli_close(out, path);
}

static void add_proof(judgement *j, ct_deviation deviation, bool is_allowed,
                      const ct_witness *witness)
{
    proof *p = &j->proofs[j->count++];
    *p = (proof){deviation, is_allowed, witness};
    history_counterexample(j->calls, witness, &p->counterexample);
    j->ruling = is_allowed ? j->ruling : CT_UNLAWFUL;
}

static int check(FILE *in, const char *subject, const request *r)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(history) calls = history_read(in, &error);
    if (!calls)
        return cli_refuse("%s: %s", subject, error->message);
    if (count_unanswered(calls) == calls->events->len)
        return cli_refuse("%s: every call failed or never returned, so there is nothing to judge; "
                          "a call that returned has the fields \"end\" and \"result\"",
                          subject);

    ct_judgement found;
    ct_judge_recording(&(ct_recording){(ct_event *)calls->events->data, (bool *)calls->faults->data,
                                       calls->events->len, r->budget},
                       r->allowed, &found);
    judgement j = {subject, calls, found.ruling};
    if (found.ruling == CT_UNLAWFUL)
        add_proof(&j, CT_NO_DEVIATION, false, &found.witness);
    EACH_DEVIATION (each, found.deviations & ~r->allowed)
        add_proof(&j, each, false, &found.witnesses[each]);
    EACH_DEVIATION (each, found.deviations & r->allowed)
        add_proof(&j, each, true, &found.witnesses[each]);

    if (r->html)
        cli_outlive_reader();
    (r->is_json ? print_json : print_text)(&j);
    fflush(stdout); /* first, since the page may go to /dev/stdout */
    return !r->html || save_html(&j, r->html) ? rulings[j.ruling].status : EXIT_NOT_JUDGED;
}

int command_check(int argc, char **argv)
{
    static const char *const formats[] = {"text", "json", NULL};
    g_autofree char *html = NULL;
    g_autofree char *format_text = NULL;
    g_autofree char *budget_text = NULL;
    g_auto(GStrv) allowed = NULL;
    const GOptionEntry options[] = {
        ALLOW_OPTION(&allowed),
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &html, "Also write the verdict as a page", "FILE"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_text, "text (the default) or json", "FORMAT"},
        {"budget", 0, 0, G_OPTION_ARG_STRING, &budget_text,
         "Give up after so many steps (400000000, and 2000 for each call)", "STEPS"},
        G_OPTION_ENTRY_NULL};
    const cli_usage usage = {
        .operands = "HISTORY",
        .summary = "Decides whether some order of a history's calls explains their answers.\n"
                   "HISTORY is a file with one JSON object for each call, or - for standard input.",
        .examples =
            "A line of a history:\n"
            "  {\"client\":1,\"op\":\"add\",\"key\":\"job\",\"value\":\"a\",\"expires\":2000,"
            "\"now\":1000,\"start\":5,\"end\":9,\"result\":\"ok\"}\n",
        .options = options};
    request r = {0};
    if (!cli_parse(&usage, &argc, &argv) || !read_allowed(allowed, &r.allowed) ||
        !cli_choice("--format", format_text, formats, &r.is_json) ||
        !cli_number("--budget", budget_text, 1, G_MAXINT64, &r.budget))
        return EXIT_NOT_JUDGED;
    if (argc != 2)
        return cli_refuse("check takes one HISTORY: a file, or - for standard input");

    r.html = html;
    bool piped = strcmp(argv[1], "-") == 0;
    const char *input = piped ? "/dev/stdin" : argv[1];
    if (!cli_can_write("--html", html, &input, 1))
        return EXIT_NOT_JUDGED;
    if (piped)
        return check(stdin, "standard input", &r);
    FILE *in = fopen(argv[1], "re");
    if (!in)
        return cli_refuse("cannot open %s: %s", argv[1], g_strerror(errno));
    int status = check(in, argv[1], &r);
    fclose(in);
    return status;
}
