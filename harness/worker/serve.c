/*
 * The store's side of a session:
 *
 *   cachetest serve plugin|exec WHAT        runs each job that it is told of
 *   cachetest serve plugin|exec WHAT SEAT   makes calls for such a job, as another process
 */
#include "command/cli.h"
#include "command/commands.h"
#include "exec/exec.h"
#include "explain/describe.h"
#include "race/actor.h"
#include "worker/catalogue.h"
#include "worker/load.h"
#include "worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static ct_stage *stage;

static void give_up_on_command(const char *message)
{
    ct_explain_interruption(stage, message);
    _exit(EXIT_BROKEN);
}

static bool next_job(void)
{
    char byte;
    ssize_t size;
    while ((size = read(WORKER_CONTROL_FD, &byte, 1)) < 0 && errno == EINTR)
        continue;
    return size == 1;
}

static const cache_driver *load(const char *kind, const char *what)
{
    char problem[sizeof stage->outcome.message];
    const cache_driver *driver =
        strcmp(kind, "exec") == 0 ? exec_driver(what, give_up_on_command, problem, sizeof problem)
                                  : load_plugin(what, problem, sizeof problem);
    char text[160];
    const char *flaw = driver ? ct_driver_flaw(driver, text, sizeof text) : problem;
    if (!flaw)
        return driver;
    CT_FORMAT(stage->outcome.message, "%s", flaw);
    stage->outcome.status = CT_FAIL;
    _exit(EXIT_NOT_JUDGED);
}

static void run_jobs(char **argv)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    char *peer_command[] = {self, argv[0], argv[1], argv[2], NULL};
    const char *out_of_reach = stage->settings.remote ? "the store is in another process"
                               : CT_THREAD_SANITIZED  ? "they would mislead ThreadSanitizer"
                                                      : NULL;
    ct_host host = {.store = {load(argv[1], argv[2])},
                    .stage = stage,
                    .peer_command = peer_command,
                    .stage_fd = WORKER_STAGE_FD,
                    .no_lock_hooks = out_of_reach,
                    .no_stepping = out_of_reach};
    ct_host_start(&host);
    /* A spoiled process ends its job by exiting, which is when a leak checker speaks. */
    do
        ct_run_case(&host, catalogue_find(stage->job));
    while (!stage->spoiled && write(WORKER_CONTROL_FD, "", 1) == 1 && next_job());
    ct_host_stop(&host);
}

int command_serve(int argc, char **argv)
{
    bool is_ours = (argc == 3 || argc == 4) && lseek(WORKER_STAGE_FD, 0, SEEK_END) == sizeof *stage;
    if (is_ours)
        stage = mmap(NULL, sizeof *stage, PROT_READ | PROT_WRITE, MAP_SHARED, WORKER_STAGE_FD, 0);
    if (!is_ours || stage == MAP_FAILED)
        return cli_refuse("serve is only for cachetest's own use; see cachetest --help");

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(WORKER_STAGE_FD, F_SETFD, FD_CLOEXEC);
    fcntl(WORKER_CONTROL_FD, F_SETFD, FD_CLOEXEC);
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that what a store printed outlives its crash */
    if (argc == 4)
        ct_serve(&(ct_store){load(argv[1], argv[2])}, stage, (unsigned)strtoul(argv[3], NULL, 10));
    else if (next_job())
        run_jobs(argv);
    exec_stop();
    return EXIT_KEPT;
}
