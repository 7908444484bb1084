#include "client/shortage.h"

#include "base/proc.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* By the time of asking, the call that failed has given back what it held. Hence the margins. */
enum {
    FEW_DESCRIPTORS = 256, /* only a leak reaches a higher limit */
    SPARE_DESCRIPTORS = 4,
    KITS_DESCRIPTORS = 5, /* and up to two for each interceptor */
    LEAST_HOARD = 16,
    SPARE_BYTES = 160 * CT_MIB, /* two cases at once, each with 64 MiB of rows and a log */
    SPARE_FILES = 1000,
    SPARE_TASKS = 4,
    LITTLE_MEMORY_MIB = 4096
};

static const char no_descriptors[] = "the limit on open files is too low";
static const char no_memory[] = "the limit on memory is too low";
static const char no_tasks[] = "the machine allows no more threads or processes";

bool ct_want_may_cause(ct_violation violation)
{
    return violation == CT_NEEDLESS_ERROR || violation == CT_NEEDLESS_FULL ||
           violation == CT_NO_RECOVERY || violation == CT_OVERDUE || violation == CT_CRASH ||
           violation == CT_HANG;
}

static int64_t limit_on(int resource)
{
    struct rlimit limit = {RLIM_INFINITY};
    getrlimit(resource, &limit);
    return (int64_t)CT_MIN(limit.rlim_cur, (rlim_t)INT64_MAX);
}

const char *ct_descriptor_shortage(void)
{
    int64_t limit = limit_on(RLIMIT_NOFILE);
    if (limit >= FEW_DESCRIPTORS)
        return NULL;
    int64_t open = ct_proc_descriptors(getpid()); /* 0 if there is none left to count with */
    return !open || open + SPARE_DESCRIPTORS >= limit ? no_descriptors : NULL;
}

bool ct_store_hoards_descriptors(const ct_pool *pool)
{
    if (!pool->site->peer_command) /* in a library, they may be the program's own */
        return false;
    int64_t limit = limit_on(RLIMIT_NOFILE);
    int64_t here = ct_proc_descriptors(getpid());
    if (!here && errno == EMFILE)
        here = limit;
    int64_t elsewhere = 0;
    for (const ct_client *client = pool->clients; client < pool->clients + CT_CLIENTS; client++) {
        here -= client->interceptor ? 2 : 0;
        if (client->site && ct_is_process(client->number))
            elsewhere = CT_MAX(elsewhere, ct_proc_descriptors(client->pid));
    }
    return CT_MAX(here, elsewhere) - KITS_DESCRIPTORS >= CT_MAX(limit / 2, LEAST_HOARD);
}

static bool is_near(int resource, const char *status_field)
{
    int64_t limit = limit_on(resource);
    return limit < INT64_MAX &&
           ct_proc_status(getpid(), status_field) * CT_KIB + SPARE_BYTES >= limit;
}

static bool has_little_memory(void)
{
    return CT_MIN(limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA)) / CT_MIB < LITTLE_MEMORY_MIB;
}

/* A child counts against every limit on tasks until it has been waited for. */
static bool can_start_tasks(void)
{
    pid_t children[SPARE_TASKS];
    volatile int started = 0;
    for (; started < SPARE_TASKS; started++) {
        /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): fork takes malloc's locks */
        pid_t child = vfork();
        if (child == 0)
            _exit(0);
        if (child < 0)
            break;
        children[started] = child;
    }
    bool refused = started < SPARE_TASKS && errno == EAGAIN;
    for (int i = 0; i < started; i++)
        TEMP_FAILURE_RETRY(waitpid(children[i], NULL, 0));
    return !refused;
}

const char *ct_shortage_here(void)
{
    if (ct_descriptor_shortage())
        return no_descriptors;
    if (is_near(RLIMIT_AS, "VmPeak") || is_near(RLIMIT_DATA, "VmData"))
        return no_memory;
    return can_start_tasks() ? NULL : no_tasks;
}

static bool mentions(const ct_shared *shared, const char *words)
{
    bool found = strcasestr(shared->outcome.failure.message, words);
    const ct_counterexample *calls = &shared->outcome.failure.counterexample;
    for (size_t i = 0; i < CT_MIN(calls->count, CT_LINE_LIMIT); i++)
        found |= calls->lines[i].failing && strcasestr(calls->lines[i].answer, words);
    return found;
}

static const char *shortage_of_disk(const ct_shared *shared)
{
    ct_medium medium = shared->settings.medium;
    bool has_files = (medium != CT_IN_MEMORY && medium != CT_OVER_SOCKETS) ||
                     mentions(shared, "SIGBUS") || mentions(shared, "No space left");
    struct statvfs disk;
    if (has_files && statvfs(shared->settings.scratch, &disk) == 0 &&
        ((disk.f_blocks && disk.f_bavail * disk.f_frsize < SPARE_BYTES) ||
         (disk.f_files && disk.f_favail < SPARE_FILES)))
        return "the disk of $TMPDIR is nearly full";
    if (mentions(shared, "Disk quota exceeded")) /* which the kit never injects */
        return "a disk quota is used up";
    int64_t size = limit_on(RLIMIT_FSIZE);
    bool met_it = mentions(shared, "SIGXFSZ") || mentions(shared, "File too large");
    if (size < INT64_MAX && (met_it || (has_files && size < SPARE_BYTES)))
        return "the limit on a file's size is too low";
    return NULL;
}

const char *ct_shortage_behind(const ct_shared *shared)
{
    ct_violation violation = shared->outcome.failure.violation;
    if (shared->outcome.status != CT_FAIL || !ct_want_may_cause(violation))
        return NULL;
    const char *disk = shortage_of_disk(shared);
    if (disk)
        return disk;
    if (mentions(shared, "SIGKILL") && ct_proc_memory_kills() > shared->settings.memory_kills)
        return "the kernel has killed a process for lack of memory";
    /* Another process cannot be measured, least of all a dead one, but it had these limits. */
    if (limit_on(RLIMIT_NOFILE) < FEW_DESCRIPTORS &&
        (mentions(shared, "Too many open files") || mentions(shared, "unable to open")))
        return no_descriptors;
    if (has_little_memory() && (violation == CT_CRASH || mentions(shared, "memory")))
        return no_memory;
    return ct_shortage_here();
}

void ct_excuse(ct_outcome *outcome, const char *cause)
{
    ct_failure excused = {.tolerated = outcome->failure.tolerated, .op = CT_NOTE};
    const char *what = outcome->failure.message;
    CT_FORMAT(excused.message, "%s%s%s", cause, *what ? ": " : "", what);
    outcome->failure = excused;
    outcome->status = CT_NO_VERDICT;
}
