#include "supervisor/memcheck.h"

#include <stdbool.h>

char *memcheck_report(const char *printed)
{
    g_autoptr(GRegex) prefix =
        g_regex_new("^==\\d+== (?!Warning|Thread \\d)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) noise = g_regex_new(
        "(?<=at|by) 0x[0-9A-F]+:| in loss record .*| \\(in .*vgpreload.*", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(printed, "\n", -1);
    GString *report = g_string_new(NULL);
    bool is_in_the_kit = false;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) halves = g_regex_split_full(prefix, *line, -1, 0, 0, 2, NULL);
        const char *text = halves[0] ? halves[1] : NULL;
        if (!text || (!report->len && (*text == ' ' || !*text)))
            continue;
        if (!*text || g_str_has_prefix(text, "Exit program"))
            break;
        is_in_the_kit =
            g_str_has_prefix(text, "   by ") &&
            (is_in_the_kit || g_regex_match_simple("\\(caller\\.c:|: (ct_perform |\\?\\?\\?$)",
                                                   text, G_REGEX_RAW, 0));
        g_autofree char *plain = g_regex_replace_literal(noise, text, -1, 0, "", 0, NULL);
        if (!is_in_the_kit)
            g_string_append_printf(report, "%s\n", plain);
    }
    return g_string_free(report, FALSE);
}
