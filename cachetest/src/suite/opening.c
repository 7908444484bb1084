/* Opens and closes that overlap other handles' work. */
#include "search/housekeeping.h"
#include "suite/races.h"

/* A lock that only an open takes may be waited for in a way of its own. */
static void keep_an_open_waiting(ct_case *t, ct_sketch sketch)
{
    sketch.moves[1].sleepless_ms = CT_MOST_SLEEPLESS_MS;
    ct_program *program = ct_draft_race(t, sketch);
    ct_step *held = ct_unaimed_step(program);
    held->injection.hold_ms = 100;
    ct_choices choices;
    ct_find_choices(t, program, held,
                    &(ct_aim){CT_WATCH_SYSCALLS, CT_CHOICE_LIMIT, .exhaustive = true}, &choices);
    for (size_t i = 1; i < choices.count && ct_in_time(t); i++) {
        held->injection = choices.at[i];
        if (choices.at[i - 1].point.acquires)
            ct_try(t, program);
    }
}

static void first_opens_race(ct_case *t)
{
    ct_need_pauses(t);
    const ct_move opener = {a_write(t), .opens = true};
    ct_sketch sketch = {{.new_space = true}, 2, {opener, opener}};
    size_t usual = ct_is_in_memory(t) || arrangement_of(t) != CT_IN_PROCESSES ? 1 : 3;
    EACH_PROGRAM (t, i, ct_races(t, 1, usual, ct_depth_of(t) == CT_DEEP ? 4 : 3)) {
        /* An open passes thousands of locks that are nothing to another handle. */
        if (i == 0 && !ct_race(t, &sketch, CT_WATCH_SYSCALLS, ct_races(t, 4, 48, CT_CHOICE_LIMIT)))
            ct_race(t, &sketch, CT_WATCH_POINTS, ct_points_to_try(t, CT_WATCH_POINTS));
        if (i == 1)
            ct_race(t, &sketch, CT_WATCH_INSTRUCTIONS,
                    ct_races(t, 4, ct_is_in_memory(t) ? 32 : 4, CT_CHOICE_LIMIT));
        if (i == 2) {
            ct_sketch both = sketch;
            both.moves[1].action = CT_PAUSE;
            ct_sweep(t, ct_draft_race(t, both),
                     &(ct_aim){CT_WATCH_SYSCALLS, ct_races(t, 2, 3, 24), .at_random = true});
        }
        if (i == 3)
            keep_an_open_waiting(t, sketch);
    }
}

static void a_visit_disturbs_no_write(ct_case *t)
{
    ct_need_pauses(t);
    const ct_move visit = {CT_GET, .opens = true, .closes = true};
    const ct_sketch sketch = {{CT_ABSENT}, 3, {{a_write(t)}, visit, {a_write(t)}}};
    /* With no system call, only an instruction is a point within the lock. */
    EACH_PROGRAM (t, i, ct_is_in_memory(t) ? 2 : 1) {
        ct_watch watch = i ? CT_WATCH_INSTRUCTIONS : CT_WATCH_POINTS;
        ct_sweep(t, ct_draft_race(t, sketch),
                 &(ct_aim){watch, ct_points_to_try(t, watch), .exhaustive = true});
    }
}

/* Handles in one process may share a table or a connection, which the last to close frees. */
static void handles_come_and_go(ct_case *t)
{
    const ct_move leavers[] = {{CT_GET, .opens = true, .closes = true}, CLOSING};
    ct_need_pauses(t);
    EACH_PROGRAM (t, i, ct_races(t, 1, 2 * CT_COUNT(leavers), 2 * CT_COUNT(leavers))) {
        const ct_sketch sketch = {
            {.new_space = true, .alone = true}, 2, {leavers[i / 2], {CT_SET, .opens = true}}};
        ct_race(t, &sketch, i % 2 ? CT_WATCH_INSTRUCTIONS : CT_WATCH_POINTS,
                ct_races(t, 2, i % 2 ? 32 : 12, CT_CHOICE_LIMIT));
    }
}

static void a_write_overtakes(ct_case *t, ct_move visit)
{
    ct_need_pauses(t);
    ct_need(t, ct_can_watch(t, CT_AT_HOME, CT_WATCH_SYSCALLS), "its system calls cannot be seen");
    /* Only a durable store need keep rows while nobody has it open. */
    ct_sketch sketch = ct_claims(t, CACHE_DURABLE)
                           ? ct_find_housekeeping(t, arrangement_of(t), visit)
                           : (ct_sketch){{.new_space = true, .alone = true}, 1, {visit}};
    sketch.count = 2;
    EACH_PROGRAM (t, i, 2) {
        sketch.moves[1] = (ct_move){CT_SET, .opens = i == 0};
        ct_race(t, &sketch, CT_WATCH_SYSCALLS, ct_races(t, 2, i ? 16 : 32, CT_CHOICE_LIMIT));
    }
}

static void a_write_overtakes_an_open(ct_case *t)
{
    a_write_overtakes(t, OPENING);
}

static void a_write_overtakes_a_close(ct_case *t)
{
    a_write_overtakes(t, CLOSING);
}

#define FIRST_OPENS(id, arrangement)                                                               \
    ARRANGED(id, first_opens_race, "any number may open a new space at once",                      \
             "open looks whether the space exists and then makes it, or does not retry when busy", \
             arrangement, 0, CT_BUSY_WORK)

const ct_case_def ct_opening_cases[] = {
    ARRANGED(
        "shared/open-during-a-write", a_visit_disturbs_no_write,
        "opening and closing a handle disturbs no call on another",
        "open resets the lock or removes another's draft, or close drops the process's fcntl locks",
        CT_MIXED, 0, CT_BUSY_WORK),
    FIRST_OPENS("shared/processes-first-opens", CT_IN_PROCESSES),
    FIRST_OPENS("shared/handles-first-opens", CT_ON_OWN_HANDLES),
    ARRANGED("shared/handles-come-and-go", handles_come_and_go,
             "handles may be opened and closed on any threads at once",
             "the handles of a process are listed, or counted, outside a lock", CT_ON_OWN_HANDLES,
             0, CT_BUSY_WORK),
    ARRANGED("shared/write-during-an-open", a_write_overtakes_an_open,
             "a write is kept, and seen, though another handle was opening",
             "open reads the rows, and then compacts them or notes its place, outside the lock",
             CT_IN_PROCESSES, 0, CT_BUSY_WORK),
    ARRANGED("shared/write-during-a-close", a_write_overtakes_a_close,
             "a write is kept though another handle was closing",
             "close saves an old copy, or finds that it is the last and then clears up unlocked",
             CT_IN_PROCESSES, 0, CT_BUSY_WORK),
    {0},
};
