#include "suite/habits.h"

#include "base/proc.h"
#include "execute/calls.h"
#include "suite/cases.h"
#include "suite/leaks.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    LONGEST_PROBE_US = 3000000,
    CONVINCING_KEYS = 16384,
    BYTES_OF_A_TOMBSTONE = 8, /* at the least */
    CONVINCING_BYTES = 64 * CT_MIB,
    CONVINCING_REWRITES = 8192,
    CONVINCING_FAILURES = 3,
    SESSIONS = 6
};

#define NOTE(t, habit, ...) CT_FORMAT((t)->shared->outcome.notes[habit], __VA_ARGS__)

static ct_tree_size folder_size(const ct_case *t)
{
    char path[PATH_MAX];
    ct_space_folder(t->shared, 0, path);
    return ct_measure_tree(path);
}

static void prune_if_it_can(ct_case *t)
{
    if (ct_has(t, CT_PRUNE))
        expect_prune(t);
}

/* Past the oracle, which would itself keep an entry for each key on the heap. */
static void set_and_delete(ct_case *t, uint64_t number)
{
    ct_step step = {CT_SET, .at = ct_now(t), .expires = later(t), .key = ct_plain_key(number),
                    .value = ct_text("a")};
    ct_make_room(t, 2);
    ct_perform_alone(t, ct_record(t, &step, true));
    ct_step_become(&step, CT_DELETE);
    ct_perform_alone(t, ct_record(t, &step, true));
}

static int64_t heap_after(ct_case *t, uint64_t from, uint64_t to)
{
    for (uint64_t number = from; number < to; number++)
        set_and_delete(t, number);
    prune_if_it_can(t);
    ct_fill_malloc_cache();
    return ct_heap_in_use();
}

/* The keys double at each look, so a table that grows by doubling grows every time. */
static void look_for_tombstones(ct_case *t)
{
    ct_need(t, !t->shared->settings.out_of_process, "its heap cannot be measured");
    int64_t until = ct_elapsed_us() + LONGEST_PROBE_US;
    uint64_t keys = ct_calls(t, 8, 16, 1024);
    const int64_t first = heap_after(t, 0, keys);
    int64_t heap = first;
    for (; keys < CONVINCING_KEYS; keys *= 2) {
        int64_t before = heap;
        heap = heap_after(t, keys, 2 * keys);
        if (heap - before < BYTES_OF_A_TOMBSTONE * (int64_t)keys || ct_elapsed_us() > until)
            return;
    }
    NOTE(t, CT_KEEPS_DELETED_KEYS,
         "memory stays behind for keys that were deleted: %" PRId64 " KiB after %" PRIu64
         " were set and deleted, and still growing",
         (heap - first) / CT_KIB, keys);
}

/* A log that is compacted soon falls behind what has been written to it. */
static void look_for_endless_growth(ct_case *t)
{
    expect_set(t, KEY, "a", later(t));
    const int64_t first = folder_size(t).bytes;
    ct_need(t, first > 0, "it writes nothing in its folder");
    int64_t until = ct_elapsed_us() + LONGEST_PROBE_US;
    size_t size = CT_MIN(ct_max_value(t), CT_MIB / 2);
    int64_t written = 0, growth = 0;
    uint64_t rewrites = 0;
    while (written < CONVINCING_BYTES && rewrites < CONVINCING_REWRITES) {
        expect_set(t, KEY, ct_with_noise(ct_numbered_value(rewrites), size), later(t));
        written += (int64_t)size;
        if (++rewrites % 4)
            continue;
        prune_if_it_can(t);
        growth = folder_size(t).bytes - first;
        if (4 * growth < 3 * written || ct_elapsed_us() > until)
            return;
    }
    NOTE(t, CT_FOLDER_GROWS,
         "its folder grew by %" PRId64 " KiB as one key was rewritten %" PRIu64
         " times, and was still growing",
         growth / CT_KIB, rewrites);
}

/* A draft that is there at any of a call's writes is there at its last. */
static ct_point last_write_of(ct_case *t, const ct_step *step)
{
    ct_run_together(t, step, 1, step, CT_WATCH_SYSCALLS);
    const ct_mailbox *seen = &t->shared->clients[step->client].mailbox;
    size_t end = CT_MIN(seen->point_count, CT_POINT_LIMIT);
    while (end > 0 && seen->points[end - 1].io != CT_IO_FILE_WRITE)
        end--;
    ct_need(t, end > 0, "it writes no file");
    ct_point last = seen->points[end - 1];
    last.nth = 0;
    for (size_t i = 0; i < end; i++)
        last.nth += strcmp(seen->points[i].name, last.name) == 0;
    return last;
}

/* Once the store has had every occasion to clear up. */
static int64_t files_at_rest(ct_case *t)
{
    ct_close_all(t);
    expect_set(t, KEY, "a", later(t));
    prune_if_it_can(t);
    return folder_size(t).files;
}

static bool each_leaves_a_file(ct_case *t, ct_step write, ct_action action, ct_point point)
{
    write.injection = (ct_injection){action, .point = point};
    int64_t files = files_at_rest(t);
    for (int i = 0; i < CONVINCING_FAILURES; i++) {
        int64_t before = files;
        ct_run_together(t, &write, 1, NULL, CT_UNWATCHED);
        files = files_at_rest(t);
        if (files <= before)
            return false;
    }
    return true;
}

static void look_for_litter(ct_case *t)
{
    ct_use(t, CT_AT_HOME);
    expect_set(t, KEY, "a", later(t));
    const ct_step write = {
        CT_SET,     CT_AT_HOME,           CT_AT_HOME, .at = ct_now(t), .expires = later(t),
        .key = KEY, .value = ct_text("b")};
    const ct_point point = last_write_of(t, &write);
    bool on_failing = each_leaves_a_file(t, write, CT_FAULT_EIO, point);
    bool on_dying =
        ct_claims(t, CACHE_SHARED | CACHE_DURABLE) && each_leaves_a_file(t, write, CT_KILL, point);
    if (on_failing || on_dying)
        NOTE(t, CT_LEAVES_FILES,
             "each write that %s leaves a file in its folder, which no later open, write or prune "
             "removed",
             !on_dying    ? "fails"
             : on_failing ? "fails or is killed"
                          : "is killed");
}

static void look_for_zombies(ct_case *t)
{
    const int64_t first = ct_proc_zombies(getpid());
    for (int i = 0; i < SESSIONS; i++) {
        expect_set(t, KEY, "a", later(t));
        expect_hit(t, KEY, "a");
        expect_delete(t, KEY);
        prune_if_it_can(t);
        ct_close_all(t);
    }
    /* The last may still be on their way out, or about to be reaped by a thread. */
    if (ct_proc_zombies(getpid()) > first)
        ct_pool_linger(&t->host->pool, 200);
    int64_t left = ct_proc_zombies(getpid()) - first;
    if (2 * left > SESSIONS)
        NOTE(t, CT_LEAVES_ZOMBIES,
             "%" PRId64
             " child processes had ended and were never waited for, after it was opened, "
             "used and closed %d times",
             left, SESSIONS);
}

static const struct {
    const char *after;
    ct_case_def def;
} probes[] = {
    {"tidy/delete", {"probe-deleted-keys", look_for_tombstones, .needs = CT_REAL_CLOCK}},
    {"tidy/overwrite", {"probe-folder", look_for_endless_growth, .needs = CT_REAL_CLOCK}},
    {"honest/failing-set", {"probe-litter", look_for_litter, .needs = CT_REAL_CLOCK}},
    {"tidy/reopen", {"probe-children", look_for_zombies, .needs = CT_REAL_CLOCK}},
};

const ct_case_def *ct_probe_after(const ct_case_def *passed)
{
    for (size_t i = 0; i < CT_COUNT(probes); i++) {
        if (strcmp(probes[i].after, passed->id) == 0)
            return &probes[i].def;
    }
    return NULL;
}

const ct_case_def *ct_find_probe(const char *id)
{
    for (size_t i = 0; i < CT_COUNT(probes); i++) {
        if (strcmp(probes[i].def.id, id) == 0)
            return &probes[i].def;
    }
    return NULL;
}
