/* A run's report as a page. */
#include "report/fitness.h"
#include "report/formats.h"
#include "report/html.h"
#include "suite/suite.h"

static void add_fitness(GString *page, const report *r)
{
    html_add(page, "<h2>Fit for</h2>\n<table>\n");
    for (size_t use = 0; use < USE_COUNT; use++) {
        fitness fit = report_fitness(r, use);
        html_add(page, "<tr><td>%s</td><td>", fit.use);
        html_status(page, fit.answer);
        html_add(page, "</td><td class=\"faint\">%s", fit.reason);
        for (size_t i = 0; !fit.reason[0] && i < fit.unchecked_count; i++)
            html_add(page, "Unchecked: %s<br>", fit.unchecked[i]);
        html_add(page, "</td></tr>\n");
    }
    html_add(page, "</table>\n");
}

static void add_failure(GString *page, const case_report *c)
{
    html_add(page, "<h3>");
    html_status(page, case_status_name(c->status));
    html_add(page, "%s</h3>\n", c->def->id);
    if (*c->def->claim)
        html_add(page, "<p>Promise <b>%s</b>: %s.</p>\n", c->promise, c->def->claim);
    html_counterexample(page, &c->outcome.failure.counterexample, "#");
    if (!ct_failing_line(&c->outcome.failure.counterexample))
        html_add(page, "<p class=\"message\">%s</p>\n", c->outcome.failure.message);
    if (c->outcome.failure.stacks[0])
        html_add(page, "<p><code>%s</code></p>\n", c->outcome.failure.stacks);
    if (c->last_words)
        html_add(page, "<p>It printed:<br><code>%s</code></p>\n", c->last_words);
    if (case_hint(c))
        html_add(page, "<p><b>Often:</b> %s.</p>\n", case_hint(c));
    html_deviation(page, c->outcome.failure.blame.deviation);
    if (c->again)
        html_add(page, "<p><b>Again:</b> <code>%s</code></p>\n", c->again);
}

static void add_finding(GString *page, const report *r, const case_report *leader)
{
    const finding *found = leader->found;
    const case_report view = finding_view(leader);
    html_add(page, "<article>\n");
    add_failure(page, &view);
    if (found->path)
        html_add(page, "<p><b>Saved:</b> <code>%s</code></p>\n", found->path);
    if (found->tries)
        html_add(page, "<p>Reproduced %zu of %zu times.</p>\n", (size_t)found->repeats,
                 (size_t)found->tries);
    g_autofree char *common = report_in_common(r, leader);
    html_add(page, "<p><b>Finding:</b> %s</p>\n", leader->name);
    if (common)
        html_add(page, "<p><b>Each of its cases has:</b> %s.</p>\n", common);
    html_add(page, "<p><b>It broke:</b>");
    EACH_OUTCOME (r, c) {
        if (c->leader == leader)
            html_add(page, " <a href=\"#%s\">%s</a>", c->def->id, c->def->id);
    }
    html_add(page, "</p>\n</article>\n");
}

static bool is_trouble(const case_report *c)
{
    return c->status != PASSED && c->status != SKIPPED;
}

static void add_promise(GString *page, const report *r, const ct_promise *promise)
{
    size_t counts[CASE_STATUS_COUNT];
    case_status status = report_promise(r, promise->id, counts);
    g_autofree char *tally = report_counts_text(counts);
    if (!*tally)
        return;
    html_add(page, "<details><summary>");
    html_status(page, case_status_name(status));
    html_add(page, "<b>%s</b> <span class=\"faint\">%s</span></summary>\n<p>%s</p>\n<table>\n",
             promise->id, tally, promise->text);
    EACH_CASE (r, c) {
        if (c->promise != promise->id)
            continue;
        html_add(page, "<tr><td>");
        html_status(page, case_status_name(c->status));
        if (is_trouble(c))
            html_add(page, "</td><td><a href=\"#%s\">%s</a>", c->def->id, c->def->id);
        else
            html_add(page, "</td><td>%s", c->def->id);
        html_add(page, "</td><td class=\"faint\">%s</td></tr>\n",
                 c->status == SKIPPED ? c->outcome.failure.message : c->def->claim);
    }
    html_add(page, "</table></details>\n");
}

static void add_techniques(GString *page, const report *r)
{
    html_add(page, "<h2>Ways of searching</h2>\n<table>\n");
    for (ct_technique technique = 0; technique < CT_TECHNIQUE_COUNT; technique++) {
        ct_technique_use use = report_technique(r, technique);
        html_add(page, "<tr><td>%s</td><td>", ct_technique_name(technique));
        html_status(page, use.used ? "yes" : "no");
        html_add(page, "</td><td class=\"faint\">%s</td></tr>\n",
                 use.used || use.obstacle[0] ? use.obstacle : "no case had a use for it");
    }
    html_add(page, "</table>\n");
}

void report_html(FILE *out, const report *r)
{
    g_autofree char *tally = report_counts_text(r->counts);
    g_autofree char *claims = report_claims(r);
    g_autofree char *coverage = report_coverage(r);
    g_autofree char *seconds = g_strdup_printf("%.1f", r->seconds);
    GString *page = html_begin(report_verdict(r), r->facts.name);
    html_add(page, "<p class=\"faint\">%s in %s s, seed %zu</p>\n<p>Claims: %s.</p>\n", tally,
             seconds, (size_t)r->store->seed, claims);
    html_add(page, "<p>Depth: %s.</p>\n<p>Programs: %s.</p>\n", depth_names[r->store->depth],
             coverage);
    EACH_NOTE(r, habit)
    html_add(page, "<p><b>Note:</b> %s: %s.</p>\n", ct_habit_name(habit), r->notes[habit]);
    add_fitness(page, r);
    if (r->findings->len)
        html_add(page, "<h2>Findings</h2>\n");
    EACH_FINDING (r, c)
        add_finding(page, r, c);
    if (r->cases->len > r->counts[PASSED] + r->counts[SKIPPED])
        html_add(page, "<h2>Failures</h2>\n");
    EACH_CASE (r, c) {
        if (!is_trouble(c))
            continue;
        html_add(page, "<article id=\"%s\">\n", c->def->id);
        add_failure(page, c);
        html_add(page, "</article>\n");
    }
    html_add(page, "<h2>Promises</h2>\n");
    for (const ct_promise *promise = ct_promises; promise->id; promise++)
        add_promise(page, r, promise);
    add_promise(page, r, &(ct_promise){replay_heading, "Files that were replayed."});
    add_techniques(page, r);
    html_end(page, out);
}
