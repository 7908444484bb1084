#include "suite/leaks.h"

#include "base/proc.h"
#include "finding/describe.h"
#include "search/budget.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    STEADY_WINDOWS = 4,
    RARE_LEAK_WATCH = 64, /* times the least number of rounds */
    LONGEST_WATCH_MS = 8000,
    LONGEST_RESPITE_MS = 2000,
    LONGEST_TRACE_MS = 300,
    LEAST_TRACED_ROUNDS = 4,
    SMALLEST_BLOCK = 28, /* malloc's is 32 bytes */
    MALLOC_CACHES = 512 * CT_KIB
};

static const struct {
    const char *name;
    int64_t beyond_any_pool;
    const char *hint;
} resources[CT_RESOURCE_COUNT] = {
    {"open descriptors", 400, "one path returns without closing a file or a socket"},
    {"threads", 400, "a thread is started, and never told to stop"},
    {"goroutines, tasks or timers", 400, "one is started, and never told to stop"},
    {"bytes of heap", 96 * CT_MIB, "one path returns without freeing, or a list only ever grows"},
    {"bytes of mappings", 200 * CT_MIB, "a mapping is never unmapped, or a thread never joined"},
};

typedef struct usage {
    int64_t of[CT_RESOURCE_COUNT];
} usage;

int64_t ct_heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

/* A sanitizer and valgrind each bring a malloc of their own, and a leak checker with it. */
static bool heap_can_be_measured(void)
{
    int64_t before = ct_heap_in_use();
    void *volatile block = malloc(16 * CT_KIB);
    bool noticed = ct_heap_in_use() != before;
    free(block);
    return noticed;
}

static usage measure(const ct_case *t, unsigned client, bool with_memory)
{
    const ct_runtime *runtime = t->host->site.runtime;
    pid_t family[CT_FAMILY_LIMIT] = {client ? t->host->pool.clients[client].pid : getpid()};
    size_t count = runtime ? ct_proc_family(family[0], family) : 1;
    usage used = {0};
    for (size_t i = 0; i < count; i++) {
        used.of[CT_DESCRIPTORS] += ct_proc_descriptors(family[i]);
        used.of[CT_THREADS] += ct_proc_status(family[i], "Threads");
    }
    if (runtime && !ct_is_process(client))
        used.of[CT_TASKS] = runtime->count_tasks();
    if (with_memory) {
        ct_fill_malloc_cache();
        used.of[CT_HEAP] = ct_heap_in_use();
        used.of[CT_MAPPINGS] = ct_proc_mapped_bytes();
    }
    return used;
}

static bool can_measure_memory(ct_case *t, unsigned client)
{
    if (client >= CT_FIRST_PROCESS)
        return false;
    if (t->shared->settings.out_of_process) {
        ct_technique_barred(t, CT_HEAP_WATCH, "a collector decides when its memory is freed");
        return false;
    }
    if (!heap_can_be_measured()) {
        ct_technique_barred(t, CT_HEAP_WATCH, "malloc is a checker's, which finds leaks at exit");
        t->shared->tainted = true;
        return false;
    }
    ct_technique_used(t, CT_HEAP_WATCH);
    return true;
}

/* Goes on until a leak that has come every so many rounds should have come several times more. */
static void trace_leak(ct_case *t, const ct_routine *routine, ct_resource leaked, uint64_t rounds)
{
    ct_shared *shared = t->shared;
    shared->leaked = leaked;
    shared->traces_leak = shared->locates = true;
    int64_t until = ct_elapsed_us() + LONGEST_TRACE_MS * 1000;
    for (uint64_t i = 0; i < LEAST_TRACED_ROUNDS || (i < rounds / 8 && ct_elapsed_us() < until);
         i++) {
        if (!ct_is_process(routine->client))
            ct_trace_leak(shared);
        ct_scene(t);
        routine->round(t, routine->argument);
    }
}

static noreturn void fail_for_leak(ct_case *t, ct_resource leaked, int64_t growth, uint64_t rounds)
{
    const ct_history *history = t->history;
    ct_failure *failure = &t->shared->outcome.failure;
    ct_selection round = {0};
    for (uint32_t i = history->scene; i < history->count && round.count < 8; i++) {
        if (history->calls[i].progress != CT_PLANNED)
            ct_select(&round, i);
    }
    ct_describe(failure, history, round, NULL, "");
    CT_FORMAT(failure->hint, "%s", resources[leaked].hint);
    t->shared->tainted = true;
    ct_fail(t, CT_LEAK,
            "%" PRId64 " more %s after %" PRIu64 " rounds of these calls, and still growing",
            growth, resources[leaked].name, rounds);
}

/* malloc's own caches drift upward for a long time, but by less than a block a round. */
static bool is_leak(ct_resource r, int64_t growth, uint64_t rounds, uint64_t convincing,
                    bool out_of_time)
{
    if (r < CT_HEAP)
        return growth > resources[r].beyond_any_pool / (out_of_time ? 4 : 1);
    return growth > resources[r].beyond_any_pool ||
           (r == CT_HEAP && rounds >= convincing / (out_of_time ? 16 : 1) &&
            growth >= CT_MIN(SMALLEST_BLOCK * (int64_t)rounds, MALLOC_CACHES));
}

static int64_t least_growth(ct_resource r, uint64_t window, uint64_t least_rounds)
{
    if (r < CT_HEAP)
        return 1 + (int64_t)window / 64;
    return (int64_t)window *
           (window <= RARE_LEAK_WATCH * CT_MAX(least_rounds, 2) ? 1 : SMALLEST_BLOCK);
}

/* Threads may be on their way out, and a pool that counts its entries may be full of large ones. */
static usage measure_after_respite(ct_case *t, const ct_routine *routine, const usage *first,
                                   usage now, bool with_memory)
{
    const usage peak = now;
    int64_t until = ct_elapsed_us() + LONGEST_RESPITE_MS * 1000;
    while ((now.of[CT_THREADS] > first->of[CT_THREADS] || now.of[CT_TASKS] > first->of[CT_TASKS]) &&
           ct_elapsed_us() < until) {
        ct_pool_linger(&t->host->pool, 20);
        now = measure(t, routine->client, with_memory);
    }
    for (uint64_t i = 1;
         routine->light_round && i < routine->convincing &&
         now.of[CT_HEAP] > (peak.of[CT_HEAP] + first->of[CT_HEAP]) / 2 && ct_elapsed_us() < until;
         i++) {
        ct_scene(t);
        routine->light_round(t);
        now = i % 256 ? now : measure(t, routine->client, with_memory);
    }
    return now;
}

void ct_expect_flat(ct_case *t, const ct_routine *routine)
{
    bool with_memory = t->shared->watches_heap = can_measure_memory(t, routine->client);
    int64_t began = ct_elapsed_us();
    routine->round(t, routine->argument);
    const usage first = measure(t, routine->client, with_memory);
    usage last = first;
    int streaks[CT_RESOURCE_COUNT] = {0};

    /* Each window is twice the last, so a table that grows by doubling grows in every one. */
    uint64_t rounds = 0;
    bool drained = false;
    for (uint64_t window = 1, growing = true; growing && !drained; window *= 2) {
        for (uint64_t i = 0; i < window; i++, rounds++) {
            ct_scene(t);
            routine->round(t, routine->argument);
        }
        usage now = measure(t, routine->client, with_memory);
        bool out_of_time = ct_elapsed_us() - began > LONGEST_WATCH_MS * 1000;
        growing = rounds < routine->least;
        for (ct_resource r = 0; r < CT_RESOURCE_COUNT; r++) {
            bool grew = now.of[r] - last.of[r] >= least_growth(r, window, routine->least);
            streaks[r] = grew ? streaks[r] + 1 : 0;
            growing |= grew && !out_of_time;
            if (grew && out_of_time)
                ct_cut_short(t);
            if (streaks[r] < STEADY_WINDOWS ||
                !is_leak(r, now.of[r] - first.of[r], rounds, routine->convincing, out_of_time))
                continue;
            usage rested = measure_after_respite(t, routine, &first, now, with_memory);
            if (2 * (rested.of[r] - first.of[r]) <= now.of[r] - first.of[r]) {
                drained = true; /* more rounds would only fill it again, but another may leak */
                continue;
            }
            if (ct_trace_leak)
                trace_leak(t, routine, r, rounds);
            ct_scene(t);
            routine->round(t, routine->argument); /* to be shown */
            fail_for_leak(t, r, rested.of[r] - first.of[r], rounds);
        }
        last = now;
    }
}
