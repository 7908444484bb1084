/* cachetest new: a working store to start from. */
#include "command/commands.h"
#include "terminal/cli.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#define TEMPLATES CACHETEST_DATA_DIR "/templates/"
#define BRIDGES CACHETEST_DATA_DIR "/bridges/"
#define GO_YIELDS_AT_LOCKS "-gcflags='sync=-l -d=maymorestack=runtime.mayMoreStackPreempt'"
#define MOST_FILES 5

/* clang-format off */
#define TEMPLATE(language, file) {file, TEMPLATES language "/" file}
#define CI_JOB {".github/workflows/cachetest.yml", TEMPLATES "ci.yml"}
/* clang-format on */

typedef struct starter_file {
    const char *path;   /* in the new folder */
    const char *source; /* under the prefix */
} starter_file;

typedef struct starter {
    const char *test; /* the command that builds the store and checks it */
    starter_file files[MOST_FILES];
} starter;

static const char *const languages[] = {"c", "go", "python", "node", NULL};

static const starter starters[] = {
    {"make && cachetest run ./store.so",
     {TEMPLATE("c", "store.c"),
      TEMPLATE("c", "Makefile"),
      TEMPLATE("c", "CMakeLists.txt"),
      {"include/cachetest/store.h", TEMPLATES "c/store.h"},
      CI_JOB}},
    {"go build " GO_YIELDS_AT_LOCKS " -o store && cachetest run --exec ./store",
     {TEMPLATE("go", "store.go"),
      TEMPLATE("go", "go.mod"),
      {"cachetest/cachetest.go", BRIDGES "go/cachetest.go"},
      CI_JOB}},
    {"cachetest run --exec 'python3 store.py'",
     {TEMPLATE("python", "store.py"),
      TEMPLATE("python", "pyproject.toml"),
      {"cachetest_bridge.py", BRIDGES "python/cachetest_bridge.py"},
      CI_JOB}},
    {"cachetest run --exec 'node store.js'",
     {TEMPLATE("node", "store.js"),
      TEMPLATE("node", "package.json"),
      {"cachetest_bridge.cjs", BRIDGES "node/cachetest_bridge.cjs"},
      CI_JOB}},
};

/* The folder's name, cut down to what every language takes in a string and as a package's name. */
static char *store_name(const char *folder)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autofree char *base = g_path_get_basename(absolute);
    g_autofree char *lower = g_ascii_strdown(base, -1);
    g_strstrip(g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, ' '));
    g_auto(GStrv) words = g_regex_split_simple(" +", lower, 0, 0);
    return *lower ? g_strjoinv("-", words) : g_strdup("store");
}

/* What has been made so far, so that a failure can leave things as they were. */
typedef GPtrArray trail;

static void undo(const trail *made)
{
    for (guint i = made->len; i > 0; i--)
        g_remove(made->pdata[i - 1]);
}

static bool make_folder(const char *folder, trail *made)
{
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *parent = g_path_get_dirname(folder);
    if (strcmp(parent, folder) != 0 && !make_folder(parent, made))
        return false;
    if (g_mkdir(folder, 0777) == 0) {
        g_ptr_array_add(made, g_strdup(folder));
        return true;
    }
    int cause = errno;
    if (g_file_test(folder, G_FILE_TEST_IS_DIR)) /* "new/." names what was just made */
        return true;
    cli_refuse("cannot make the folder %s: %s; nothing was written", folder, g_strerror(cause));
    return false;
}

static bool write_new_file(const char *path, const GString *text, trail *made)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!make_folder(folder, made))
        return false;
    FILE *file = fopen(path, "wx");
    if (file) {
        g_ptr_array_add(made, g_strdup(path));
        bool whole = fwrite(text->str, 1, text->len, file) == text->len;
        if (fclose(file) == 0 && whole)
            return true;
    }
    if (errno == EEXIST)
        cli_refuse("%s already exists; nothing was written", path);
    else
        cli_refuse("cannot write %s: %s; nothing was written", path, g_strerror(errno));
    return false;
}

static GString *fill_in(const char *source, const char *name, const char *test)
{
    g_autofree char *path = cli_installed_path(source);
    g_autofree char *contents = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &contents, NULL, &error)) {
        cli_refuse("this copy of cachetest is not whole: %s", error->message);
        return NULL;
    }
    GString *text = g_string_new(contents);
    g_string_replace(text, "@NAME@", name, 0);
    g_string_replace(text, "@TEST@", test, 0);
    return text;
}

static bool write_starter(const starter *chosen, const char *folder)
{
    g_autofree char *name = store_name(folder);
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < MOST_FILES && chosen->files[i].path; i++) {
        g_autofree char *path = g_build_filename(folder, chosen->files[i].path, NULL);
        g_autoptr(GString) text = fill_in(chosen->files[i].source, name, chosen->test);
        if (!text || !write_new_file(path, text, made)) {
            undo(made);
            return false;
        }
    }
    return true;
}

static void say_what_is_next(const starter *chosen, const char *folder)
{
    g_autofree char *operand = g_strconcat(*folder == '-' ? "./" : "", folder, NULL);
    g_autofree char *word = cli_shell_word(operand);
    g_autofree char *shown = cli_printable(word);
    printf("Wrote a working store in %s:\n", shown);
    for (size_t i = 0; i < MOST_FILES && chosen->files[i].path; i++)
        printf("  %s\n", chosen->files[i].path);
    printf("\nNext:\n  cd %s && %s\n", shown, chosen->test);
}

int command_new(int argc, char **argv)
{
    g_autofree char *language = NULL;
    const GOptionEntry options[] = {
        {"lang", 0, 0, G_OPTION_ARG_STRING, &language, "c (the default), go, python or node",
         "LANGUAGE"},
        {0},
    };
    const cli_usage usage = {
        .operands = "DIR",
        .summary = "Writes a small working store, its build file and a CI job into DIR.\n"
                   "It never overwrites a file.",
        .examples = "Examples:\n  cachetest new mystore\n  cachetest new mystore --lang go\n",
        .options = options,
    };
    int chosen = 0;
    if (!cli_parse(&usage, &argc, &argv) || !cli_choice("--lang", language, languages, &chosen))
        return EXIT_NOT_JUDGED;
    const char *folder = argv[argc - 1];
    bool after_dashes = argc == 3 && strcmp(argv[1], "--") == 0;
    if ((argc != 2 && !after_dashes) || !*folder)
        return cli_refuse("new takes one folder; see cachetest new --help");

    if (!write_starter(&starters[chosen], folder))
        return EXIT_NOT_JUDGED;
    say_what_is_next(&starters[chosen], folder);
    return EXIT_KEPT;
}
