#include "shell.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *folder;
static char *latest_command;
static shell_result latest;
static json_t *latest_json;

static void forget_latest(void)
{
    g_clear_pointer(&latest_command, g_free);
    g_clear_pointer(&latest.out, g_free);
    g_clear_pointer(&latest.err, g_free);
    g_clear_pointer(&latest_json, json_decref);
}

static const shell_result *run(char *command)
{
    forget_latest();
    latest_command = command;

    g_autofree char *path = g_strconcat(BUILD_DIR "/bin:", g_getenv("PATH"), NULL);
    g_autofree char *scratch = g_build_filename(folder, "tmp", NULL);
    g_auto(GStrv) env = g_get_environ();
    env = g_environ_setenv(env, "PATH", path, TRUE);
    env = g_environ_setenv(env, "TMPDIR", scratch, TRUE);
    env = g_environ_setenv(env, "SOURCE", SOURCE_DIR, TRUE);
    env = g_environ_setenv(env, "BUILD", BUILD_DIR, TRUE);

    char *argv[] = {"/bin/bash", "-c", command, NULL};
    int status = 0;
    assert_true(g_spawn_sync(NULL, argv, env, G_SPAWN_DEFAULT, NULL, NULL, &latest.out, &latest.err,
                             &status, NULL));
    latest.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return &latest;
}

const shell_result *shell(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *command = g_strdup_vprintf(format, args);
    va_end(args);
    return run(command);
}

const shell_result *expect_exit(int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *command = g_strdup_vprintf(format, args);
    va_end(args);
    if (run(command)->status != status) {
        fprintf(stderr, "$ %s\n%s%s", latest_command, latest.out, latest.err);
        fail_msg("exit status %d, expected %d", latest.status, status);
    }
    return &latest;
}

json_t *shell_json(void)
{
    json_error_t error;
    if (!latest_json)
        latest_json = json_loads(latest.out, 0, &error);
    if (!latest_json)
        fail_msg("not JSON (%s): %s", error.text, latest.out);
    return latest_json;
}

const char *text_at(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    assert_non_null(text);
    return text;
}

int shell_setup(void **state G_GNUC_UNUSED)
{
    folder = g_dir_make_tmp("ct-test-XXXXXX", NULL);
    return folder && chdir(folder) == 0 ? g_mkdir_with_parents("tmp", 0700) : -1;
}

int shell_teardown(void **state G_GNUC_UNUSED)
{
    g_autofree char *quoted = g_shell_quote(folder);
    int status = chdir("/") == 0 ? shell("rm -rf %s", quoted)->status : -1;
    forget_latest();
    g_clear_pointer(&folder, g_free);
    return status;
}

void write_file(const char *path, const char *text)
{
    assert_true(g_file_set_contents(path, text, -1, NULL));
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part)) {
        fprintf(stderr, "%s\n", text ? text : "(nothing)");
        fail_msg("expected to find: %s", part);
    }
}

void assert_lacks(const char *text, const char *part)
{
    if (strstr(text, part)) {
        fprintf(stderr, "%s\n", text);
        fail_msg("expected not to find: %s", part);
    }
}

void assert_no_scratch_is_left(void)
{
    assert_string_equal(expect_exit(0, "ls -A tmp")->out, "");
}
