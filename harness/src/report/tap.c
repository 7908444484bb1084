#include "report/formats.h"

static void print_case(FILE *out, const report *r, size_t number, const case_report *c)
{
    bool ok = c->status == PASSED || c->status == SKIPPED || c->status == ALLOWED;
    g_autoptr(GString) id = g_string_new(c->def->id); /* a file's name may have anything in it */
    g_string_replace(id, "\\", "\\\\", 0);
    g_string_replace(id, "#", "\\#", 0);
    fprintf(out, "%s %zu - %s", ok ? "ok" : "not ok", number, id->str);
    if (c->status == SKIPPED)
        fprintf(out, " # SKIP %s", c->outcome.failure.message);
    fputs(c->status == KNOWN_FAILURE ? " # TODO known to fail\n" : "\n", out);

    g_autofree char *details = case_text(r, c);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(details), "\n", -1);
    for (char **line = lines; *line; line++)
        fprintf(out, "#%s\n", *line);
}

void report_tap(FILE *out, const report *r)
{
    fprintf(out, "TAP version 13\n1..%u\n", r->cases->len);
    size_t number = 0;
    EACH_CASE (r, c)
        print_case(out, r, ++number, c);
    print_notes(out, r, "# Note: ");
    fprintf(out, "# %s %s, seed %" G_GUINT64_FORMAT "\n", report_verdict(r), r->facts.name,
            r->store->seed);
}
