#include "cases/gauge.h"

#include "base/proc.h"
#include "crew/crew.h"
#include "explain/describe.h"
#include "run/journal.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    STEADY_WINDOWS = 4,
    RARE_LEAK_WATCH_MS = 300,
    LONGEST_WATCH_MS = 8000,
    LONGEST_RESPITE_MS = 2000,
    SMALLEST_BLOCK = 28, /* malloc's is 32 bytes */
    MALLOC_CACHES = 512 * CT_KIB,
    FAMILY_LIMIT = 16
};

typedef enum resource {
    DESCRIPTORS,
    THREADS,
    HEAP,
    MAPPINGS,
    RESOURCE_COUNT
} resource;

static const struct {
    const char *name;
    int64_t beyond_any_pool;
    const char *often;
} resources[RESOURCE_COUNT] = {
    {"open descriptors", 400, "one path returns without closing a file or a socket"},
    {"threads", 400, "a thread is started, and never told to stop"},
    {"bytes of heap", 96 * CT_MIB, "one path returns without freeing, or a list only ever grows"},
    {"bytes of mappings", 200 * CT_MIB, "a mapping is never unmapped, or a thread never joined"},
};

typedef struct usage {
    int64_t of[RESOURCE_COUNT];
} usage;

static int64_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

/* A sanitizer and valgrind each bring a malloc of their own, and a leak checker with it. */
static bool heap_can_be_gauged(void)
{
    int64_t before = heap_in_use();
    void *volatile block = malloc(16 * CT_KIB);
    bool noticed = heap_in_use() != before;
    free(block);
    return noticed;
}

static usage measure(const ct_case *t, unsigned seat, bool with_memory)
{
    pid_t family[FAMILY_LIMIT] = {seat ? ct_crew_process(t, seat) : getpid()};
    size_t count = 1;
    usage used = {0};
    for (size_t i = 0; i < count; i++) {
        used.of[DESCRIPTORS] += ct_proc_descriptors(family[i]);
        used.of[THREADS] += ct_proc_status(family[i], "Threads");
        if (t->stage->settings.remote)
            count += ct_proc_children(family[i], family + count, FAMILY_LIMIT - count);
    }
    if (with_memory) {
        ct_fill_malloc_cache();
        used.of[HEAP] = heap_in_use();
        used.of[MAPPINGS] = ct_proc_mapped_bytes();
    }
    return used;
}

static bool can_gauge_memory(ct_case *t, unsigned seat)
{
    if (seat >= CT_FIRST_PROCESS)
        return false;
    if (t->stage->settings.remote) {
        ct_technique_barred(t, CT_MEMORY_GAUGE, "a collector decides when its memory is freed");
        return false;
    }
    if (!heap_can_be_gauged()) {
        ct_technique_barred(t, CT_MEMORY_GAUGE, "malloc is a checker's, which finds leaks at exit");
        t->stage->spoiled = true;
        return false;
    }
    ct_technique_used(t, CT_MEMORY_GAUGE);
    return true;
}

static noreturn void fail_for_leak(ct_case *t, resource leaked, int64_t growth, uint64_t rounds)
{
    ct_selection round = {0};
    for (uint32_t i = t->stage->scene; i < t->stage->call_count && round.count < 8; i++) {
        if (t->stage->calls[i].progress != CT_PLANNED)
            ct_select(&round, i);
    }
    ct_describe(t->stage, &round, NULL, "");
    CT_FORMAT(t->stage->outcome.often, "%s", resources[leaked].often);
    t->stage->outcome.found_late = false;
    t->has_leaked = t->stage->spoiled = true;
    ct_fail(t, "%" PRId64 " more %s after %" PRIu64 " rounds of these calls, and still growing",
            growth, resources[leaked].name, rounds);
}

/* malloc's own caches drift upward for a long time, but by less than a block a round. */
static bool is_leak(resource r, int64_t growth, uint64_t rounds, uint64_t convincing,
                    bool out_of_time)
{
    if (r < HEAP)
        return growth > resources[r].beyond_any_pool / (out_of_time ? 4 : 1);
    return growth > resources[r].beyond_any_pool ||
           (r == HEAP && rounds >= convincing / (out_of_time ? 16 : 1) &&
            growth >= CT_MIN(SMALLEST_BLOCK * (int64_t)rounds, MALLOC_CACHES));
}

static int64_t least_growth(resource r, uint64_t window, int64_t watched_ms)
{
    if (r < HEAP)
        return 1 + (int64_t)window / 64;
    return (int64_t)window * (watched_ms < RARE_LEAK_WATCH_MS ? 1 : SMALLEST_BLOCK);
}

/* Threads may be on their way out, and a pool that counts its entries may be full of large ones. */
static usage measure_after_respite(ct_case *t, const ct_routine *routine, const usage *first,
                                   usage now, bool with_memory)
{
    const usage peak = now;
    int64_t until = ct_elapsed_us() + LONGEST_RESPITE_MS * 1000;
    while (now.of[THREADS] > first->of[THREADS] && ct_elapsed_us() < until) {
        ct_crew_linger(t, 20);
        now = measure(t, routine->seat, with_memory);
    }
    for (uint64_t i = 1;
         routine->light_round && i < routine->convincing &&
         now.of[HEAP] > (peak.of[HEAP] + first->of[HEAP]) / 2 && ct_elapsed_us() < until;
         i++) {
        ct_journal_clear(t);
        routine->light_round(t);
        now = i % 256 ? now : measure(t, routine->seat, with_memory);
    }
    return now;
}

void ct_expect_flat(ct_case *t, const ct_routine *routine)
{
    bool with_memory = t->stage->gauges_heap = can_gauge_memory(t, routine->seat);
    int64_t began = ct_elapsed_us();
    routine->round(t, routine->argument);
    const usage first = measure(t, routine->seat, with_memory);
    usage last = first;
    int streaks[RESOURCE_COUNT] = {0};

    /* Each window is twice the last, so a table that grows by doubling grows in every one. */
    uint64_t rounds = 0;
    bool drained = false;
    for (uint64_t window = 1, growing = true; growing && !drained; window *= 2) {
        for (uint64_t i = 0; i < window; i++, rounds++) {
            ct_journal_clear(t);
            routine->round(t, routine->argument);
        }
        usage now = measure(t, routine->seat, with_memory);
        int64_t watched_ms = (ct_elapsed_us() - began) / 1000;
        bool out_of_time = watched_ms > LONGEST_WATCH_MS;
        growing = routine->least_ms &&
                  (window < 8 || ct_elapsed_us() - began < ct_scaled_us(t, routine->least_ms));
        for (resource r = 0; r < RESOURCE_COUNT; r++) {
            bool grew = now.of[r] - last.of[r] >= least_growth(r, window, watched_ms);
            streaks[r] = grew ? streaks[r] + 1 : 0;
            growing |= grew && !out_of_time;
            if (streaks[r] < STEADY_WINDOWS ||
                !is_leak(r, now.of[r] - first.of[r], rounds, routine->convincing, out_of_time))
                continue;
            usage rested = measure_after_respite(t, routine, &first, now, with_memory);
            if (2 * (rested.of[r] - first.of[r]) <= now.of[r] - first.of[r]) {
                drained = true; /* more rounds would only fill it again, but another may leak */
                continue;
            }
            ct_journal_clear(t);
            routine->round(t, routine->argument); /* to be shown */
            fail_for_leak(t, r, rested.of[r] - first.of[r], rounds);
        }
        last = now;
    }
}
