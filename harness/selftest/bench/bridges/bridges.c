/*
 * The stores that `cachetest new` writes. First the wall time of each one's `make check`, once it
 * is built, beside the C store's. Then, through a bridge, one caller alternates set and get of 100
 * bytes on 1,000 keys for two seconds, waiting for each reply.
 */
#include "base/base.h"
#include "exec/exec.h"
#include "terminal/cli.h"

#include <stdlib.h>
#include <unistd.h>

_Noreturn static void die(const char *message)
{
    exit(cli_refuse("%s", message));
}

static void must_run(const char *script)
{
    char *argv[] = {"/bin/sh", "-ec", (char *)script, NULL};
    int status = -1;
    g_spawn_sync(NULL, argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, NULL, &status,
                 NULL);
    if (status != 0)
        exit(cli_refuse("this failed: %s", script));
}

static void ignore(void *user G_GNUC_UNUSED, const void *data G_GNUC_UNUSED,
                   size_t size G_GNUC_UNUSED)
{
}

static double calls_a_second(const char *command)
{
    cache_call call = {.timeout_ms = 5 * CT_SECOND};
    const cache_driver *driver = exec_driver(command, 1, die, call.error, sizeof call.error);
    void *store = NULL;
    if (!driver ||
        driver->open(&call, &(cache_config){.space = "ct_bench", .dir = "."}, &store) != CACHE_OK)
        die(call.error);

    static const uint8_t bytes[100];
    int64_t calls = 0;
    int64_t start = ct_elapsed_us();
    for (; ct_elapsed_us() - start < 2000000; calls += 2) {
        cache_key key = {{calls / 2 % 250, calls / 500 % 4}};
        if (driver->set(store, &call, &key, (cache_value){bytes, sizeof bytes}, 2) != CACHE_OK ||
            driver->get(store, &call, &key, 1, (cache_sink){ignore, NULL}) != CACHE_OK)
            die("a call failed");
    }
    double seconds = (double)(ct_elapsed_us() - start) / 1e6;
    driver->close(store);
    exec_stop();
    return (double)calls / seconds;
}

static double seconds_for_a_standard_run(const char *language)
{
    g_setenv("LANGUAGE_NAME", language, TRUE);
    must_run("cachetest new $LANGUAGE_NAME --lang $LANGUAGE_NAME;"
             "make -C $LANGUAGE_NAME check ARGS='--only value/empty'");
    int64_t start = ct_elapsed_us();
    must_run("make -C $LANGUAGE_NAME check ARGS='--seed 1'");
    return (double)(ct_elapsed_us() - start) / 1e6;
}

int main(void)
{
    static const struct {
        const char *language;
        const char *command; /* NULL for a plug-in */
    } templates[] = {
        {"c"},
        {"rust"},
        {"go", "cd go && go build -buildvcs=false -o plain && exec ./plain"},
        {"python", "python3 python/store.py"},
        {"node", "node node/store.js"},
        {"ruby", "ruby ruby/store.rb"},
        {"php", "php php/store.php"},
        {"java", "java -cp java/classes Store"},
    };
    g_autofree char *programs = cli_installed_path("bin");
    g_autofree char *folder = g_dir_make_tmp("ct-bench-XXXXXX", NULL);
    if (!folder || chdir(folder) != 0)
        die("cannot make a temporary folder");
    /* Debian's toolchains come before a version manager's, which is slow to start one. */
    g_autofree char *path = g_strconcat(programs, ":/usr/bin:", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, TRUE);
    g_setenv("FOLDER", folder, TRUE);

    puts(
        "| template | seconds for a standard run | ratio to C (target: at most 5) | calls a second "
        "(target for Go: 20000) |\n|---|--:|--:|--:|");
    double in_c = 0;
    for (size_t i = 0; i < CT_COUNT(templates); i++) {
        double seconds = seconds_for_a_standard_run(templates[i].language);
        in_c = i == 0 ? seconds : in_c;
        printf("| %s | %.1f | %.1f |", templates[i].language, seconds, seconds / in_c);
        if (templates[i].command)
            printf(" %.0f", calls_a_second(templates[i].command));
        puts(" |");
    }
    must_run("rm -rf \"$FOLDER\"");
    return 0;
}
