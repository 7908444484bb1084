#include "report/fitness.h"
#include "report/formats.h"
#include "run/suite.h"

#include <string.h>

enum {
    SHOWN_OF_A_PROMISE = 2,
    LISTED_FAILURES = 12,
    LISTED_SKIPS = 3, /* of one promise, for one reason */
    PAGE_WIDTH = 100
};

static void print_label(const text_report *text, case_status status, int width, const char *label)
{
    static const char *const colours[CASE_STATUS_COUNT] = {"32", "1;31", "2", "33", "33", "1;31"};
    if (text->colour)
        fprintf(text->out, "\033[%sm%-*s\033[0m", colours[status], width, label);
    else
        fprintf(text->out, "%-*s", width, label);
}

void print_failure(FILE *out, const case_report *c, bool colour)
{
    ct_exhibit_print(out, &c->outcome.exhibit, colour);
    if (!ct_exhibit_culprit(&c->outcome.exhibit))
        fprintf(out, "  Found: %s\n", c->outcome.message);

    g_auto(GStrv) lines = g_strsplit(c->last_words ? c->last_words : "", "\n", -1);
    for (char **line = lines; line[0] && line[1]; line++)
        fprintf(out, "%s    | %s\n", line == lines ? "  It printed:\n" : "", *line);
    if (case_often(c))
        fprintf(out, "  Often: %s.\n", case_often(c));
    if (c->again)
        fprintf(out, "  Again: %s\n", c->again);
}

char *failure_text(const case_report *c)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    print_failure(out, c, false);
    fclose(out);
    return text;
}

void text_report_case(text_report *text, const case_report *c)
{
    size_t alike = 0;
    for (size_t i = 0; i < text->shown_count; i++)
        alike += text->shown[i]->promise == c->promise;
    if (c->status != FAILED || text->shown_count == CT_COUNT(text->shown) ||
        alike == SHOWN_OF_A_PROMISE)
        return;
    text->shown[text->shown_count++] = c;
    print_label(text, FAILED, 0, "FAIL");
    fprintf(text->out, " %s   promise \"%s\": %s\n", c->def->id, c->promise, c->def->claim);
    print_failure(text->out, c, text->colour);
    fputc('\n', text->out);
    fflush(text->out);
}

static bool was_shown(const text_report *text, const case_report *c)
{
    for (size_t i = 0; i < text->shown_count; i++) {
        if (text->shown[i] == c)
            return true;
    }
    return false;
}

static void print_other_troubles(const text_report *text, const report *r)
{
    size_t failures = 0;
    bool any = false;
    EACH_CASE (r, c) {
        bool trouble = case_fails_the_run(c) || c->status == UNDECIDED;
        if (!trouble || was_shown(text, c) || (c->status == FAILED && ++failures > LISTED_FAILURES))
            continue;
        print_label(text, c->status, 0, c->status == UNDECIDED ? "UNDECIDED" : "FAIL");
        fprintf(text->out, " %-34s %s\n", c->def->id,
                c->status == FAILED && !c->died ? c->def->claim : c->outcome.message);
        any = true;
    }
    if (failures > LISTED_FAILURES)
        fprintf(text->out, "... and %zu more; --format json and --html have them all\n",
                failures - LISTED_FAILURES);
    fputs(any ? "\n" : "", text->out);
}

static void print_promises(const text_report *text, const report *r)
{
    static const char *const labels[] = {"kept", "BROKEN", "-", "undecided", "broken", "kept"};
    for (const ct_promise *promise = ct_promises; promise->id; promise++) {
        size_t counts[CASE_STATUS_COUNT];
        case_status status = report_promise(r, promise->id, counts);
        g_autofree char *tally = report_counts_text(counts);
        if (!*tally)
            continue;
        fprintf(text->out, "  %-9s ", promise->id);
        print_label(text, status, 9, labels[status]);
        fprintf(text->out, " %s\n", tally);
    }
}

/* A list that wraps under its first item. */
typedef struct list {
    FILE *out;
    int indent;
    int column;
} list;

static void add_item(list *items, const char *item)
{
    bool first = items->column == 0;
    bool wraps = !first && items->column + (int)strlen(item) + 3 > PAGE_WIDTH;
    fputs(first ? "" : wraps ? ",\n" : ", ", items->out);
    items->column = first || wraps ? items->indent : items->column + 2;
    fprintf(items->out, "%*s%s", wraps ? items->indent : 0, "", item);
    items->column += (int)strlen(item);
}

static bool skipped_for(const case_report *c, const char *reason)
{
    return c->status == SKIPPED && strcmp(c->outcome.message, reason) == 0;
}

static size_t count_skipped_for(const report *r, const char *promise, const char *reason)
{
    size_t count = 0;
    EACH_CASE (r, c)
        count += c->promise == promise && skipped_for(c, reason);
    return count;
}

static void print_skips_for(FILE *out, const report *r, const char *reason)
{
    g_autoptr(GHashTable) summed_up = g_hash_table_new(NULL, NULL);
    list items = {out, 4, 0};
    fprintf(out, "  %s:\n    ", reason);
    EACH_CASE (r, c) {
        if (!skipped_for(c, reason))
            continue;
        size_t alike = count_skipped_for(r, c->promise, reason);
        g_autofree char *sum = g_strdup_printf("%zu of %s/*", alike, c->promise);
        if (alike <= LISTED_SKIPS)
            add_item(&items, c->def->id);
        else if (g_hash_table_add(summed_up, (void *)c->promise))
            add_item(&items, sum);
    }
    fputc('\n', out);
}

static void print_skips(FILE *out, const report *r)
{
    g_autoptr(GHashTable) reasons = g_hash_table_new(g_str_hash, g_str_equal);
    fputs(r->counts[SKIPPED] ? "\nSkipped, as\n" : "", out);
    EACH_CASE (r, c) {
        if (c->status == SKIPPED && g_hash_table_add(reasons, (void *)c->outcome.message))
            print_skips_for(out, r, c->outcome.message);
    }
}

static void print_techniques(FILE *out, const report *r)
{
    list items = {out, (int)strlen("In force: "), 0};
    for (ct_technique technique = 0; technique < CT_TECHNIQUE_COUNT; technique++) {
        if (!report_technique(r, technique).used)
            continue;
        fputs(items.column ? "" : "In force: ", out);
        add_item(&items, ct_technique_name(technique));
    }
    fputs(items.column ? "\n" : "", out);
    for (ct_technique technique = 0; technique < CT_TECHNIQUE_COUNT; technique++) {
        ct_technique_use use = report_technique(r, technique);
        if (use.obstacle[0])
            fprintf(out, "%s %s (%s)\n",
                    use.used ? "In part: " : "Without: ", ct_technique_name(technique),
                    use.obstacle);
    }
}

static void print_fitness(const text_report *text, const report *r)
{
    fputs("\nFit for\n", text->out);
    for (size_t use = 0; use < USE_COUNT; use++) {
        fitness fit = report_fitness(r, use);
        fprintf(text->out, "  %-23s ", fit.use);
        print_label(text, fit.reason[0] ? SKIPPED : PASSED, 0, fit.answer);
        fprintf(text->out, "%s%s\n", fit.reason[0] ? ": " : "", fit.reason);
    }
}

void text_report_end(const text_report *text, const report *r)
{
    g_autofree char *claims = report_claims(r);
    g_autofree char *tally = report_counts_text(r->counts);
    g_autofree char *verdict = g_ascii_strup(report_verdict(r), -1);
    int status = report_exit_status(r);

    print_other_troubles(text, r);
    print_promises(text, r);
    print_skips(text->out, r);
    fprintf(text->out, "\nClaims:   %s\n", claims);
    print_techniques(text->out, r);
    if (r->whole)
        print_fitness(text, r);
    fputc('\n', text->out);
    print_label(text,
                status == EXIT_KEPT     ? PASSED
                : status == EXIT_BROKEN ? FAILED
                                        : UNDECIDED,
                0, verdict);
    fprintf(text->out, " %s: %s in %.1f s, seed %" G_GUINT64_FORMAT "\n", r->facts.name, tally,
            r->seconds, r->store->seed);
}

void report_text(FILE *out, const report *r)
{
    text_report text = {out};
    EACH_CASE (r, c)
        text_report_case(&text, c);
    text_report_end(&text, r);
}
