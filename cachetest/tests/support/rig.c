#include "rig.h"

#include "client/serve.h"
#include "shrink/shrink.h"
#include "testing.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    SHARED_FD = 100,
    AMPLE_PACE_US = 100 * 1000 /* so that only a client that really waits is taken for blocked */
};

static ct_host host = {.no_stepping = "no test needs it"};
static const ct_program *running;
static ct_overlap_end last_end;

static void insist(bool worked, const char *what)
{
    if (worked)
        return;
    perror(what);
    exit(1);
}

static ct_shared *map_shared_state(void)
{
    void *shared = mmap(NULL, sizeof(ct_shared), PROT_READ | PROT_WRITE, MAP_SHARED, SHARED_FD, 0);
    insist(shared != MAP_FAILED, "mmap");
    return shared;
}

void rig_start(const cache_driver *driver, int argc, char **argv)
{
    static char *const peer_command[] = {"/proc/self/exe", "serve", NULL};
    if (argc == 3 && strcmp(argv[1], peer_command[1]) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        ct_serve(&(ct_store){driver}, map_shared_state(), (unsigned)strtoul(argv[2], NULL, 10));
        _exit(0);
    }
    int fd = memfd_create("shared", MFD_CLOEXEC);
    insist(fd >= 0 && ftruncate(fd, sizeof(ct_shared)) == 0 && dup2(fd, SHARED_FD) >= 0, "memfd");
    close(fd);
    host.site = (ct_site){{driver}, map_shared_state(), peer_command, SHARED_FD};

    ct_settings *settings = &host.site.shared->settings;
    const char *parent = getenv("TMPDIR");
    CT_FORMAT(settings->scratch, "%s/cachetest-XXXXXX", parent && *parent ? parent : "/tmp");
    insist(mkdtemp(settings->scratch), settings->scratch);
    settings->depth = CT_DEEP; /* for its generous cap */
    settings->has_target = true;
    ct_host_start(&host);
}

void rig_stop(void)
{
    ct_host_stop(&host);
    ct_remove_tree(host.site.shared->settings.scratch);
}

void rig_need_system_calls(void)
{
    assert_true(ct_pool_start(&host.pool, CT_FIRST_THREAD));
    const char *obstacle = host.pool.clients[CT_FIRST_THREAD].obstacle;
    if (obstacle) {
        print_message("%s\n", obstacle);
        skip();
    }
}

static void execute(ct_case *t)
{
    t->pace.extra_us = AMPLE_PACE_US;
    last_end = ct_execute(t, running, &(ct_execution){0});
}

rig_result rig_run(const char *target, const ct_program *program)
{
    static const ct_case_def job = {"rig", execute};
    ct_shared *shared = host.site.shared;
    CT_FORMAT(shared->settings.target, "%s", target);
    running = program;
    last_end = (ct_overlap_end){0};
    ct_run_case(&host, &job);
    const ct_failure *failure = &shared->outcome.failure;
    return (rig_result){shared->outcome.status, failure->violation, failure, &shared->history,
                        last_end};
}

typedef struct goal {
    const char *target;
    ct_violation kept;
    ct_deviation deviation;
} goal;

static bool fails(void *user, ct_program *candidate)
{
    const goal *wanted = user;
    rig_result result = rig_run(wanted->target, candidate);
    return result.status == CT_FAIL &&
           (!wanted->kept || (result.violation == wanted->kept &&
                              result.failure->blame.deviation == wanted->deviation));
}

void rig_shrink(const char *target, ct_program *program, ct_violation kept)
{
    goal wanted = {target, kept, rig_run(target, program).failure->blame.deviation};
    assert_true(fails(&wanted, program));
    assert_true(ct_shrink(program, &(ct_shrinking){fails, &wanted, INT64_MAX}));
    assert_true(fails(&wanted, program));
}
