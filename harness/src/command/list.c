/* list and explain: what the kit checks, without running it. */
#include "command/commands.h"
#include "report/patterns.h"
#include "suite/suite.h"
#include "supervisor/catalogue.h"
#include "terminal/cli.h"

#include <string.h>

enum {
    TEXT_WIDTH = 96
};

static void list_cases(const char *indent, const ct_promise *promise, char *const *patterns)
{
    const ct_case_def *def;
    for (size_t i = 0; (def = catalogue_case(i)); i++) {
        if (ct_promise_of(def->id) == promise &&
            (!*patterns || any_pattern_matches(patterns, def->id)))
            printf("%s%-38s %s\n", indent, def->id, def->claim);
    }
}

int command_list(int argc, char **argv)
{
    const cli_usage usage = {.operands = "[GLOB...]",
                             .summary = "Lists the cases, each with what it holds a store to."};
    if (!cli_parse(&usage, &argc, &argv) || !accept_patterns("the pattern", argv + 1))
        return EXIT_NOT_JUDGED;
    for (const ct_promise *promise = ct_promises; promise->id; promise++)
        list_cases("", promise, argv + 1);
    return EXIT_KEPT;
}

static void print_promise(const ct_promise *promise)
{
    printf("promise \"%s\"\n", promise->id);
    for (const char *rest = promise->text; *rest; rest += *rest == ' ') {
        size_t length = strlen(rest);
        if (length > TEXT_WIDTH)
            length = (size_t)((const char *)memrchr(rest, ' ', TEXT_WIDTH) - rest);
        printf("  %.*s\n", (int)length, rest);
        rest += length;
    }
}

int command_explain(int argc, char **argv)
{
    const cli_usage usage = {.operands = "CASE-OR-PROMISE",
                             .summary = "Says what a case or a promise holds a store to.",
                             .examples = "Examples:\n"
                                         "  cachetest explain owner\n"
                                         "  cachetest explain add/loser-leaves-expiry\n"};
    if (!cli_parse(&usage, &argc, &argv))
        return EXIT_NOT_JUDGED;
    if (argc != 2)
        return cli_refuse("explain takes one case or promise; see cachetest list");

    g_autofree char *id = g_strstrip(g_ascii_strdown(argv[1], -1));
    const ct_promise *promise = ct_promise_of(id);
    const ct_case_def *def = catalogue_find(id);
    if (!promise || (!def && strcmp(id, promise->id) != 0))
        return cli_refuse("there is no case or promise \"%s\"; see cachetest list", argv[1]);
    if (def)
        printf("%s\n  Checks: %s.\n  Often:  %s.\n  Run:    cachetest run STORE --only %s\n\n",
               def->id, def->claim, def->hint, def->id);
    print_promise(promise);
    if (!def) {
        puts("\nIts cases");
        list_cases("  ", promise, (char *[]){NULL});
    }
    return EXIT_KEPT;
}
