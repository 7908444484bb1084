/*
 * The stores that `cachetest new` writes, through their bridges. One caller alternates set and get
 * of 100 bytes on 1,000 keys for two seconds, waiting for each reply. Then the wall time of a whole
 * `cachetest run` of the Python store, at the standard depth.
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

static double seconds_for(const char *script)
{
    int64_t start = ct_elapsed_us();
    must_run(script);
    return (double)(ct_elapsed_us() - start) / 1e6;
}

int main(void)
{
    g_autofree char *cachetest = cli_installed_path("bin/cachetest");
    g_autofree char *folder = g_dir_make_tmp("ct-bench-XXXXXX", NULL);
    if (!folder || chdir(folder) != 0)
        die("cannot make a temporary folder");
    g_setenv("CACHETEST", cachetest, TRUE);
    g_setenv("FOLDER", folder, TRUE);
    must_run("for language in go node python; do \"$CACHETEST\" new $language --lang $language; "
             "done; cd go; go build -o store");

    puts("| bridge | measure | result | target |\n|---|---|--:|--:|");
    printf("| Go | calls a second | %.0f | at least 20000 |\n", calls_a_second("go/store"));
    printf("| Node | calls a second | %.0f | |\n", calls_a_second("node node/store.js"));
    printf("| Python | calls a second | %.0f | |\n", calls_a_second("python3 python/store.py"));
    printf("| Python | seconds for a standard run | %.1f | at most 30 |\n",
           seconds_for("\"$CACHETEST\" run --exec 'python3 python/store.py'"));
    must_run("rm -rf \"$FOLDER\"");
    return 0;
}
