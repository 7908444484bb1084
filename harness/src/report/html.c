#include "report/html.h"

#include "base/base.h"
#include "terminal/cli.h"

static const char style[] =
    ":root { color-scheme: light dark; --ink: #1c2128; --faint: #59636e; --paper: #fff;\n"
    "  --panel: #f5f7f9; --rule: #d5dbe1; --bar: #5b7fa6;\n"
    "  --pass: #17692f; --fail: #c01c28; --open: #855c00; --blame: #fdecec }\n"
    "@media (prefers-color-scheme: dark) { :root { --ink: #e3e8ee; --faint: #9aa5b1;\n"
    "  --paper: #12161b; --panel: #1b2128; --rule: #343d48; --bar: #7ba3cf;\n"
    "  --pass: #5cc97a; --fail: #ff8a85; --open: #e0b341; --blame: #38201f } }\n"
    "body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);\n"
    "  max-width: 72rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }\n"
    "h1 { font-size: 1.6rem } h2 { font-size: 1.2rem; margin-top: 2rem }\n"
    "h3 { font-size: 1rem; margin: 0 } a { color: inherit }\n"
    "code, .calls td { font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap }\n"
    "article { border: 1px solid var(--rule); border-radius: 6px; padding: 1rem; margin: 1rem 0 }\n"
    "article > :last-child { margin-bottom: 0 } .message { white-space: pre-wrap }\n"
    "details { border-top: 1px solid var(--rule); padding: .4rem 0 } summary { cursor: pointer }\n"
    "details table { margin: .4rem 0 .4rem 1rem } table { border-collapse: collapse }\n"
    "th, td { text-align: left; vertical-align: baseline; padding: .2rem .8rem .2rem 0 }\n"
    "th { overflow-wrap: normal } th, footer, .faint { color: var(--faint); font-weight: 400 }\n"
    "footer { margin-top: 2rem; font-size: 13px }\n"
    ".status { color: var(--open); border: 1px solid; border-radius: 4px; padding: 0 .4em;\n"
    "  font-size: .8em; font-weight: 600; text-transform: uppercase; white-space: nowrap }\n"
    ".pass, .yes { color: var(--pass) } .fail { color: var(--fail) }\n"
    ".skip, .no { color: var(--faint) }\n"
    ".calls { overflow-x: auto; background: var(--panel); border-radius: 6px; padding: .4rem 0 }\n"
    ".calls table { width: 100%; min-width: 44rem } .calls th { font-size: 13px }\n"
    ".calls th, .calls td { padding: .25rem .7rem } .calls .short { white-space: pre; width: 0 }\n"
    ".culprit { background: var(--blame) } .remark { font-family: system-ui, sans-serif }\n"
    ".remark { color: var(--faint) } .culprit .remark { color: var(--fail); font-weight: 600 }\n"
    ".track { width: 22%; min-width: 9rem } .call { min-width: 15rem }\n"
    ".bar { height: .8em; min-width: 3px; border-radius: 3px; background: var(--bar) }\n"
    ".culprit .bar { background: var(--fail) }\n"
    ".endless { mask-image: linear-gradient(to right, #000 40%, transparent) }\n";

void html_add(GString *page, const char *format, ...)
{
    /* GLib's escaping takes valid UTF-8, so each argument is cleaned on its own first. */
    va_list args;
    va_start(args, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%') {
            g_string_append_c(page, *at);
        } else if (g_str_has_prefix(at, "%s")) {
            g_autofree char *printable = cli_printable(va_arg(args, const char *));
            g_autofree char *escaped = g_markup_escape_text(printable, -1);
            g_string_append(page, escaped);
            at += strlen("s");
        } else {
            g_assert(g_str_has_prefix(at, "%zu"));
            g_string_append_printf(page, "%zu", va_arg(args, size_t));
            at += strlen("zu");
        }
    }
    va_end(args);
}

void html_status(GString *page, const char *status)
{
    html_add(page, "<span class=\"status %s\">%s</span> ", status, status);
}

GString *html_begin(const char *verdict, const char *subject)
{
    GString *page = g_string_new(NULL);
    html_add(page,
             "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" "
             "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
             "<title>cachetest: %s: %s</title>\n",
             verdict, subject);
    g_string_append_printf(page, "<style>\n%s</style>\n</head>\n<body>\n<h1>", style);
    html_status(page, verdict);
    html_add(page, "%s</h1>\n", subject);
    return page;
}

/* A bar runs a little past its end, so that calls that touch are seen to overlap. */
static void add_bar(GString *page, const ct_counterexample *counterexample, const ct_line *line)
{
    size_t span = 4 * ct_counterexample_rank(counterexample, INT64_MAX) + 1;
    size_t from = 4 * ct_counterexample_rank(counterexample, line->start);
    size_t to = 4 * ct_counterexample_rank(counterexample, MAX(line->start, line->end)) + 1;
    g_string_append_printf(page,
                           "<td class=\"track\"><div class=\"bar%s\" "
                           "style=\"margin-left:%.1f%%;width:%.1f%%\"></div></td>",
                           line->end == INT64_MAX ? " endless" : "",
                           100.0 * (double)from / (double)span,
                           100.0 * (double)(to - from) / (double)span);
}

typedef struct columns {
    bool number;
    bool who;
    bool at;
} columns;

static void add_call(GString *page, const ct_counterexample *counterexample, columns shown,
                     const ct_line *line)
{
    char number[24] = "";
    if (line->number)
        CT_FORMAT(number, "%" G_GUINT64_FORMAT, line->number);
    g_string_append(page, line->failing ? "<tr class=\"culprit\">" : "<tr>");
    if (shown.number)
        html_add(page, "<td class=\"short faint\">%s</td>", number);
    if (shown.who)
        html_add(page, "<td class=\"short\">%s</td>", line->who);
    if (counterexample->timeline)
        add_bar(page, counterexample, line);
    html_add(page, "<td class=\"call\"><b>%s</b> %s %s", line->method, line->key, line->args);
    if (line->place[0])
        html_add(page, "<div class=\"faint\">%s</div>", line->place);
    g_string_append(page, "</td>");
    if (shown.at)
        html_add(page, "<td class=\"short\">%s</td>", line->at);
    html_add(page, "<td>%s<div class=\"remark\">%s</div></td></tr>\n", line->answer, line->remark);
}

void html_counterexample(GString *page, const ct_counterexample *counterexample,
                         const char *numbering)
{
    if (!counterexample->count)
        return;
    const ct_line *end = counterexample->lines + counterexample->count;
    columns shown = {0};
    for (const ct_line *line = counterexample->lines; line < end; line++) {
        shown.number |= line->number != 0;
        shown.who |= line->who[0] != '\0';
        shown.at |= line->at[0] != '\0';
    }

    g_string_append(page, "<div class=\"calls\"><table>\n<tr>");
    const char *headings[] = {shown.number ? numbering : NULL,
                              shown.who ? "caller" : NULL,
                              counterexample->timeline ? "what overlaps (not to scale)" : NULL,
                              "call",
                              shown.at ? "now" : NULL,
                              "answer"};
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++) {
        if (headings[i])
            html_add(page, "<th>%s</th>", headings[i]);
        count += headings[i] != NULL;
    }
    g_string_append(page, "</tr>\n");
    for (const ct_line *line = counterexample->lines; line < end; line++) {
        if (ct_line_is_note(line))
            html_add(page, "<tr><td class=\"faint\" colspan=\"%zu\">%s</td></tr>\n", count,
                     line->args);
        else
            add_call(page, counterexample, shown, line);
    }
    g_string_append(page, "</table></div>\n");
    if (counterexample->legend[0])
        html_add(page, "<p class=\"faint\"><code>%s</code></p>\n", counterexample->legend);
}

void html_deviation(GString *page, ct_deviation deviation)
{
    if (deviation)
        html_add(page,
                 "<p><b>Deviation:</b> the store %s. <code>--allow %s</code> accepts it.</p>\n",
                 ct_deviation_rows[deviation].habit, ct_deviation_name(deviation));
}

void html_end(GString *page, FILE *out)
{
    fprintf(out, "%s<footer>cachetest " CACHETEST_VERSION "</footer>\n</body>\n</html>\n",
            page->str);
    g_string_free(page, TRUE);
}
