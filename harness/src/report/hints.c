#include "report/hints.h"

#include "finding/verdict.h"

#include <string.h>

typedef enum spelling {
    SNAKE_CASE, /* the protocol's own, and that of Python, Ruby and Rust */
    CAMEL_CASE,
    PASCAL_CASE
} spelling;

static bool is_built_by_go(const char *command)
{
    static const char section[] = ".go.buildinfo";
    g_auto(GStrv) words = NULL;
    g_autofree char *path =
        g_shell_parse_argv(command, NULL, &words, NULL) ? g_find_program_in_path(words[0]) : NULL;
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
    return bytes && memmem(bytes, g_mapped_file_get_length(file), section, sizeof section);
}

static spelling spelling_of(const char *command)
{
    if (g_regex_match_simple("\\b(node|deno|bun|tsx|java|php)\\b|\\.([cm]?[jt]s|jar)\\b", command,
                             G_REGEX_RAW, 0))
        return CAMEL_CASE;
    return g_regex_match_simple("\\bgo run\\b", command, G_REGEX_RAW, 0) || is_built_by_go(command)
               ? PASCAL_CASE
               : SNAKE_CASE;
}

/* Hints are written for C. */
static void translate(GString *text, const char *command)
{
    static const char *const phrases[][2] = {
        {"CACHE_OWN_CLOCK in describe", "own_clock among its traits"},
        {"describe claims too much", "max_value_size claims too much"},
        {"CACHE_EVICTS", "the trait evicts"},
        {"CACHE_ERROR is returned without writing call->error, or with", "the error leaves"},
        {"delete_key answers CACHE_OK", "delete succeeds"},
        {"delete_key", "delete"},
        {"see the remark beside the call; a hit calls the sink once, and a miss never",
         "the method returns something other than the bridge expects"},
        {"a size of 0, or a NULL blob, is", "an empty value counts as false, and is"},
        {"handled as a C string", "turned into text, and cut at a zero byte"},
        {"read as a C string", "turned into text"},
        {"the kit writes # over it", "the bridge writes over it"},
        {"timeout_ms", "the call's timeout"},
    };
    static const char *const names[][3] = {
        {"own_clock", "ownClock", "OwnClock"},
        {"clock_grain_ms", "clockGrainMs", "ClockGrainMs"},
        {"max_value_size", "maxValueSize", "MaxValueSize"},
        {"delete_if", "deleteIf", "DeleteIf"},
        {"trait evicts", "trait evicts", "trait Evicts"},
    };
    for (size_t i = 0; i < CT_COUNT(phrases); i++)
        g_string_replace(text, phrases[i][0], phrases[i][1], 0);
    spelling theirs = spelling_of(command);
    for (size_t i = 0; i < CT_COUNT(names); i++)
        g_string_replace(text, names[i][SNAKE_CASE], names[i][theirs], 0);
}

static void settle(const subject *store, ct_failure *failure, const char *otherwise)
{
    g_autoptr(GString) hint = g_string_new(ct_usual_cause(failure, otherwise));
    if (store->exec && hint->len)
        translate(hint, store->exec);
    CT_FORMAT(failure->hint, "%s", hint->str);
}

void choose_hint(const subject *store, case_report *c)
{
    settle(store, &c->outcome.failure, c->died ? NULL : c->def->hint);
}

/* Shrinking would have put the calls on threads of one handle, if they raced there too. */
static const char *what_the_lock_covers(const finding *found)
{
    const char *covered = NULL;
    EACH_STEP (found->program, step) {
        if (step->joins && step->handle != step[-1].handle)
            covered = ct_is_process(step->client) || ct_is_process(step[-1].client) ? "process"
                                                                                    : "handle";
    }
    return covered;
}

void choose_finding_hint(const subject *store, const case_report *leader, const ct_cause *unshrunk)
{
    finding *found = leader->found;
    ct_failure *failure = &found->failure;
    bool is_a_race = found->cause.family == CT_OF_A_RACE && found->is_shrunk && found->program;
    bool is_a_wrong_race = is_a_race && failure->violation <= CT_GARBLED_VALUE;
    if (is_a_wrong_race && what_the_lock_covers(found))
        CT_FORMAT(failure->hint,
                  "threads on one handle did not show this, so the lock covers only one %s",
                  what_the_lock_covers(found));
    else if (is_a_race && failure->violation == CT_NEEDLESS_ERROR && what_the_lock_covers(found))
        CT_FORMAT(failure->hint, "a busy lock is not waited out, or the lock covers only one %s",
                  what_the_lock_covers(found));
    else if (is_a_wrong_race && g_str_equal(leader->name, "race"))
        CT_FORMAT(failure->hint, "several methods race, so there is no lock, it lets two callers "
                                 "in, or something that they all use is outside it");

    /* What the case saw of the clock is still so. */
    const char *its_case =
        leader->def->needs & CT_ANY_METHOD ? leader->def->hint : leader->outcome.failure.hint;
    g_autofree char *pointer =
        g_strdup_printf("such calls point to the promise \"%s\"", found->cause.promise);
    if (leader->def->needs & CT_ANY_PROMISE)
        its_case = g_str_equal(found->cause.promise, leader->promise) ? NULL : pointer;
    else if (!ct_keeps_its_subject(unshrunk, &found->cause))
        its_case = NULL;
    settle(store, failure, its_case);
}
