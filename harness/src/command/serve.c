/*
 * The store's side of a session:
 *
 *   cachetest serve plugin|exec WHAT        runs each job that it is told of
 *   cachetest serve plugin|exec WHAT CLIENT makes calls for such a job, as another process
 */
#include "client/serve.h"
#include "command/commands.h"
#include "exec/exec.h"
#include "execute/service.h"
#include "supervisor/catalogue.h"
#include "supervisor/load.h"
#include "terminal/cli.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ct_shared *shared;

static void give_up_on_command(const char *message)
{
    ct_explain_interruption(shared, CT_CRASH, message);
    _exit(EXIT_BROKEN);
}

static const cache_driver *load(const char *kind, const char *what)
{
    char problem[sizeof shared->outcome.failure.message];
    const cache_driver *driver =
        strcmp(kind, "exec") == 0
            ? exec_driver(what, shared->settings.seed, give_up_on_command, problem, sizeof problem)
            : load_plugin(what, problem, sizeof problem);
    char text[160];
    const char *flaw = driver ? ct_driver_flaw(driver, text, sizeof text) : problem;
    if (!flaw)
        return driver;
    CT_FORMAT(shared->outcome.failure.message, "%s", flaw);
    shared->outcome.status = CT_FAIL;
    _exit(EXIT_NOT_JUDGED);
}

static void run_jobs(char **argv)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    char *peer_command[] = {self, argv[0], argv[1], argv[2], NULL};
    const char *out_of_reach = CT_THREAD_SANITIZED ? "they would mislead ThreadSanitizer" : NULL;
    /* A bridge may have to prepare before it has read a line. Those of peers need not. */
    g_setenv(EXEC_PAUSES_VARIABLE, "1", TRUE);
    ct_host host = {{{load(argv[1], argv[2])}, shared, peer_command, CT_SHARED_FD},
                    .no_lock_hooks = out_of_reach,
                    .no_stepping = out_of_reach};
    g_unsetenv(EXEC_PAUSES_VARIABLE);
    const ct_runtime runtime = exec_runtime();
    if (shared->settings.out_of_process)
        host.site.runtime = &runtime;
    ct_run_jobs(&host, catalogue_find);
}

int command_serve(int argc, char **argv)
{
    shared = argc == 3 || argc == 4 ? ct_join_session() : NULL;
    if (!shared)
        return cli_refuse("serve is only for cachetest's own use; see cachetest --help");

    if (argc == 4)
        ct_serve(&(ct_store){load(argv[1], argv[2])}, shared, (unsigned)strtoul(argv[3], NULL, 10));
    else if (ct_await_job())
        run_jobs(argv);
    exec_stop();
    return EXIT_KEPT;
}
