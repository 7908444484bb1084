/*
 * Simulates histories (workload.c), writes each to a file, and times `cachetest check` on it, from
 * start to exit, with its peak memory. Each is run again with ten times the calls. The last row
 * times the library alone on histories the size of those that a run's races make.
 */
#include "workload.h"

#include "base/base.h"
#include "terminal/cli.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define TARGET "under 1 s and 200 MB"

static const struct {
    const char *title;
    const char *target;
    workload shape;
} rows[] = {
    {"16 clients, 64 keys", TARGET, {.calls = 200000, .clients = 16, .keys = 64}},
    {"8 clients", TARGET, {.calls = 50000, .clients = 8, .keys = 1}},
    {"16 clients", TARGET, {.calls = 5000, .clients = 16, .keys = 1}},
    {"8 clients, a stale read", TARGET, {.calls = 50000, .clients = 8, .keys = 1, .broken = true}},
    {"16 clients, a stale read", TARGET, {.calls = 5000, .clients = 16, .keys = 1, .broken = true}},
    {"8 clients, 1% errors, a stale read",
     TARGET,
     {.calls = 5000, .clients = 8, .keys = 1, .errors = 0.01, .broken = true}},
    {"8 clients, 20% errors that land late",
     "none",
     {.calls = 5000, .clients = 8, .keys = 1, .errors = 0.2, .late = true}},
    {"16 clients, 3 values, 5% prunes",
     "none",
     {.calls = 5000, .clients = 16, .keys = 1, .prunes = 0.05, .values = 3}},
    {"16 clients, 10,000 keys, 20% prunes",
     "none",
     {.calls = 20000, .clients = 16, .keys = 10000, .prunes = 0.2}},
    {"32 clients", "none", {.calls = 5000, .clients = 32, .keys = 1}},
    {"200 clients, one lock",
     "none",
     {.calls = 20000, .clients = 200, .keys = 1, .locks_only = true}},
};

typedef struct outcome {
    int status;
    double seconds;
    double megabytes;
} outcome;

/* In a process of its own, since a child's peak memory starts from its parent's. */
static bool write_history(const workload *shape, const char *path)
{
    pid_t child = fork();
    if (child == 0) {
        FILE *out = fopen(path, "we");
        if (out)
            workload_write(out, shape, workload_simulate(shape, 1));
        _exit(!out || fclose(out) != 0);
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static outcome time_check(const char *path)
{
    int64_t began = ct_elapsed_us();
    pid_t child = fork();
    if (child == 0) {
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
        execl(COMMAND, COMMAND, "check", path, (char *)NULL);
        _exit(EXIT_NOT_JUDGED);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child || !WIFEXITED(status))
        return (outcome){.status = EXIT_NOT_JUDGED};
    return (outcome){WEXITSTATUS(status), (double)(ct_elapsed_us() - began) / 1e6,
                     (double)usage.ru_maxrss * 1024 / 1e6};
}

static bool measure(const workload *shape, const char *path, outcome *result)
{
    *result = write_history(shape, path) ? time_check(path) : (outcome){.status = EXIT_NOT_JUDGED};
    if (result->status == (shape->broken ? EXIT_BROKEN : EXIT_KEPT))
        return true;
    fprintf(stderr, "%zu calls by %zu clients: exit status %d\n", shape->calls, shape->clients,
            result->status);
    return false;
}

static bool print_commands(const char *path)
{
    for (size_t i = 0; i < CT_COUNT(rows); i++) {
        workload longer = rows[i].shape;
        longer.calls *= 10;
        outcome once;
        outcome tenfold;
        if (!measure(&rows[i].shape, path, &once) || !measure(&longer, path, &tenfold))
            return false;
        printf("| %s | %zu | %.2f s | %.0f MB | %.1f times as long | %s |\n", rows[i].title,
               rows[i].shape.calls, once.seconds, once.megabytes, tenfold.seconds / once.seconds,
               rows[i].target);
        fflush(stdout);
    }
    return true;
}

static bool print_tiny_histories(void)
{
    static const workload shape = {.calls = 10, .clients = 3, .keys = 1, .prunes = 0.1};
    const int histories = 1000;
    const int repeats = 100;
    int64_t spent = 0;
    bool lawful = true;
    for (int seed = 0; seed < histories; seed++) {
        ct_event *events = workload_simulate(&shape, (uint64_t)seed);
        ct_witness witness;
        spent -= ct_elapsed_us();
        for (int i = 0; i < repeats; i++)
            lawful &= ct_check_history(events, shape.calls, 0, &witness) == CT_LAWFUL;
        spent += ct_elapsed_us();
        free(events);
    }
    printf("| 3 clients, without parsing | %zu | %.1f µs | | | none |\n", shape.calls,
           (double)spent / histories / repeats);
    return lawful;
}

int main(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("cachetest-history-XXXXXX", &path, &error);
    if (file < 0)
        return cli_refuse("%s", error->message);
    close(file);

    puts("| history (one key unless stated) | calls | time | memory | ten times the calls | target "
         "|\n"
         "|---|--:|--:|--:|--:|---|");
    fflush(stdout);
    bool right = print_commands(path) && print_tiny_histories();
    g_unlink(path);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
