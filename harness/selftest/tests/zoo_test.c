/*
 * The kit's own test: it must fail each broken store of the zoo for a promise that the store
 * breaks, and pass each lawful one. Each case must catch the store that catches.txt gives it.
 * No deviation hides a fault: each is allowed, unless deviations.txt says that the store has it.
 *
 *   test_zoo [PART PARTS [GLOB]]
 */
#include "contract/deviation.h"
#include "shell.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define RUN "CACHETEST_SPECIMEN=%s cachetest run \"$BUILD/zoo/zoo.so\" --seed 1 --format json"
#define DISRUPT "--disrupt 'sleep 0.05; echo >>outage' --recover 1"
#define CATCHES SOURCE_DIR "/harness/selftest/zoo/catches.txt"
#define DEVIATIONS SOURCE_DIR "/harness/selftest/zoo/deviations.txt"

/* A line of zoo/list. */
enum {
    NAME,
    PROMISES,
    NEEDS
};

/* One of each base. The other lawful stores get a quick run. */
static const char *const searched_longer[] = {
    "lawful/discards-from-a-thread", "lawful/handmade-spinlock", "lawful/files",
    "lawful/client-of-a-server",     "lawful/own-clock",         NULL,
};

/* From a store's name to the cases that catches.txt gives it, as a GPtrArray. */
static GHashTable *cases_by_store;

/* From a store's name to the rest of its line in deviations.txt, as a GPtrArray. */
static GHashTable *deviations_by_store;

static bool is_listed_as(char **store, const char *word)
{
    GPtrArray *words = g_hash_table_lookup(deviations_by_store, store[NAME]);
    return words && g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL);
}

static char *options_to_allow(char **store, bool its_own)
{
    GString *options = g_string_new(NULL);
    EACH_DEVIATION (each, CT_ALL_DEVIATIONS) {
        if (is_listed_as(store, ct_deviation_name(each)) == its_own)
            g_string_append_printf(options, " --allow %s", ct_deviation_name(each));
    }
    return g_string_free(options, FALSE);
}

/* A store that answers wrongly is not caught by a crash, nor one that crashes by a wrong answer. */
static bool is_its_kind(const char *violation, char **store)
{
    const char *const troubles[] = {"crash", "hang", "leak", NULL};
    bool leaks_on_a_fault =
        g_str_has_prefix(store[NAME], "leak/") && strcmp(store[NEEDS], "io") == 0;
    const char *needs = leaks_on_a_fault ? "leak" : store[NEEDS];
    if (g_strv_contains(troubles, needs))
        return strcmp(violation, needs) == 0;
    if (strcmp(violation, "crash") == 0)
        return strcmp(needs, "race") == 0 || strcmp(needs, "processes") == 0;
    if (strcmp(violation, "hang") == 0)
        return strcmp(needs, "sequence") != 0 && strcmp(needs, "clock") != 0;
    return strcmp(violation, "leak") != 0;
}

static bool a_case_failed(char **store)
{
    g_auto(GStrv) promises = g_strsplit(store[PROMISES], ",", -1);
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(shell_json(), "cases"), i, each) {
        const char *status = json_string_value(json_object_get(each, "status"));
        const char *promise = json_string_value(json_object_get(each, "promise"));
        if (strcmp(status, "fail") == 0 && g_strv_contains((const char **)promises, promise) &&
            is_its_kind(json_string_value(json_object_get(each, "violation")), store))
            return true;
    }
    return false;
}

/* To save time, a fault that takes a kill or failing I/O meets only the cases that have those. */
static char *options_to_catch(char **promises, const char *needs)
{
    if (strcmp(needs, "io") == 0 && strcmp(promises[0], "honest") == 0)
        return g_strdup("--only 'honest/failing-*' --only honest/stalled-call");
    bool killed = strcmp(needs, "kill") == 0;
    GString *options = g_string_new(NULL);
    for (char **promise = promises; *promise; promise++) {
        if (!killed || strcmp(*promise, "honest") != 0)
            g_string_append_printf(options, " --only '%s/%s*'", *promise, killed ? "killed-" : "");
    }
    return g_string_free(options, FALSE);
}

/* Where the machine decides how calls interleave, a busy one needs more tries. */
static char *options_for_one_case(const char *id, char **store)
{
    bool by_chance = g_regex_match_simple(
        "(stress|workload|one-winner|one-takeover|crowd-opens|at-random)$", id, 0, 0);
    bool is_deep = by_chance || strcmp(store[NEEDS], "depth") == 0;
    return g_strdup_printf("--only %s --depth %s", id, is_deep ? "deep" : "standard");
}

static void expect_a_catch(char **store, const char *options)
{
    /* A very short limit would turn a slow machine into a catch, so only a known hang gets one. */
    int limit = strcmp(store[NEEDS], "hang") == 0 ? 1 : 5;
    /* Shrinking would double the time that the slower kinds take. */
    bool shrinks = strcmp(store[NEEDS], "sequence") == 0 || strcmp(store[NEEDS], "crash") == 0;
    bool disrupts = strcmp(store[NEEDS], "disruption") == 0;
    g_autofree char *others = options_to_allow(store, false);
    expect_exit(1, RUN " %s %s --fail-fast --timeout %d %s %s", store[NAME], options, others, limit,
                shrinks ? "" : "--no-shrink", disrupts ? DISRUPT : "");
    assert_true(a_case_failed(store));
}

static void expect_nothing_but_its_deviation(char **store)
{
    expect_exit(1, RUN " --depth quick --no-shrink", store[NAME]);
    json_t *findings = json_object_get(shell_json(), "findings");
    assert_int_equal(json_array_size(findings), 1);
    json_t *finding = json_array_get(findings, 0);
    assert_true(is_listed_as(store, text_at(finding, "deviation")));

    g_autofree char *its_own = options_to_allow(store, true);
    g_autofree char *id =
        g_strdup(json_string_value(json_array_get(json_object_get(finding, "cases"), 0)));
    expect_exit(0, RUN " --depth quick --no-shrink --only %s %s", store[NAME], id, its_own);
}

static void is_caught(void **state)
{
    char **store = *state;
    if (is_listed_as(store, "alone"))
        expect_nothing_but_its_deviation(store);
    const GPtrArray *cases = g_hash_table_lookup(cases_by_store, store[NAME]);
    for (guint i = 0; cases && i < cases->len; i++) {
        g_autofree char *options = options_for_one_case(cases->pdata[i], store);
        expect_a_catch(store, options);
    }
    if (cases) /* a case plans the same programs alone as among others */
        return;
    g_auto(GStrv) promises = g_strsplit(store[PROMISES], ",", -1);
    g_autofree char *options = options_to_catch(promises, store[NEEDS]);
    expect_a_catch(store, options);
}

static void passes(void **state)
{
    char **store = *state;
    const char *depth = g_strv_contains(searched_longer, store[NAME]) ? "standard" : "quick";
    expect_exit(0, RUN " --depth %s", store[NAME], depth);
    assert_string_equal(json_string_value(json_object_get(shell_json(), "verdict")), "pass");
}

TEST(each_case_has_a_broken_store)
{
    expect_exit(0, "cut -d ' ' -f 1 \"" CATCHES "\" | grep / | sort -u > named && "
                   "cachetest list | grep -Eo '^ *[a-z]+/[^ ]+' | tr -d ' ' | sort | diff - named");
    expect_exit(0, "\"$BUILD/zoo/list\" | grep -v ^lawful/ | cut -f 1 > broken && "
                   "! awk '!/^#/ { print $2 }' \"" CATCHES "\" | grep -Fxvf broken");
    expect_exit(0, "! awk '!/^#/ { print $1 }' \"" DEVIATIONS "\" | grep -Fxvf broken");
}

/* From each line's word in that column to the line's other words, in a GPtrArray. */
static GHashTable *read_table(const char *path, guint column)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        g_error("cannot read %s", path);
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_ascii_isalpha(**line))
            continue;
        g_auto(GStrv) words = g_regex_split_simple(" +", *line, 0, 0);
        if (!g_hash_table_contains(table, words[column]))
            g_hash_table_insert(table, g_strdup(words[column]), g_ptr_array_new());
        for (guint i = 0; words[i]; i++) {
            if (i != column)
                g_ptr_array_add(g_hash_table_lookup(table, words[column]), g_strdup(words[i]));
        }
    }
    return table;
}

static char **list_stores(void)
{
    g_autofree char *text = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char *[]){BUILD_DIR "/zoo/list", NULL}, NULL, G_SPAWN_DEFAULT, NULL,
                      NULL, &text, NULL, &status, NULL) ||
        status != 0)
        g_error("cannot run zoo/list");
    return g_strsplit(g_strchomp(text), "\n", -1);
}

int main(int argc, char **argv)
{
    unsigned long part = argc > 2 ? strtoul(argv[1], NULL, 10) : 1;
    unsigned long parts = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
    const char *glob = argc > 3 ? argv[3] : "*";

    cases_by_store = read_table(CATCHES, 1);
    deviations_by_store = read_table(DEVIATIONS, 0);
    g_auto(GStrv) lines = list_stores();
    g_autoptr(GPtrArray) stores = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GArray) tests = g_array_new(FALSE, FALSE, sizeof(struct CMUnitTest));
    for (size_t i = 0; parts && lines[i]; i++) {
        char **store = g_strsplit(lines[i], "\t", -1);
        g_ptr_array_add(stores, store);
        struct CMUnitTest test = {store[NAME], strcmp(store[PROMISES], "-") ? is_caught : passes,
                                  shell_setup, shell_teardown, store};
        if (i % parts + 1 == part && g_pattern_match_simple(glob, store[NAME]))
            g_array_append_val(tests, test);
    }
    if (!tests->len) {
        g_printerr("no store is in part %lu of %lu and matches %s\n", part, parts, glob);
        return 2;
    }
    struct CMUnitTest coverage = SHELL_TEST(each_case_has_a_broken_store);
    g_array_append_val(tests, coverage);
    return _cmocka_run_group_tests("zoo", (void *)tests->data, tests->len, NULL, NULL) != 0;
}
