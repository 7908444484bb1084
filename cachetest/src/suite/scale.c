/* Far more rows, threads or handles than the other cases use. */
#include "suite/races.h"

/* Meanwhile the rows double, so a table grows; or, in a full store, all may be evicted. */
static void a_call_straddles_a_flood(ct_case *t)
{
    static const ct_operation paused[] = {CT_GET, CT_SET, CT_DELETE};
    ct_need_pauses(t);
    size_t rows = ct_rows_up_to(t, ct_calls(t, 8, 40, 1100));
    ct_watch watch = ct_is_in_memory(t) ? CT_WATCH_INSTRUCTIONS : CT_WATCH_POINTS;
    EACH_PROGRAM (t, i, ct_races(t, 1, 1, CT_COUNT(paused))) {
        const ct_sketch sketch = {{CT_LIVE, .new_space = true, .rows = (uint32_t)rows - 1},
                                  2,
                                  {{paused[i]}, {CT_SET, .crowd = (uint16_t)(rows + 8)}}};
        if (i == 0 && watch != CT_WATCH_POINTS)
            ct_race(t, &sketch, CT_WATCH_POINTS, 4);
        ct_race(t, &sketch, watch, ct_races(t, 2, 4, 64));
    }
}

static void any_number_of_threads_may_call(ct_case *t)
{
    ct_need(t, !t->shared->settings.out_of_process, "its threads are not the kit's");
    expect_set(t, KEY, "a", later(t));
    t->manner.newcomer = true;
    t->manner.again = ct_depth_of(t) == CT_QUICK ? 40 : 300;
    try_get(t, KEY);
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
    {0},
};
