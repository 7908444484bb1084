#include "supervisor/secrets.h"

#include "finding/counterexample.h"

#include <string.h>

/* A match is the password alone. Nobody escapes a typed one reliably, so it runs to the last @. */
static GRegex *password_pattern(void)
{
    return g_regex_new(
        "://[^:/\\s]*:\\K\\S+(?=@)"
        "|^[^:/@\\s]+:(?!//)\\K\\S+(?=@)"
        "|(?:pass(?:wd|word)?|pwd|secret|token|auth)\\s*=\\s*\\K"
        "(?:\\{[^}]*\\}|'(?:\\\\.|[^'\\\\])*'|\"(?:\\\\.|[^\"\\\\])*\"|(?:\\\\.|[^\\s&;])+)",
        G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

char *secrets_masked(const char *text)
{
    g_autoptr(GRegex) pattern = password_pattern();
    return g_regex_replace_literal(pattern, text, -1, 0, "***", 0, NULL);
}

static void add_spellings(GPtrArray *secrets, const char *secret)
{
    if (!secret || !*secret)
        return;
    g_ptr_array_add(secrets, g_strdup(secret));
    char quoted[1024]; /* as it would stand in a store's error message */
    ct_quote(quoted, sizeof quoted, secret, strlen(secret));
    g_ptr_array_add(secrets, g_strndup(quoted + 1, strlen(quoted) - 2));
}

void secrets_collect(GPtrArray *secrets, const char *text)
{
    g_autoptr(GRegex) pattern = password_pattern();
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(pattern, text ? text : "", 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *typed = g_match_info_fetch(match, 0);
        g_autofree char *unquoted = g_shell_unquote(typed, NULL);
        g_autofree char *decoded = g_uri_unescape_string(typed, NULL);
        g_autofree char *unbraced =
            *typed == '{' ? g_strndup(typed + 1, strcspn(typed + 1, "}")) : NULL;
        add_spellings(secrets, typed);
        add_spellings(secrets, unbraced);
        add_spellings(secrets, unquoted);
        add_spellings(secrets, decoded);
    }
}

void secrets_scrub(const GPtrArray *secrets, char *text)
{
    for (guint i = 0; i < secrets->len; i++) {
        const char *secret = g_ptr_array_index(secrets, i);
        size_t length = strlen(secret);
        size_t stars = MIN(length, 3);
        for (char *at = text; (at = strstr(at, secret)); at += stars) {
            memset(at, '*', stars);
            memmove(at + stars, at + length, strlen(at + length) + 1);
        }
    }
}
