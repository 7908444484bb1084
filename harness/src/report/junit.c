#include "report/formats.h"

/* The format is markup, and its strings are escaped. */
#define PRINT_XML(out, ...)                                             \
    do {                                                                \
        g_autofree char *markup = g_markup_printf_escaped(__VA_ARGS__); \
        fputs(markup, out);                                             \
    } while (0)

static void print_case(FILE *out, const report *r, const case_report *c)
{
    PRINT_XML(out, "    <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">", c->promise,
              c->def->id, c->seconds);
    g_autofree char *details = case_text(r, c);
    if (case_fails_the_run(c))
        PRINT_XML(out, "<failure message=\"%s\">%s</failure>", c->outcome.failure.message, details);
    else if (c->status == UNDECIDED)
        PRINT_XML(out, "<error message=\"%s\"/>", c->outcome.failure.message);
    else if (c->status == ALLOWED)
        PRINT_XML(out, "<system-out>%s</system-out>", details);
    else if (c->status != PASSED)
        PRINT_XML(out, "<skipped message=\"%s%s\"/>",
                  c->status == KNOWN_FAILURE ? "known to fail: " : "", c->outcome.failure.message);
    fputs("</testcase>\n", out);
}

void report_junit(FILE *out, const report *r)
{
    PRINT_XML(out,
              "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
              "  <testsuite name=\"cachetest %s\" tests=\"%u\" failures=\"%zu\" errors=\"%zu\" "
              "skipped=\"%zu\" time=\"%.3f\">\n"
              "    <properties><property name=\"seed\" value=\"%" G_GUINT64_FORMAT
              "\"/><property name=\"depth\" value=\"%s\"/></properties>\n",
              r->facts.name, r->cases->len, report_failures(r), r->counts[UNDECIDED],
              r->counts[SKIPPED] + r->counts[KNOWN_FAILURE], r->seconds, r->store->seed,
              depth_names[r->store->depth]);
    EACH_CASE (r, c)
        print_case(out, r, c);
    fputs("    <system-out>", out);
    EACH_NOTE(r, habit)
    PRINT_XML(out, "Note: %s: %s\n", ct_habit_name(habit), r->notes[habit]);
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
}
