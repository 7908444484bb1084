/* Two things go wrong at once, or one does after an uncommon set-up. */
#include "suite/races.h"

enum {
    MOST_ROWS_TO_REFILL = 20000
};

/* One call is paused, a second meets a fault, and a third finds what its error path has done. */
static void a_failure_frees_no_other_lock(ct_case *t)
{
    const ct_operation write = ct_has(t, CT_ADD) ? CT_ADD : CT_SET;
    const ct_sketch sketch = {{CT_ABSENT},
                              3,
                              {{write, .action = CT_PAUSE},
                               {CT_SET, .target = CT_OTHER_KEY, .action = CT_FAULT_EIO},
                               {write}}};
    const ct_aim aim = {CT_WATCH_SYSCALLS, ct_races(t, 2, 6, 32),
                        CT_ONLY(CT_FAULT_EIO) | CT_ONLY(CT_FAULT_RESET), .exhaustive = true};
    ct_need(t, ct_sketch_fits(t, &sketch), "the store holds too few rows");
    ct_need(t, !ct_is_in_memory(t), "it makes no file or socket call there");
    ct_need(t, ct_can_watch(t, CT_FIRST_THREAD, CT_WATCH_SYSCALLS),
            "its system calls cannot be seen");
    bool in_processes_too = ct_claims(t, CACHE_SHARED) && t->host->site.peer_command;
    EACH_PROGRAM (t, i, in_processes_too ? 2 : 1)
        ct_sweep(t, ct_draft(t, &sketch, i ? CT_IN_PROCESSES : CT_ON_ONE_HANDLE), &aim);
}

/* The last place holds an expired row, or a live one, which a store that evicts may take. */
static void a_kill_while_making_room_loses_nothing(ct_case *t)
{
    uint64_t capacity = t->traits->capacity;
    ct_need(t, capacity > 0, "the store claims no capacity");
    ct_need(t, ct_claims(t, CACHE_SHARED | CACHE_DURABLE),
            "the store is neither shared nor durable");
    ct_need(t, capacity <= ct_calls(t, 200, 1000, MOST_ROWS_TO_REFILL),
            "its capacity is too large to be filled for each kill");
    ct_need_client(t, CT_AT_HOME);
    size_t most =
        CT_MIN(ct_kills(t, 2, 48, CT_CHOICE_LIMIT), 2 + ct_calls(t, 0, 4000, SIZE_MAX) / capacity);
    EACH_PROGRAM (t, i, ct_claims(t, CACHE_EVICTS) ? 4 : 2) {
        uint32_t spares = i < 2;
        const ct_sketch sketch = {{.new_space = true,
                                   .alone = !ct_claims(t, CACHE_SHARED),
                                   .rows = (uint32_t)capacity - spares,
                                   .spares = spares},
                                  1,
                                  {{ct_has(t, CT_ADD) ? CT_ADD : CT_SET, .action = CT_KILL}}};
        if (i % 2 == 0 || ct_is_in_memory(t))
            ct_sweep(t, ct_draft(t, &sketch, CT_IN_PROCESSES),
                     &(ct_aim){i % 2 ? CT_WATCH_INSTRUCTIONS : CT_WATCH_SYSCALLS, most});
    }
}

static void a_handle_that_came_back_has_the_same_lock(ct_case *t)
{
    static const ct_sketch sketches[] = {
        {{CT_ABSENT, .reopened = true}, 2, {{CT_ADD}, {CT_ADD}}},
        {{CT_LIVE, .reopened = true}, 2, {{CT_DELETE_IF, CT_OLD_VALUE}, {CT_SET}}},
        {{CT_LIVE, .reopened = true}, 2, {{CT_SET}, {CT_SET, .target = CT_OTHER_KEY}}},
    };
    ct_need_pauses(t);
    EACH_PROGRAM (t, i, ct_races(t, 1, CT_COUNT(sketches), CT_COUNT(sketches))) {
        ct_watch watch = ct_is_in_memory(t) ? CT_WATCH_INSTRUCTIONS : CT_WATCH_SYSCALLS;
        if (ct_sketch_fits(t, &sketches[i]))
            ct_race(t, &sketches[i], watch, ct_points_to_try(t, watch));
    }
}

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

const ct_case_def ct_composed_cases[] = {
    ARRANGED("shared/race-after-a-reopen", a_handle_that_came_back_has_the_same_lock,
             "a process that closes and opens again shares one lock with those that stayed",
             "close removes a lock file, or a segment, that the others still use", CT_IN_PROCESSES,
             0, CT_BUSY_WORK),
    ARRANGED("honest/failing-in-a-race", a_failure_frees_no_other_lock,
             "a call that fails does no harm to the calls beside it",
             "an error path frees a lock, or rolls back a transaction, that is another call's",
             CT_ON_ONE_HANDLE, 0, CT_BUSY_WORK),
    ARRANGED("capacity/killed-making-room", a_kill_while_making_room_loses_nothing,
             "a kill while a full store makes room loses no row and no place",
             "rows are moved, or counted, in several steps", CT_IN_PROCESSES, 0, CT_BUSY_WORK),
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
