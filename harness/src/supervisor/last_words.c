#include "supervisor/last_words.h"

#include <glib.h>
#include <stdbool.h>

enum {
    SHOWN_LINES = 12,
    SHOWN_WIDTH = 200,
    LONGEST_STACK = 50 /* an error from further back is one that the store got over */
};

/* How the report of a memory checker, or of Go's or Rust's runtime, begins. */
#define REPORT                                                                          \
    "^==\\d+== ?(?!Warning|Thread \\d)\\S|: runtime error: |^WARNING: ThreadSanitizer|" \
    "^panic: |^fatal error: |^thread '.* panicked at "

/* How a shell, a compiler or an interpreter names an error that ended the program. */
#define CAUSE                                                                     \
    ": (not found|Permission denied)$|^[\\w.]*(Error|Exception)( \\[\\w+\\])?: |" \
    "^Exception in thread |^(PHP )?(Fatal|Parse) error: | \\([\\w:]+Error\\)$|"   \
    "^\\S+: (can't open file|No module named|syntax error)|^\\S+\\.go:\\d+:\\d+: "

/* How Python's traceback, and Node's report of bad syntax, name a line. */
#define PLACE "^(?:  File \"(?:.*/)?([^/<]+)\", line |(?:file://)?/(?:.*/)?([^/]+):(?=\\d+$))(\\d+)"

static bool matches(const char *pattern, const char *line)
{
    return g_regex_match_simple(pattern, line, G_REGEX_RAW, 0);
}

/* The number of lines, if none names a cause. */
static guint line_of_cause(char **lines)
{
    guint count = g_strv_length(lines);
    for (guint i = count; i > 0; i--) {
        if (matches(CAUSE, lines[i - 1]))
            return i - 1;
    }
    return count;
}

/* A report says the most at its top. Anything else says the most at its end, or before its stack.
 */
static guint first_line_to_show(char **lines)
{
    guint count = g_strv_length(lines);
    for (guint i = 0; i < count; i++) {
        if (matches(REPORT, lines[i]))
            return i;
    }
    guint tail = count - MIN(count, SHOWN_LINES);
    guint cause = line_of_cause(lines);
    return cause < tail && count - cause < LONGEST_STACK ? cause : tail;
}

char *last_words(const char *printed)
{
    g_autofree char *trimmed = g_strdelimit(g_strchomp(g_strdup(printed)), "\t", ' ');
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    GString *words = g_string_new(NULL);
    char **line = lines + first_line_to_show(lines);
    for (int shown = 0; shown < SHOWN_LINES && *line; shown++, line++)
        g_string_append_printf(words, "%.*s\n", SHOWN_WIDTH, g_strchomp(*line));
    return g_string_free(words, FALSE);
}

char *last_words_cause(const char *words)
{
    g_auto(GStrv) lines = g_strsplit(words, "\n", -1);
    guint cause = line_of_cause(lines);
    if (!lines[cause])
        return NULL;
    g_autoptr(GRegex) place = g_regex_new(PLACE ".*", G_REGEX_RAW, 0, NULL);
    for (guint i = cause; i > 0; i--) {
        if (g_regex_match(place, lines[i - 1], 0, NULL)) {
            g_autofree char *where =
                g_regex_replace(place, lines[i - 1], -1, 0, "\\1\\2:\\3", 0, NULL);
            return g_strdup_printf("%s (%s)", lines[cause], where);
        }
    }
    return g_strdup(lines[cause]);
}
