/* cachetest new: a working store to start from. */
#include "command/commands.h"
#include "terminal/cli.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

static const char *const languages[] = {"c",    "rust", "go",   "python", "node",
                                        "ruby", "php",  "java", NULL};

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

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Adds the paths, from the template's top, of the files in one of its folders and beneath. */
static void list_files(const char *template, const char *folder, GPtrArray *files)
{
    g_autofree char *path = g_build_filename(template, folder, NULL);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *file = g_build_filename(folder, entry, NULL);
        g_autofree char *whole = g_build_filename(path, entry, NULL);
        if (g_file_test(whole, G_FILE_TEST_IS_DIR))
            list_files(template, file, files);
        else
            g_ptr_array_add(files, g_steal_pointer(&file));
    }
}

static GString *fill_in(const char *template, const char *file, const char *name)
{
    g_autofree char *path = g_build_filename(template, file, NULL);
    g_autofree char *contents = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &contents, NULL, &error)) {
        cli_refuse("this copy of cachetest is not whole: %s", error->message);
        return NULL;
    }
    GString *text = g_string_new(contents);
    g_string_replace(text, "@NAME@", name, 0);
    g_string_replace(text, "@VERSION@", CACHETEST_VERSION, 0);
    return text;
}

static bool copy_template(const char *template, const GPtrArray *files, const char *folder)
{
    g_autofree char *name = store_name(folder);
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(folder, files->pdata[i], NULL);
        g_autoptr(GString) text = fill_in(template, files->pdata[i], name);
        if (!text || !write_new_file(path, text, made)) {
            undo(made);
            return false;
        }
    }
    return true;
}

static void say_what_is_next(const GPtrArray *files, const char *folder)
{
    g_autofree char *operand = g_strconcat(*folder == '-' ? "./" : "", folder, NULL);
    g_autofree char *word = cli_shell_word(operand);
    g_autofree char *shown = cli_printable(word);
    printf("Wrote a working store in %s:\n", shown);
    for (guint i = 0; i < files->len; i++)
        printf("  %s\n", (const char *)files->pdata[i]);
    printf("\nNext:\n  cd %s && make check\n", shown);
}

static int start_store(const char *language, const char *folder)
{
    g_autofree char *templates = cli_installed_path(CACHETEST_DATA_DIR "/templates");
    g_autofree char *template = g_build_filename(templates, language, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    list_files(template, "", files);
    if (!files->len)
        return cli_refuse("this copy of cachetest is not whole: %s is missing", template);
    g_ptr_array_sort(files, by_text);
    if (!copy_template(template, files, folder))
        return EXIT_NOT_JUDGED;
    say_what_is_next(files, folder);
    return EXIT_KEPT;
}

int command_new(int argc, char **argv)
{
    g_autofree char *language = NULL;
    const GOptionEntry options[] = {
        {"lang", 0, 0, G_OPTION_ARG_STRING, &language,
         "c (the default), rust, go, python, node, ruby, php or java", "LANGUAGE"},
        {0},
    };
    const cli_usage usage = {
        .operands = "DIR",
        .summary = "Writes a small working store, its Makefile and a CI job into DIR.\n"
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
    return start_store(languages[chosen], folder);
}
