/* Races on what a store keeps beside its rows: how often they are read, and when they expire. */
#include "suite/races.h"

static void a_hot_row_is_raced(ct_case *t)
{
    static const ct_sketch sketches[] = {
        {{CT_LIVE}, 2, {{CT_GET}, {CT_SET, .again = 1}}}, /* the second may reuse its memory */
        {{CT_LIVE}, 2, {{CT_SET}, {CT_GET}}},
        {{CT_LIVE}, 2, {{CT_DELETE}, {CT_GET, .again = 99}}},
    };
    ct_need_pauses(t);
    EACH_PROGRAM (t, i, ct_races(t, 1, 3, 2 * CT_COUNT(sketches))) {
        ct_sketch sketch = sketches[i % CT_COUNT(sketches)];
        sketch.setup.reads = ct_depth_of(t) == CT_DEEP ? 1100 : (uint32_t)ct_calls(t, 20, 130, 130);
        ct_watch watch = i < CT_COUNT(sketches) ? CT_WATCH_POINTS : CT_WATCH_INSTRUCTIONS;
        sketch.setup.sizing =
            i == 0 ? CT_LARGE : CT_SMALL; /* only a large block is marked as freed */
        ct_race(t, &sketch, watch, ct_races(t, 2, 8, CT_CHOICE_LIMIT));
    }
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
    ct_need(t, ct_is_in_memory(t), "its books are kept by system calls, which other cases race");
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
    {0},
};
