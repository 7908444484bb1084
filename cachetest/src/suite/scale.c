/* Far more rows, threads or handles than the other cases use. */
#include "suite/races.h"

#include <sys/resource.h>
#include <sys/stat.h>

enum {
    PAST_A_SMALL_TABLE = 140, /* LMDB has 126 readers */
    USUAL_DESCRIPTOR_LIMIT = 1024
};

/* Meanwhile the rows double, so a table grows; or, in a full store, all may be evicted. */
static void a_call_straddles_a_flood(ct_case *t)
{
    static const ct_move paused[] = {
        {CT_GET}, {CT_ADD}, {CT_SET}, {CT_DELETE_IF, CT_OLD_VALUE}, {CT_DELETE}};
    ct_need_pauses(t);
    size_t rows = ct_rows_up_to(t, ct_calls(t, 8, 40, 1100));
    EACH_PROGRAM (t, i, ct_races(t, 1, 2, CT_COUNT(paused))) {
        const ct_sketch sketch = {{CT_LIVE, .new_space = true, .rows = (uint32_t)rows - 1},
                                  2,
                                  {paused[i], {CT_SET, .crowd = (uint16_t)(rows + 8)}}};
        if (!ct_has(t, paused[i].op))
            continue;
        ct_race(t, &sketch, CT_WATCH_POINTS, ct_races(t, 2, 4, 64));
        /* A write takes a lock, and the few points that come first in a sample are at it. */
        if (ct_is_in_memory(t))
            ct_race(t, &sketch, CT_WATCH_INSTRUCTIONS, ct_races(t, 2, i ? 1 : 4, 64));
    }
}

/* A table may have places for readers alone, or for writers. */
static void bring_newcomers(ct_case *t, size_t readers, size_t writers)
{
    t->manner.newcomer = true;
    t->manner.again = (uint32_t)readers - 1;
    try_get(t, KEY);
    ct_close(t, t->manner.handle);
    t->manner.again = (uint32_t)writers - 1;
    try_set(t, KEY, "b", later(t));
    t->manner.newcomer = false;
    t->manner.again = 0;
}

static void any_number_of_threads_may_call(ct_case *t)
{
    bool quick = ct_depth_of(t) == CT_QUICK;
    ct_need(t, !t->shared->settings.out_of_process, "its threads are not the kit's");
    expect_set(t, KEY, "a", later(t));
    bring_newcomers(t, quick ? 40 : 300, quick ? 2 : PAST_A_SMALL_TABLE);
}

typedef struct descriptors {
    size_t all, sockets;
} descriptors;

static descriptors count_descriptors(void)
{
    descriptors open = {0};
    for (int fd = 0; fd < USUAL_DESCRIPTOR_LIMIT; fd++) {
        struct stat status;
        bool is_open = fstat(fd, &status) == 0;
        open.all += is_open;
        open.sockets += is_open && S_ISSOCK(status.st_mode);
    }
    return open;
}

/* How many handles like the one that this opens would take half of the descriptors that are left.
 */
static size_t count_affordable_handles(ct_case *t)
{
    const descriptors before = count_descriptors();
    expect_set(t, KEY, "a", later(t));
    const descriptors after = count_descriptors();
    ct_need(t, after.sockets == before.sockets, "how many may connect is for its server to say");
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    size_t left = CT_CLAMP(limit.rlim_cur, after.all, USUAL_DESCRIPTOR_LIMIT) - after.all;
    return left / 2 / (CT_MAX(after.all, before.all + 1) - before.all);
}

static void any_number_of_handles_may_be_open(ct_case *t)
{
    ct_need_claim(t, CACHE_SHARED);
    ct_need(t, !t->shared->settings.out_of_process, "each handle may be a process");
    size_t handles = CT_CLAMP(count_affordable_handles(t), 1,
                              ct_depth_of(t) == CT_QUICK ? 20 : PAST_A_SMALL_TABLE);
    ct_use(t, CT_SECOND_HANDLE);
    bring_newcomers(t, handles, handles);

    /* One that found no place in the table may work, but never hear of another's writes. */
    for (unsigned turn = 0; turn < 2; turn++) {
        const char *value = turn ? "d" : "c";
        ct_use(t, turn ? 0 : CT_SECOND_HANDLE);
        try_get(t, KEY);
        ct_use(t, turn ? CT_SECOND_HANDLE : 0);
        expect_set(t, KEY, value, later(t));
        ct_use(t, turn ? 0 : CT_SECOND_HANDLE);
        expect_hit(t, KEY, value);
    }
}

const ct_case_def ct_scale_cases[] = {
    ARRANGED(
        "atomic/flood", a_call_straddles_a_flood,
        "a call is unharmed while the store grows, or evicts",
        "a table's size is read before its lock is taken, or an evicted row is still being read",
        CT_ON_ONE_HANDLE, 0, CT_BUSY_WORK),
    {"atomic/many-threads", any_number_of_threads_may_call,
     "any number of threads may share a handle",
     "each thread keeps a slot, a reader or a connection, from a table of fixed size",
     .needs = CT_REAL_CLOCK},
    {"shared/many-handles", any_number_of_handles_may_be_open,
     "any number of handles may be open on a space",
     "each handle keeps a slot or a reader, from a table of fixed size", .needs = CT_REAL_CLOCK},
    {0},
};
