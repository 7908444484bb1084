#include "report/outputs.h"

static const char *const formats[] = {"text", "json", "junit", "tap", NULL};

/* Files that the command names, such as the store's source. */
static void add_files_of(const char *command, GPtrArray *files)
{
    g_auto(GStrv) words = NULL;
    if (!command || !g_shell_parse_argv(command, NULL, &words, NULL))
        return;
    for (char **word = words; *word; word++) {
        if (g_file_test(*word, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(files, g_strdup(*word));
    }
}

static bool can_write(const char *option, const char *path, GPtrArray *used)
{
    bool can = cli_can_write(option, path, (const char **)used->pdata, used->len);
    g_ptr_array_add(used, g_strdup(path));
    return can;
}

bool outputs_accept(outputs *o, const subject *store, GPtrArray *used)
{
    if (g_strcmp0(o->file, "-") == 0)
        g_clear_pointer(&o->file, g_free);
    g_ptr_array_add(used, g_strdup(store->plugin));
    g_ptr_array_add(used, g_strdup(store->target));
    add_files_of(store->exec, used);
    return cli_choice("--format", o->format_text, formats, &o->format) &&
           can_write("--output", o->file, used) && can_write("--html", o->html, used);
}

bool report_save(const char *path, report_writer *write, const report *r)
{
    FILE *out = cli_create(path);
    if (!out)
        return false;
    write(out, r);
    return cli_close(out, path);
}

bool outputs_write(const outputs *o, const report *r, report_writer *as_text)
{
    report_writer *const writers[] = {as_text, report_json, report_junit, report_tap};
    report_writer *shown = o->file ? as_text : writers[o->format];
    if (o->file || o->html)
        cli_outlive_reader();
    if (r->cases->len || shown != as_text)
        shown(stdout, r);
    fflush(stdout); /* first, since a file may be /dev/stdout */
    bool written = !o->file || report_save(o->file, writers[o->format], r);
    return (!o->html || report_save(o->html, report_html, r)) && written;
}

int exit_status_of(const report *r, bool all_was_written)
{
    int status = report_exit_status(r);
    return all_was_written || status == EXIT_BROKEN ? status : EXIT_NOT_JUDGED;
}

void outputs_clear(outputs *o)
{
    g_free(o->format_text);
    g_free(o->file);
    g_free(o->html);
}
