#include "command/commands.h"
#include "jsonl/history.h"
#include "report/html.h"
#include "terminal/cli.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

typedef struct judgement {
    const char *subject;
    const history *calls;
    ct_ruling ruling;
    ct_witness witness;
    ct_counterexample counterexample;
} judgement;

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

static void print_text(const judgement *j)
{
    g_autofree char *subject = cli_printable(j->subject);
    g_autofree char *size = totals(j->calls);
    printf("%s %s   %s\n", rulings[j->ruling].heading, subject, rulings[j->ruling].message);
    ct_counterexample_print(stdout, &j->counterexample, cli_wants_colour(stdout));
    printf("  %s%s\n", size, j->counterexample.count ? "; those above are numbered by line" : "");
}

static json_t *line_of(const history *calls, size_t index)
{
    return json_integer((json_int_t)g_array_index(calls->sources, history_source, index).line);
}

static void print_json(const judgement *j)
{
    json_t *report =
        json_pack("{s:s, s:s, s:I, s:I, s:I}", "verdict", rulings[j->ruling].verdict, "message",
                  rulings[j->ruling].message, "calls", (json_int_t)j->calls->events->len, "clients",
                  (json_int_t)j->calls->clients, "keys", (json_int_t)names_count(j->calls->keys));
    if (j->ruling == CT_UNLAWFUL) {
        json_t *lines = json_array();
        for (size_t i = 0; i < j->witness.count; i++)
            json_array_append_new(lines, line_of(j->calls, j->witness.events[i]));
        json_object_set_new(report, "promise", json_string("atomic"));
        json_object_set_new(report, "witness",
                            json_pack("{s:o, s:o, s:I}", "lines", lines, "culprit",
                                      line_of(j->calls, j->witness.failing), "omitted",
                                      (json_int_t)j->witness.omitted));
    }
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
    html_add(page, "<p class=\"faint\">%s</p>\n<p>%s</p>\n", size, rulings[j->ruling].message);
    html_counterexample(page, &j->counterexample, "line");
    html_end(page, out);
    return cli_close(out, path);
}

static int check(FILE *in, const char *subject, guint64 budget, bool json, const char *html)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(history) calls = history_read(in, &error);
    if (!calls)
        return cli_refuse("%s: %s", subject, error->message);
    if (count_unanswered(calls) == calls->events->len)
        return cli_refuse("%s: every call failed or never returned, so there is nothing to judge; "
                          "a call that returned has the fields \"end\" and \"result\"",
                          subject);

    judgement j = {.subject = subject, .calls = calls};
    j.ruling = ct_check_history(&g_array_index(calls->events, ct_event, 0), calls->events->len,
                                budget, &j.witness);
    if (j.ruling == CT_UNLAWFUL)
        history_counterexample(calls, &j.witness, &j.counterexample);
    if (html)
        cli_outlive_reader();
    (json ? print_json : print_text)(&j);
    fflush(stdout); /* first, since the page may go to /dev/stdout */
    return !html || save_html(&j, html) ? rulings[j.ruling].status : EXIT_NOT_JUDGED;
}

int command_check(int argc, char **argv)
{
    static const char *const formats[] = {"text", "json", NULL};
    g_autofree char *html = NULL;
    g_autofree char *format_text = NULL;
    g_autofree char *budget_text = NULL;
    const GOptionEntry options[] = {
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
    int format = 0;
    guint64 budget = 0;
    if (!cli_parse(&usage, &argc, &argv) ||
        !cli_choice("--format", format_text, formats, &format) ||
        !cli_number("--budget", budget_text, 1, G_MAXINT64, &budget))
        return EXIT_NOT_JUDGED;
    if (argc != 2)
        return cli_refuse("check takes one HISTORY: a file, or - for standard input");

    bool piped = strcmp(argv[1], "-") == 0;
    const char *input = piped ? "/dev/stdin" : argv[1];
    if (!cli_can_write("--html", html, &input, 1))
        return EXIT_NOT_JUDGED;
    if (piped)
        return check(stdin, "standard input", budget, format == 1, html);
    FILE *in = fopen(argv[1], "re");
    if (!in)
        return cli_refuse("cannot open %s: %s", argv[1], g_strerror(errno));
    int status = check(in, argv[1], budget, format == 1, html);
    fclose(in);
    return status;
}
