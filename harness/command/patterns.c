#include "command/patterns.h"

#include "command/cli.h"
#include "worker/catalogue.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

enum {
    PATTERN_LIMIT = 200,
    PATTERN_COUNT_LIMIT = 2000
};

bool pattern_matches(const char *pattern, const char *id)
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

bool patterns_are_useful(const char *option, char *const *patterns)
{
    for (; patterns && *patterns; patterns++) {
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
static bool mark_cases(GHashTable *known, const char *pattern, expectation expected)
{
    bool matched = false;
    const ct_case_def *def;
    for (size_t i = 0; strlen(pattern) <= PATTERN_LIMIT && (def = catalogue_case(i)); i++) {
        if (!pattern_matches(pattern, def->id))
            continue;
        matched = true;
        int stricter = (int)MAX(expected, expectation_of(known, def->id));
        g_hash_table_insert(known, (void *)def->id, GINT_TO_POINTER(stricter));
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
        const char *pattern = g_strchug(line + optional);
        if (!mark_cases(known, pattern, optional ? MAY_FAIL : MUST_FAIL))
            return g_strdup_printf("line %zu: \"%.80s\" matches no case; see cachetest list",
                                   number, pattern);
    }
    return NULL;
}

GHashTable *known_failing_parse(const char *text, size_t size, char **problem)
{
    if (size > KNOWN_FAILING_LIMIT) {
        *problem = g_strdup_printf("it is over %d KiB", KNOWN_FAILING_LIMIT / 1024);
        return NULL;
    }
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *lines = cli_as_utf8(text, size);
    *problem = lines ? take_lines(known, lines) : g_strdup("it is not text");
    return *problem ? NULL : g_steal_pointer(&known);
}

GHashTable *known_failing_read(const char *path, char **problem)
{
    g_autofree char *text = g_malloc(KNOWN_FAILING_LIMIT + 1);
    FILE *in = fopen(path, "re");
    size_t size = in ? fread(text, 1, KNOWN_FAILING_LIMIT + 1, in) : 0;
    *problem = !in || ferror(in) ? g_strdup(g_strerror(errno)) : NULL;
    if (in)
        fclose(in);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not follow g_autofree */
    return *problem ? NULL : known_failing_parse(text, size, problem);
}
