#include "report/fitness.h"
#include "report/formats.h"
#include "suite/suite.h"

#include <string.h>

enum {
    LISTED_FAILURES = 8, /* of one finding */
    LISTED_DEVIANTS = 2,
    LISTED_SKIPS = 3, /* of one promise, for one reason */
    PAGE_WIDTH = 100
};

typedef struct text_report {
    FILE *out;
    bool colour;
} text_report;

static void print_label(const text_report *text, case_status status, int width, const char *label)
{
    static const char *const colours[CASE_STATUS_COUNT] = {"32", "1;31", "2",    "33",
                                                           "33", "1;31", "1;31", "33"};
    if (text->colour)
        fprintf(text->out, "\033[%sm%-*s\033[0m", colours[status], width, label);
    else
        fprintf(text->out, "%-*s", width, label);
}

static void print_promises(const text_report *text, const report *r)
{
    static const char *const labels[] = {"kept",   "BROKEN", "-", "undecided",
                                         "broken", "kept",   "-", "deviates"};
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

static void print_cases_like(FILE *out, const report *r, const case_report *shown)
{
    list items = {out, (int)strlen("  Also broke: "), 0};
    size_t others = 0;
    size_t most = shown->found->cause.deviation ? LISTED_DEVIANTS : LISTED_FAILURES;
    EACH_OUTCOME (r, c) {
        if (!case_follows(r, c, shown->leader) || c->status != shown->status || c == shown ||
            ++others > most)
            continue;
        fputs(items.column ? "" : "  Also broke: ", out);
        add_item(&items, c->def->id);
    }
    g_autofree char *rest = g_strdup_printf("and %zu more", others - most);
    if (others > most)
        add_item(&items, rest);
    fputs(others ? "\n" : "", out);
}

/* A known failure is no news, so the first of its kind that fails the run speaks for itself. */
static const case_report *case_to_show(const report *r, const case_report *leader)
{
    EACH_OUTCOME (r, c) {
        if (c->leader == leader && c->status == FAILED)
            return leader->status == FAILED ? leader : c;
    }
    return leader->status == ALLOWED ? leader : NULL;
}

static void print_name(FILE *out, const report *r, const case_report *leader)
{
    g_autofree char *common = report_in_common(r, leader);
    fprintf(out, "  Finding: %s%s%s\n", leader->name, common ? ". Each of its cases has: " : "",
            common ? common : "");
}

static void print_findings(const text_report *text, const report *r)
{
    EACH_FINDING (r, leader) {
        const case_report *c = case_to_show(r, leader);
        if (!c)
            continue;
        print_label(text, c->status, 0, c->status == ALLOWED ? "ALLOWED" : "FAIL");
        fprintf(text->out, " %s   promise \"%s\": %s\n", c->def->id, c->promise, c->def->claim);
        if (c == leader) {
            print_finding(text->out, r, c, text->colour);
        } else {
            print_failure(text->out, c, text->colour);
            fprintf(text->out, "  It looks like the known failure %s.\n", leader->def->id);
        }
        print_cases_like(text->out, r, c);
        if (!leader->found->cause.deviation) /* whose name has been said */
            print_name(text->out, r, leader);
        fputc('\n', text->out);
    }
    g_autofree char *common = report_in_common(r, NULL);
    if (common && r->findings->len > 1 && r->counts[FAILED])
        fprintf(text->out, "Every failure has: %s\n\n", common);
}

static void print_other_troubles(const text_report *text, const report *r)
{
    bool any = false;
    EACH_CASE (r, c) {
        if (c->status != UNEXPECTED_PASS && c->status != UNEXPECTED_SKIP && c->status != UNDECIDED)
            continue;
        print_label(text, c->status, 0, c->status == UNDECIDED ? "UNDECIDED" : "FAIL");
        fprintf(text->out, " %-34s %s\n", c->def->id, c->outcome.failure.message);
        any = true;
    }
    fputs(any ? "\n" : "", text->out);
}

static bool skipped_for(const case_report *c, const char *reason)
{
    return c->status == SKIPPED && strcmp(c->outcome.failure.message, reason) == 0;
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
        if (c->status == SKIPPED && g_hash_table_add(reasons, (void *)c->outcome.failure.message))
            print_skips_for(out, r, c->outcome.failure.message);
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

static bool leave_the_same_unchecked(const fitness *a, const fitness *b)
{
    return a->unchecked_count == b->unchecked_count &&
           memcmp(a->unchecked, b->unchecked, sizeof a->unchecked) == 0;
}

static void print_fitness(const text_report *text, const report *r)
{
    fitness told = {0};
    fputs("\nFit for\n", text->out);
    for (size_t use = 0; use < USE_COUNT; use++) {
        fitness fit = report_fitness(r, use);
        bool is_open = !fit.reason[0] || (r->required >> use & 1 && !g_str_equal(fit.answer, "no"));
        bool is_told = is_open && fit.unchecked_count && leave_the_same_unchecked(&fit, &told);
        fprintf(text->out, "  %-23s ", fit.use);
        print_label(text, fit.reason[0] ? SKIPPED : PASSED, 0, fit.answer);
        fprintf(text->out, "%s%s%s%s\n", fit.reason[0] ? ": " : "", fit.reason,
                is_told ? ", with the same unchecked" : "",
                r->required >> use & 1 ? " (required)" : "");
        for (size_t i = 0; is_open && !is_told && i < fit.unchecked_count; i++)
            fprintf(text->out, "    unchecked: %s\n", fit.unchecked[i]);
        told = is_open ? fit : told;
    }
}

/* Its findings and what it is fit for then say all that its author needs, on one screen. */
static bool only_deviates(const report *r)
{
    bool only = r->whole && r->findings->len;
    EACH_FINDING (r, leader)
        only &= leader->found->cause.deviation && case_to_show(r, leader);
    return only;
}

static bool is_about_what_it_lacks(const report *r, const case_report *c)
{
    unsigned extras = ct_extras_of(c->def);
    return c->status == SKIPPED &&
           ((extras && !r->facts.has[__builtin_ctz(extras)]) ||
            (c->def->needs & CT_WITH_FOREVER && !(r->facts.traits.flags & CACHE_FOREVER)));
}

/* A store hears nothing of the extras that it lacks, unless the run asked about nothing else. */
static report without_absent_extras(const report *r, GPtrArray *cases)
{
    report rest = *r;
    rest.cases = cases;
    EACH_CASE (r, c) {
        if (is_about_what_it_lacks(r, c))
            rest.counts[SKIPPED]--;
        else
            g_ptr_array_add(cases, (void *)c);
    }
    return cases->len ? rest : *r;
}

void print_notes(FILE *out, const report *r, const char *margin)
{
    EACH_NOTE(r, habit)
    fprintf(out, "%s%s: %s\n", margin, ct_habit_name(habit), r->notes[habit]);
}

void report_text(FILE *out, const report *whole)
{
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    const report shown = without_absent_extras(whole, cases);
    const report *r = &shown;
    const text_report *text = &(text_report){out, cli_wants_colour(out)};
    g_autofree char *claims = report_claims(r);
    g_autofree char *coverage = report_coverage(r);
    g_autofree char *tally = report_counts_text(r->counts);
    g_autofree char *verdict = g_ascii_strup(report_verdict(r), -1);
    int status = report_exit_status(r);

    print_findings(text, r);
    print_other_troubles(text, r);
    if (!only_deviates(r)) {
        print_promises(text, r);
        print_skips(text->out, r);
        fputc('\n', text->out);
    }
    fprintf(text->out, "Claims:   %s\n", claims);
    if (!only_deviates(r))
        print_techniques(text->out, r);
    fprintf(text->out, "Depth:    %s\n", depth_names[r->store->depth]);
    fprintf(text->out, "Programs: %s\n", coverage);
    print_notes(text->out, r, "Note:     ");
    if (r->whole || r->required)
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
