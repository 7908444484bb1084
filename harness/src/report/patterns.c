#include "report/patterns.h"

#include "search/cause.h"
#include "supervisor/catalogue.h"
#include "terminal/cli.h"

#include <fnmatch.h>
#include <string.h>

enum {
    PATTERN_LENGTH_LIMIT = 200,
    PATTERN_COUNT_LIMIT = 2000,
    FILE_SIZE_LIMIT = 256 * CT_KIB
};

static bool pattern_matches(const char *pattern, const char *id)
{
    size_t length = strcspn(id, "/");
    return (g_ascii_strncasecmp(pattern, id, length) == 0 && !pattern[length]) ||
           fnmatch(pattern, id, FNM_CASEFOLD) == 0;
}

bool any_pattern_matches(char *const *patterns, const char *id)
{
    while (patterns && *patterns && !pattern_matches(*patterns, id))
        patterns++;
    return patterns && *patterns;
}

bool accept_patterns(const char *option, char *const *patterns)
{
    for (; patterns && *patterns; patterns++) {
        g_strstrip(*patterns);
        const ct_case_def *def;
        for (size_t i = 0; (def = catalogue_case(i)) && !pattern_matches(*patterns, def->id); i++)
            continue;
        if (!def)
            return cli_reject("%s \"%s\" matches no case; see cachetest list", option, *patterns);
    }
    return true;
}

expectation expectation_of(GHashTable *known, const char *id)
{
    return known ? (expectation)GPOINTER_TO_INT(g_hash_table_lookup(known, id)) : MUST_PASS;
}

/* Where lines overlap the stricter holds, so their order does not matter. */
static void mark(GHashTable *known, const char *id, expectation expected)
{
    int stricter = (int)MAX(expected, expectation_of(known, id));
    g_hash_table_insert(known, g_strdup(id), GINT_TO_POINTER(stricter));
}

static bool mark_finding(GHashTable *known, char *name, expectation expected)
{
    g_autofree char *lower = g_ascii_strdown(g_strchug(name), -1);
    g_autofree char *entry = g_strconcat(KNOWN_FINDING, lower, NULL);
    mark(known, entry, expected);
    return ct_is_cause_name(lower);
}

static bool mark_cases(GHashTable *known, const char *pattern, expectation expected)
{
    bool matched = false;
    const ct_case_def *def;
    for (size_t i = 0; strlen(pattern) <= PATTERN_LENGTH_LIMIT && (def = catalogue_case(i)); i++) {
        if (!pattern_matches(pattern, def->id))
            continue;
        matched = true;
        mark(known, def->id, expected);
    }
    return matched;
}

static char *take_lines(GHashTable *known, char *text)
{
    size_t patterns = 0;
    for (size_t number = 1; *text; number++) {
        char *line = text;
        text += strcspn(text, "\r\n");
        size_t ending = text[0] == '\r' && text[1] == '\n' ? 2 : *text != '\0';
        *text = '\0';
        text += ending;

        line[strcspn(line, "#")] = '\0';
        bool optional = *g_strstrip(line) == '?';
        if (!*line)
            continue;
        if (++patterns > PATTERN_COUNT_LIMIT)
            return g_strdup_printf("it has more than %d patterns", PATTERN_COUNT_LIMIT);
        char *pattern = g_strdelimit(g_strchug(line + optional), "\t", ' ');
        expectation expected = optional ? MAY_FAIL : MUST_FAIL;
        bool is_finding = g_ascii_strncasecmp(pattern, KNOWN_FINDING, strlen(KNOWN_FINDING)) == 0;
        if (is_finding && !mark_finding(known, pattern + strlen(KNOWN_FINDING), expected))
            return g_strdup_printf("line %zu: \"%.80s\" is no name that a report gives", number,
                                   pattern);
        if (!is_finding && !mark_cases(known, pattern, expected))
            return g_strdup_printf("line %zu: \"%.80s\" matches no case; see cachetest list",
                                   number, pattern);
    }
    return NULL;
}

GHashTable *known_failing_parse(const char *text, size_t size, char **problem)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *lines = cli_as_utf8(text, size);
    *problem = lines ? take_lines(known, lines) : g_strdup("it is not text");
    return *problem ? NULL : g_steal_pointer(&known);
}

GHashTable *known_failing_read(const char *path)
{
    g_autoptr(GBytes) bytes = cli_read_file(path, FILE_SIZE_LIMIT);
    if (!bytes)
        return NULL;
    g_autofree char *problem = NULL;
    GHashTable *known =
        known_failing_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &problem);
    if (!known)
        cli_refuse("%s: %s", path, problem);
    return known;
}
