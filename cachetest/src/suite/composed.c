/* Two things go wrong at once, or one does after an uncommon set-up. */
#include "suite/races.h"

/* One call is paused, a second meets a fault, and a third finds what its error path has done. */
static void a_failure_frees_no_other_lock(ct_case *t)
{
    const ct_operation write = a_write(t);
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
    uint32_t capacity = ct_need_refills(t);
    ct_need(t, ct_claims(t, CACHE_SHARED | CACHE_DURABLE),
            "the store is neither shared nor durable");
    ct_need_client(t, CT_AT_HOME);
    size_t most =
        CT_MIN(ct_kills(t, 2, 48, CT_CHOICE_LIMIT), 2 + ct_calls(t, 0, 4000, SIZE_MAX) / capacity);
    EACH_PROGRAM (t, i, ct_claims(t, CACHE_EVICTS) ? 4 : 2) {
        uint32_t spares = i < 2;
        const ct_sketch sketch = {{.new_space = true,
                                   .alone = !ct_claims(t, CACHE_SHARED),
                                   .rows = capacity - spares,
                                   .spares = spares},
                                  1,
                                  {{a_write(t), .action = CT_KILL}}};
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
    /* A clear may empty the folder, lock file and all. */
    static const ct_sketch after_a_clear = {
        {CT_ABSENT, .cleared = true, .reopened = true}, 2, {{CT_ADD}, {CT_ADD}}};
    ct_need_pauses(t);
    size_t count = ct_races(t, 1, CT_COUNT(sketches), CT_COUNT(sketches));
    EACH_PROGRAM (t, i, count + ct_has(t, CT_CLEAR)) {
        const ct_sketch *sketch = i < count ? &sketches[i] : &after_a_clear;
        ct_watch watch = ct_is_in_memory(t) ? CT_WATCH_INSTRUCTIONS : CT_WATCH_SYSCALLS;
        if (ct_sketch_fits(t, sketch))
            ct_race(t, sketch, watch, ct_points_to_try(t, watch));
    }
}

/*
 * Other races cannot wait for a coarse clock, so they set rows that have already expired, which a
 * store may take for deletes. Here the rows for every execution expire in one wait.
 */
static void rows_that_were_live_are_raced_on(ct_case *t)
{
    enum {
        LIFE_MS = 100,
        POINTS = 8,
        EXECUTIONS = POINTS + 4 /* with the dry run, and those that are repeated */
    };
    /* There is no prune among them, since it would take the whole stock. */
    static const ct_sketch sketches[] = {
        {{0}, 2, {{CT_GET}, {CT_SET}}},
        {{0}, 2, {{CT_ADD}, {CT_ADD}}},
        {{0}, 2, {{CT_DELETE_IF, CT_OLD_VALUE}, {CT_ADD}}},
        {{0}, 2, {{CT_SET}, {CT_GET}}},
        {{0}, 2, {{CT_ADD}, {CT_SET}}},
    };
    ct_need(t, ct_short_life(t) < 0, "its clock is fine enough for the other races");
    ct_need_pauses(t);
    ct_need(t, ct_can_reach(t, ct_dead_by(t, after(t, LIFE_MS))),
            "its clock is too coarse to wait for");
    ct_program *set_up = ct_blank_program(t);
    ct_program_add(set_up, (ct_step){CT_SET, .key = ct_sketch_key(0), .expires = LIFE_MS,
                                     .value = ct_sketch_value(t, CT_SMALL, CT_OLD_VALUE)});
    size_t count = ct_races(t, 1, 3 * CT_COUNT(sketches), CT_COUNT(sketches));
    ct_stock_up(t, set_up, ct_rows_up_to(t, count * EXECUTIONS));
    outlive(t, after(t, LIFE_MS));
    EACH_PROGRAM (t, i, count) {
        if (ct_sketch_fits(t, &sketches[i]))
            ct_race(t, &sketches[i], CT_WATCH_POINTS, POINTS);
    }
}

const ct_case_def ct_composed_cases[] = {
    EACH_WAY("just-expired", rows_that_were_live_are_raced_on,
             "a call on a row that has expired takes effect in one step",
             "an expired row is found, and then removed or replaced without another look", 0,
             CT_ASLEEP),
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
    {0},
};
