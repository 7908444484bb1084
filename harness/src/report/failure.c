/* One failure or finding, as text. */
#include "report/formats.h"
#include "terminal/deviations.h"

void print_failure(FILE *out, const case_report *c, bool colour)
{
    ct_counterexample_print(out, &c->outcome.failure.counterexample, colour);
    if (!ct_failing_line(&c->outcome.failure.counterexample))
        fprintf(out, "  Found: %s\n", c->outcome.failure.message);

    g_auto(GStrv) frames = g_strsplit(c->outcome.failure.stacks, "\n", -1);
    for (char **frame = frames; frame[0] && frame[1]; frame++)
        fprintf(out, "  %s\n", *frame);
    g_auto(GStrv) lines = g_strsplit(c->last_words ? c->last_words : "", "\n", -1);
    for (char **line = lines; line[0] && line[1]; line++)
        fprintf(out, "%s    | %s\n", line == lines ? "  It printed:\n" : "", *line);
    if (case_hint(c))
        fprintf(out, "  Often: %s.\n", case_hint(c));
    print_deviation(out, c->outcome.failure.blame.deviation, c->status == ALLOWED);
    if (c->again)
        fprintf(out, "  Again: %s\n", c->again);
}

static char *printable_word(const char *path)
{
    g_autofree char *quoted = cli_shell_word(path);
    return cli_printable(quoted);
}

static void print_recurrence(FILE *out, const finding *found)
{
    if (found->tries && found->program && !found->repeats)
        fputs("  It did not fail again in a new process, so it may take luck, or earlier calls.\n",
              out);
    else if (found->tries && found->program)
        fprintf(out, "  Reproduced %u of %u times%s.\n", found->repeats, found->tries,
                found->is_shrunk ? "" : "; there was no time to shrink it all the way");
    else if (found->tries && found->failure.violation != CT_MISSING_METHOD)
        fprintf(out, "  It has no schedule to replay. Its case failed again %u of %u times.\n",
                found->repeats, found->tries);
}

void print_finding(FILE *out, const report *r, const case_report *leader, bool colour)
{
    const finding *found = leader->found;
    const case_report view = finding_view(leader);
    print_failure(out, &view, colour);
    g_autofree char *words = subject_words(r->store);
    g_autofree char *file = printable_word(found->path ? found->path : "");
    bool is_untold = found->path && !(leader->def == &leader->lone && leader->again);
    if (is_untold && found->program)
        fprintf(out, "  Saved: cachetest replay %s %s\n", words, file);
    else if (is_untold && found->failure.violation == CT_LEAK)
        fprintf(out, "  Saved: %s, one round of its calls\n", file);
    else if (is_untold)
        fprintf(out, "  Saved: cachetest check %s\n", file);
    if (found->hung && strcmp(found->failure.remark, leader->outcome.failure.remark) != 0)
        fprintf(out, "  At first: %s. Later tries wait less.\n", leader->outcome.failure.message);
    print_recurrence(out, found);
}

static char *text_of(const report *r, const case_report *c)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (r)
        print_finding(out, r, c, false);
    else
        print_failure(out, c, false);
    fclose(out);
    return text;
}

char *failure_text(const case_report *c)
{
    return text_of(NULL, c);
}

char *case_text(const report *r, const case_report *c)
{
    GString *text = g_string_new(NULL);
    EACH_OUTCOME (r, each) {
        bool is_told = each->status != PASSED && each->status != SKIPPED;
        g_autofree char *more =
            is_told && g_str_equal(each->def->id, c->def->id) ? failure_text(each) : NULL;
        g_string_append(text, more ? more : "");
    }
    return g_string_free(text, FALSE);
}

char *finding_text(const report *r, const case_report *leader)
{
    return text_of(r, leader);
}

void print_lone_cases(FILE *out, const report *r)
{
    const char *fail = cli_wants_colour(out) ? cli_fail_label() : "FAIL";
    EACH_OUTCOME (r, c) {
        const char *message = c->outcome.failure.message;
        if (c->found) {
            g_autofree char *file = printable_word(c->def->id);
            fprintf(out, "%s %s   most likely promise \"%s\"\n",
                    c->status == ALLOWED ? "ALLOWED" : fail, file, c->promise);
            print_finding(out, r, c, cli_wants_colour(out));
            fputc('\n', out);
        } else if (*message) {
            g_autofree char *label = g_ascii_strup(case_status_name(c->status), -1);
            fprintf(out, "%s %s   %s\n", c->status == FAILED ? fail : label, c->def->id, message);
        }
    }
}
