#include "execute/service.h"

#include "base/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

ct_shared *ct_join_session(void)
{
    if (lseek(CT_SHARED_FD, 0, SEEK_END) != sizeof(ct_shared))
        return NULL;
    ct_shared *shared =
        mmap(NULL, sizeof(ct_shared), PROT_READ | PROT_WRITE, MAP_SHARED, CT_SHARED_FD, 0);
    if (shared == MAP_FAILED)
        return NULL;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(CT_SHARED_FD, F_SETFD, FD_CLOEXEC);
    fcntl(CT_CONTROL_FD, F_SETFD, FD_CLOEXEC);
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that what a store printed outlives its crash */
    if (!shared->settings.out_of_process)
        ct_report_stacks_to(&shared->stacks);
    return shared;
}

bool ct_await_job(void)
{
    char byte;
    ssize_t size;
    while ((size = read(CT_CONTROL_FD, &byte, 1)) < 0 && errno == EINTR)
        continue;
    return size == 1;
}

/* Then the next case might run out, or find that a leak has stopped for lack of room. */
static bool has_leaked_much(void)
{
    return ct_proc_descriptors(getpid()) > 200 || ct_proc_status(getpid(), "Threads") > 200;
}

void ct_run_jobs(ct_host *host, const ct_case_def *(*find)(const char *id))
{
    ct_host_start(host);
    /* A tainted process ends its job by exiting, which is when a leak checker speaks. */
    do {
        ct_run_case(host, find(host->site.shared->job));
        host->site.shared->tainted |= has_leaked_much();
    } while (!host->site.shared->tainted && write(CT_CONTROL_FD, "", 1) == 1 && ct_await_job());
    ct_host_stop(host);
}
