/*
 * A hit in this tree against one in the last release, both loaded into this process. A hit reads
 * one of 1,000 names, and allocates and frees its 64-byte value. The two take
 * turns at rounds of a few milliseconds. Times are medians, and the ratio is the median over pairs.
 */
#include "subject.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdio.h>
#include <time.h>

enum {
    ROUNDS = 401
};

static const workload workloads[] = {
    {"`cache_remember`, memory", .calls = 10000},
    {"`cache_remember`, SQLite", .sqlite = true, .calls = 1000},
    {"`cache_near_get`, L1", .near = true, .calls = 10000},
    {"`cache_near_get`, L2 in memory", .near = true, .from_l2 = true, .calls = 2000},
};

static const subject *open_subject(const char *folder, const char *name, const workload *work)
{
    g_autofree char *module = g_strdup_printf("%s/%s.so", folder, name);
    g_autofree char *file = g_strdup_printf("%s/%s.db", folder, name);
    void *library = dlopen(module, RTLD_NOW);
    const subject *found = library ? dlsym(library, "the_subject") : NULL;
    if (!found)
        g_error("%s", dlerror());
    found->open(work, file);
    return found;
}

static double thread_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

static double median(double values[ROUNDS])
{
    qsort(values, ROUNDS, sizeof *values, ascending);
    return values[ROUNDS / 2];
}

static void compare(const char *folder, const workload *work)
{
    const subject *both[] = {open_subject(folder, "this", work),
                             open_subject(folder, "released", work)};
    double ns[2][ROUNDS], ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < 2; turn++) {
            int which = (round + turn) % 2;
            double start = thread_ns();
            both[which]->read();
            ns[which][round] = (thread_ns() - start) / work->calls;
        }
        ratios[round] = ns[0][round] / ns[1][round];
    }
    printf("| %s | %.0f | %.0f | %.3fx | at most 1.05x |\n", work->title, median(ns[0]),
           median(ns[1]), median(ratios));
    both[0]->close();
    both[1]->close();
}

int main(int argc, char **argv)
{
    if (argc != 2)
        g_error("usage: hits FOLDER, which holds this.so and released.so");
    puts("| a hit | ns of CPU | last release | ratio | target |\n|---|--:|--:|--:|---|");
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++)
        compare(argv[1], &workloads[i]);
    return 0;
}
