#include "report/stale.h"

#include "terminal/cli.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_REPORT = 16 * 1024 * 1024
};

static bool is_report(const char *text)
{
    return g_regex_match_simple(
        "\\A\\{\\s*\"verdict\"|"
        "\\A<\\?xml.*\\n<testsuites>\\n *<testsuite name=\"cachetest |"
        "\\ATAP version 13\\n|"
        "\\A(?s:<!DOCTYPE html>.*<title>cachetest: )|"
        "^(PASS|FAIL|UNDECIDED) .*( s, seed \\d+| failed, \\d+ skipped)\\n\\z",
        text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static bool holds_report(const char *path)
{
    FILE *in = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!in)
        return false;
    g_autofree char *text = g_malloc(LARGEST_REPORT + 1);
    text[fread(text, 1, LARGEST_REPORT, in)] = '\0';
    fclose(in);
    return is_report(text);
}

static void remove_report(const char *path)
{
    if (!path || !holds_report(path))
        return;
    bool removed = !g_file_test(path, G_FILE_TEST_IS_SYMLINK) && unlink(path) == 0;
    if (!removed && truncate(path, 0) != 0)
        cli_refuse("cannot remove the earlier report %s: %s", path, g_strerror(errno));
}

static const char *value_of(const char *option, char *const *word)
{
    if (!g_str_has_prefix(*word, option))
        return NULL;
    const char *rest = *word + strlen(option);
    return *rest == '=' ? rest + 1 : *rest ? NULL : word[1];
}

void remove_stale_reports(char *const *argv)
{
    if (g_strv_contains((const char *const *)argv, "--help"))
        return;
    for (char *const *word = argv; *word; word++) {
        remove_report(value_of("--output", word));
        remove_report(value_of("--html", word));
    }
}
