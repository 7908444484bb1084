#include "program/replay.h"
#include "campaign/targets.h"
#include "command/commands.h"
#include "command/store_options.h"
#include "findings/finding.h"
#include "report/formats.h"
#include "supervisor/outage.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int by_name(const void *left, const void *right)
{
    return g_strcmp0(*(char *const *)left, *(char *const *)right);
}

/* Links may lead to a folder twice, or in a circle. */
static bool is_first_visit(GHashTable *visited, const char *folder)
{
    char real[PATH_MAX];
    return g_hash_table_add(visited, g_strdup(realpath(folder, real) ? real : folder));
}

static bool list_folder(const char *folder, GPtrArray *files, GPtrArray *subfolders)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (!entries)
        return cli_reject("cannot read %s: %s", folder, g_strerror(errno));
    for (const char *name; (name = g_dir_read_name(entries));) {
        if (name[0] == '.')
            continue;
        g_autofree char *lower = g_ascii_strdown(name, -1);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(subfolders, g_steal_pointer(&path));
        else if (g_str_has_suffix(lower, ".replay"))
            g_ptr_array_add(files, g_steal_pointer(&path));
    }
    return true;
}

static bool add_folder(GPtrArray *paths, const char *top)
{
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(top));
    for (guint i = 0; i < folders->len; i++) {
        const char *folder = folders->pdata[i];
        if (is_first_visit(visited, folder) && !list_folder(folder, found, folders))
            return false;
    }
    if (!found->len)
        return cli_reject("%s has no .replay file", top);
    g_ptr_array_sort(found, by_name);
    g_ptr_array_extend_and_steal(paths, g_steal_pointer(&found));
    return true;
}

/* Returns a program with no room for more steps, or NULL having said why not. */
static ct_program *read_program(const char *path)
{
    g_autoptr(GBytes) bytes = cli_read_file(path, CT_REPLAY_SIZE_LIMIT);
    if (!bytes)
        return NULL;
    size_t size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    g_autofree char *utf8 = cli_as_utf8(text, size);
    g_autofree ct_program *program = ct_program_new();
    char problem[256] = "it is not text; to shrink a fuzzer's input, see cachetest fuzz --input";
    if (utf8 && ct_replay_parse(utf8, strlen(utf8), program, problem, sizeof problem))
        return g_memdup2(program, ct_program_size(program));
    cli_refuse("%s: %s", path, problem);
    return NULL;
}

static bool read_all(char **operands, int count, GPtrArray *paths, GPtrArray *programs)
{
    for (int i = 0; i < count; i++) {
        if (!g_file_test(operands[i], G_FILE_TEST_IS_DIR))
            g_ptr_array_add(paths, g_strdup(operands[i]));
        else if (!add_folder(paths, operands[i]))
            return false;
    }
    for (guint i = 0; i < paths->len; i++) {
        g_ptr_array_add(programs, read_program(paths->pdata[i]));
        if (!programs->pdata[i])
            return false;
    }
    return count > 0 ||
           cli_reject("which file? After the store, name a replay file or a folder of them");
}

static bool injected_nothing(const ct_program *program, const ct_outcome *outcome)
{
    const ct_technique_use *use = outcome->techniques;
    bool stopped = use[CT_AT_LOCKS].used || use[CT_AT_SYSCALLS].used || use[CT_IN_SINK].used ||
                   use[CT_BY_INSTRUCTION].used || use[CT_FAILING_IO].used;
    bool was_to = false;
    EACH_STEP (program, step)
        was_to |= step->injection.action;
    return was_to && !stopped;
}

/* Returns CT_NO_VERDICT if it was the server that failed. The result does not outlast this. */
static ct_status print_failure_of(const job_result *result, session *s, const subject *store,
                                  const char *path)
{
    g_autoptr(finding) found = finding_new(result, &session_facts(s)->traits);
    if (outage_may_explain(s, &result->outcome) && outage_confirm(s)) {
        g_autofree char *shown = cli_printable(path);
        printf("UNDECIDED %s   " OUTAGE_TEXT "\n", shown);
        return CT_NO_VERDICT;
    }
    found->path = g_strdup(path);
    print_lone_finding(found, store);
    return CT_FAIL;
}

static void print_other_result(const job_result *result, const char *path,
                               const ct_program *program)
{
    ct_status status = result->outcome.status;
    g_autofree char *shown = cli_printable(path);
    if (status != CT_PASS) {
        printf("%s %s   %s\n", status == CT_SKIP ? "SKIP" : "UNDECIDED", shown,
               result->outcome.failure.message);
    } else if (injected_nothing(program, &result->outcome)) {
        printf("PASS %s   nothing was injected, since this store's call has no such point\n",
               shown);
    }
}

static int replay_all(session *s, const subject *store, const GPtrArray *paths,
                      const GPtrArray *programs)
{
    size_t counts[CT_NO_VERDICT + 1] = {0};
    for (guint i = 0; i < programs->len; i++) {
        const job_result *result = replay_program(s, programs->pdata[i]);
        if (!result)
            return EXIT_NOT_JUDGED;
        ct_status status = result->outcome.status;
        if (status == CT_FAIL)
            status = print_failure_of(result, s, store, paths->pdata[i]);
        else
            print_other_result(result, paths->pdata[i], programs->pdata[i]);
        counts[status]++;
    }
    if (counts[CT_SKIP] == programs->len)
        return cli_refuse("nothing was judged: every file was skipped");
    int status = counts[CT_FAIL] ? EXIT_BROKEN : counts[CT_NO_VERDICT] ? EXIT_UNDECIDED : EXIT_KEPT;
    static const char *const verdicts[] = {"PASS", "FAIL", [EXIT_UNDECIDED] = "UNDECIDED"};
    printf("%s %s: %zu passed, %zu failed, %zu skipped\n", verdicts[status], session_facts(s)->name,
           counts[CT_PASS], counts[CT_FAIL], counts[CT_SKIP]);
    return status;
}

int command_replay(int argc, char **argv)
{
    const cli_usage usage = {
        .operands = "STORE FILE...",
        .summary = "Runs programs that cachetest run or fuzz saved, or that you wrote.\n"
                   "A folder stands for the .replay files in it and its subfolders.",
        .examples = "Examples:\n"
                    "  cachetest replay ./mystore.so cachetest-findings/add-1.replay\n"
                    "  cachetest replay --exec 'python3 store.py' regressions\n",
        .options = (const GOptionEntry[]){G_OPTION_ENTRY_NULL}};
    g_auto(subject) store = {0};
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func(g_free);
    if (!subject_parse(&store, usage, &argc, &argv) || !recognize_target(&store) ||
        !read_all(argv + 1, argc - 1, paths, programs))
        return EXIT_NOT_JUDGED;

    store.depth = CT_DEEP; /* a store's own clock is then awaited for up to two minutes */
    session *s = session_open(&store);
    if (!s)
        return EXIT_NOT_JUDGED;
    int status = has_every_method(s, &store) ? replay_all(s, &store, paths, programs) : EXIT_BROKEN;
    session_close(s);
    return status;
}
