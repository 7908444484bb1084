#include "terminal/cli.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool cli_parse(const cli_usage *usage, int *argc, char ***argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    if (usage->more_options)
        g_option_context_add_main_entries(context, usage->more_options, NULL);
    if (usage->options)
        g_option_context_add_main_entries(context, usage->options, NULL);

    g_autoptr(GError) error = NULL;
    if (g_option_context_parse(context, argc, argv, &error))
        return true;
    cli_refuse("%s; see %s --help", error->message, g_get_prgname());
    return false;
}

int cli_refuse(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *printable = cli_printable(message);
    fprintf(stderr, "cachetest: %s\n", printable);
    return EXIT_NOT_JUDGED;
}

bool cli_number(const char *option, char *text, guint64 least, guint64 most, guint64 *number)
{
    if (!text || g_ascii_string_to_unsigned(g_strstrip(text), 10, least, most, number, NULL))
        return true;
    cli_refuse("%s takes a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
               ", not \"%s\"",
               option, least, most, text);
    return false;
}

bool cli_choice(const char *option, char *text, const char *const *choices, int *index)
{
    if (!text)
        return true;
    g_strstrip(text);
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(text, choices[i]) == 0) {
            *index = i;
            return true;
        }
    }
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    cli_refuse("%s takes one of %s, not \"%s\"", option, list, text);
    return false;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    if (stat(path, &a) == 0 && stat(other, &b) == 0)
        return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    g_autofree char *full_path = g_canonicalize_filename(path, NULL);
    g_autofree char *full_other = g_canonicalize_filename(other, NULL);
    return strcmp(full_path, full_other) == 0;
}

bool cli_can_write(const char *option, const char *path, const char *const *others, size_t count)
{
    if (!path)
        return true;
    for (size_t i = 0; i < count; i++) {
        if (others[i] && is_same_file(path, others[i]))
            return cli_reject("%s %s would overwrite a file that this command uses", option, path);
    }
    g_autofree char *folder = g_path_get_dirname(path);
    errno = EISDIR;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR) &&
        (access(path, W_OK) == 0 || (errno == ENOENT && *path && access(folder, W_OK) == 0)))
        return true;
    return cli_reject("%s: cannot write \"%s\": %s", option, path, g_strerror(errno));
}

void cli_outlive_reader(void)
{
    signal(SIGPIPE, SIG_IGN);
}

FILE *cli_create(const char *path)
{
    FILE *out = fopen(path, "we");
    if (!out)
        cli_refuse("cannot write %s: %s", path, g_strerror(errno));
    return out;
}

bool cli_close(FILE *out, const char *path)
{
    bool written = !ferror(out);
    return (fclose(out) == 0 && written) ||
           cli_reject("cannot write %s: %s", path, g_strerror(errno));
}

char *cli_as_utf8(const char *text, size_t size)
{
    if (size == 0) /* text may then be NULL */
        return g_strdup("");
    bool utf16 = size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2));
    if (utf16)
        return g_convert(text, (gssize)size, "UTF-8", "UTF-16", NULL, NULL, NULL);
    size_t mark = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
    return memchr(text, 0, size) ? NULL : g_strndup(text + mark, size - mark);
}

GBytes *cli_read_file(const char *path, size_t limit)
{
    char *bytes = g_malloc(limit + 1);
    FILE *in = fopen(path, "re");
    size_t size = in ? fread(bytes, 1, limit + 1, in) : 0;
    bool failed = !in || ferror(in);
    if (failed)
        cli_refuse("cannot read %s: %s", path, g_strerror(errno));
    else if (size > limit)
        cli_refuse("%s: it is over %zu KiB", path, limit / 1024);
    if (in)
        fclose(in);
    GBytes *whole = failed || size > limit ? NULL : g_bytes_new(bytes, size);
    g_free(bytes);
    return whole;
}

bool cli_wants_colour(FILE *stream)
{
    const char *refusal = g_getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(refusal && *refusal) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

char *cli_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n' || g_unichar_isprint(character))
            g_string_append_unichar(safe, character);
        else
            g_string_append_printf(safe, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
    }
    return g_string_free(safe, FALSE);
}

char *cli_shell_word(const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./=:,+@%";
    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

char *cli_installed_path(const char *relative)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bin = g_path_get_dirname(command);
    g_autofree char *prefix = g_path_get_dirname(bin);
    return g_build_filename(prefix, relative, NULL);
}

const char *cli_fail_label(void)
{
    return cli_wants_colour(stdout) ? "\033[1;31mFAIL\033[0m" : "FAIL";
}
