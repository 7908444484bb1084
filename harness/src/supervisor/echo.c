/* --verbose: each call and each line that the store prints, under the name of its job. */
#include "supervisor/secrets.h"
#include "supervisor/slots.h"
#include "terminal/cli.h"
#include "terminal/progress.h"

#include <string.h>

enum {
    LONGEST_LINE = 64 * CT_KIB
};

static void show(session *s, const slot *busy, GString *shown, const char *margin, char *line)
{
    if (s->hurries) /* the shrinker's tries */
        return;
    if (s->echoed != busy)
        g_string_append_printf(shown, "%s:\n", busy->def->id);
    s->echoed = busy;
    secrets_scrub(s->secrets, line);
    g_autofree char *printable = cli_printable(line);
    g_string_append_printf(shown, "%s%s\n", margin, printable);
}

/* A call may follow on the same line, if the store did not end its own. */
static void take_line(session *s, slot *busy, GString *shown, char *line)
{
    char *call = strstr(line, CT_NARRATION);
    if (call)
        *call = '\0';
    if (call != line) {
        g_string_append_printf(busy->worker.printed, "%s\n", line);
        show(s, busy, shown, "  | ", line);
    }
    if (call)
        show(s, busy, shown, "  ", call + strlen(CT_NARRATION));
}

void slot_echo(session *s, slot *busy, bool has_ended)
{
    GString *pending = busy->worker.unechoed;
    if (!pending || !busy->def)
        return;
    g_autoptr(GString) shown = g_string_new(NULL);
    char *line = pending->str;
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        take_line(s, busy, shown, line);
    }
    if (*line && (has_ended || strlen(line) > LONGEST_LINE)) {
        size_t length = strlen(line);
        take_line(s, busy, shown, line);
        line += length;
    }
    g_string_erase(pending, 0, line - pending->str);
    if (shown->len)
        progress_hide();
    fputs(shown->str, stderr);
    s->echoed = has_ended && s->echoed == busy ? NULL : s->echoed;
}
