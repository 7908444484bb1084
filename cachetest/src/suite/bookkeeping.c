/* Races on what a store keeps beside its rows: how often they are read, their expiries, its room.
 */
#include "suite/races.h"

#define NOT_IN_MEMORY "its writes make system calls, at which other cases race them"

static void a_hot_row_is_raced(ct_case *t)
{
    static const ct_sketch sketches[] = {
        {{CT_LIVE}, 2, {{CT_GET}, {CT_SET, .again = 1}}}, /* the second may reuse its memory */
        {{CT_LIVE}, 2, {{CT_SET}, {CT_GET}}},
        {{CT_LIVE}, 2, {{CT_DELETE}, {CT_GET, .again = 99}}},
        {{CT_LIVE}, 3, {{CT_GET}, {CT_GET}, {CT_SET}}},
    };
    enum {
        ONE_PAUSE = 2 * CT_COUNT(sketches)
    };
    static const ct_sketch two_pauses = {
        {CT_LIVE, CT_UNEVEN}, 2, {{CT_GET}, {CT_SET, .action = CT_PAUSE}}, "ABAB"};
    bool is_deep = ct_depth_of(t) == CT_DEEP;
    ct_need_pauses(t);
    EACH_PROGRAM (t, i,
                  ct_races(t, 1, CT_COUNT(sketches), ONE_PAUSE + (is_deep && ct_is_in_memory(t)))) {
        ct_sketch sketch = i < ONE_PAUSE ? sketches[i % CT_COUNT(sketches)] : two_pauses;
        sketch.setup.reads = is_deep ? 1100 : (uint32_t)ct_calls(t, 20, 130, 130);
        if (i == 0) /* only a large block is marked as freed */
            sketch.setup.sizing = CT_LARGE;
        ct_watch watch = i < CT_COUNT(sketches) ? CT_WATCH_POINTS : CT_WATCH_INSTRUCTIONS;
        ct_race(t, &sketch, watch, ct_races(t, 2, 8, CT_CHOICE_LIMIT));
    }
}

/* Making room may take other locks, and end without the key's own, or with a reader's. */
static void a_write_that_made_room_has_its_lock(ct_case *t)
{
    const ct_sketch sketch = {{.new_space = true, .rows = ct_need_refills(t) - 1, .spares = 1},
                              3,
                              {{a_write(t)}, {CT_GET, .action = CT_PAUSE}, {CT_SET}},
                              "ABACB"};
    ct_need_pauses(t);
    ct_need(t, ct_is_in_memory(t), NOT_IN_MEMORY);
    const ct_aim in_the_sink = {CT_WATCH_POINTS, 1, .name = CT_SINK};
    size_t most = CT_MAX(ct_calls(t, 0, 4000, SIZE_MAX) / ct_capacity(t), 2);
    EACH_PROGRAM (t, only, 1)
        ct_sweep(t, ct_draft_race(t, sketch),
                 &(ct_aim){CT_WATCH_INSTRUCTIONS,
                           CT_MIN(most, ct_points_to_try(t, CT_WATCH_INSTRUCTIONS)),
                           .next = &in_the_sink});
}

/* Keys with locks of their own still share the count of rows, and the order of their expiries. */
static void the_books_balance(ct_case *t)
{
    static const ct_move elsewhere = {CT_SET, .target = CT_OTHER_KEY};
    const ct_sketch pairs[] = {
        {{CT_LIVE}, 2, {{CT_CLEAR}, {CT_SET, .crowd = 1}}},
        {{CT_LIVE}, 2, {{CT_SET, .crowd = 1}, {CT_CLEAR}}},
        {{CT_EXPIRED}, 2, {{CT_PRUNE}, {CT_SET, .crowd = 1}}},
        {{CT_LIVE}, 2, {{CT_DELETE}, elsewhere}},
        {{CT_LIVE}, 2, {{CT_TOUCH}, elsewhere}},
    };
    /* A row that comes and expires within a prune is for its second pass, if it has one. */
    const ct_sketch triple = {
        {CT_ABSENT},
        3,
        {{CT_PRUNE}, {CT_SET, .target = CT_OTHER_KEY, .past = true}, {CT_SET, .action = CT_PAUSE}},
        "ABCAC"};
    ct_need(t, t->traits->capacity > 0, "the store claims no capacity");
    ct_need_pauses(t);
    ct_need(t, ct_is_in_memory(t), NOT_IN_MEMORY);
    const ct_aim steps = {CT_WATCH_INSTRUCTIONS, ct_points_to_try(t, CT_WATCH_INSTRUCTIONS)};
    EACH_PROGRAM (t, i, ct_races(t, 1, 2, CT_COUNT(pairs) + 1)) {
        ct_sketch sketch = i < CT_COUNT(pairs) ? pairs[i] : triple;
        sketch.setup.rows = (uint32_t)CT_MIN(CT_MAX(ct_capacity(t), 3) - 3, 3);
        sketch.setup.audited = true;
        if (ct_sketch_fits(t, &sketch))
            ct_sweep(t, ct_draft_race(t, sketch),
                     sketch.count == 2
                         ? &steps
                         : &(ct_aim){CT_WATCH_POINTS, 4, .exhaustive = true, .next = &steps});
    }
}

const ct_case_def ct_bookkeeping_cases[] = {
    ARRANGED("atomic/hot-row", a_hot_row_is_raced,
             "a row that is read often is raced like any other",
             "a hot row is copied, or read without the lock, and a write does not wait for that",
             CT_ON_ONE_HANDLE, 0, CT_BUSY_WORK),
    ARRANGED("capacity/books-in-a-race", the_books_balance,
             "calls that race leave every row where a prune finds it",
             "the index of deadlines is changed under one key's lock, or under none",
             CT_ON_ONE_HANDLE, 0, CT_BUSY_WORK),
    ARRANGED("capacity/lock-after-making-room", a_write_that_made_room_has_its_lock,
             "a write that has made room still keeps readers out",
             "the key's lock is let go while room is made, and is not taken again",
             CT_ON_ONE_HANDLE, 0, CT_BUSY_WORK),
    {0},
};
