#include "search/housekeeping.h"

#include "execute/clock.h"
#include "execute/spaces.h"
#include "search/budget.h"
#include "search/sweep.h"

enum {
    FIRST_ORDINARY = 2, /* the writes before this one set things up */
    FIRST_WRITES = 18,  /* enough to outgrow a table of 16 */
    MOST_WRITES = 300,
    MOST_STEPPED_WRITES = 36
};

/* The first that is nearer the longest than the usual, or 0 if none stands out. */
static size_t first_outlier(const uint32_t *lengths, size_t count)
{
    if (count <= FIRST_ORDINARY)
        return 0;
    uint64_t sum = 0;
    uint64_t longest = 0;
    for (size_t i = FIRST_ORDINARY; i < count; i++) {
        sum += lengths[i];
        longest = CT_MAX(longest, lengths[i]);
    }
    /* Not the average alone: once a log is due for compacting, every other write may do it. */
    uint64_t usual = CT_MIN(sum / (count - FIRST_ORDINARY), lengths[FIRST_ORDINARY - 1]);
    for (size_t i = FIRST_ORDINARY; i < count; i++) {
        if (2 * (uint64_t)lengths[i] > longest + usual && lengths[i] > usual + 1 + usual / 8)
            return i;
    }
    return 0;
}

/* From CT_LIVE one row is written again and again, and from CT_ABSENT each write has a new key. */
static bool find_trigger(ct_case *t, ct_arrangement arrangement, ct_watch watch, ct_setup setup,
                         ct_sketch *found)
{
    bool rewriting = setup.start == CT_LIVE;
    bool is_dear = watch == CT_WATCH_INSTRUCTIONS && ct_depth_of(t) != CT_DEEP;
    bool is_brief = rewriting || ct_depth_of(t) == CT_QUICK;
    size_t most = !is_dear ? MOST_WRITES : is_brief ? FIRST_WRITES : MOST_STEPPED_WRITES;
    most = CT_MIN(ct_calls(t, FIRST_WRITES, setup.sizing == CT_LARGE ? 80 : 600, most),
                  rewriting ? most : ct_capacity(t) - 1);

    ct_start_afresh(t, 0);
    ct_step write = ct_step_by(arrangement, 0);
    write.op = CT_SET;
    write.at = ct_now(t);
    write.expires = write.at + CT_DAY;
    write.key = ct_plain_key(1);
    write.value = ct_sketch_value(t, CT_SMALL, 'n');
    if (rewriting &&
        (ct_capacity(t) == UINT64_MAX || (setup.sizing == CT_SMALL && ct_capacity(t) > 1)))
        ct_run_step(t, &write); /* the neighbour that a draft will have */
    write.value = ct_sketch_value(t, setup.sizing, 'r');

    uint32_t lengths[MOST_WRITES];
    size_t count = 0;
    for (; count < most && ct_in_time(t); count++) {
        write.key = rewriting ? ct_plain_key(0)
                              : ct_step_key(&(ct_step){.spread = true, .key = ct_plain_key(1)},
                                            (uint32_t)count);
        ct_run_together(t, &write, 1, &write, watch);
        lengths[count] = t->shared->clients[write.client].mailbox.point_count;
    }
    uint32_t earlier = (uint32_t)first_outlier(lengths, count);
    setup.new_space = setup.alone = true;
    setup.rewrites = rewriting && earlier ? earlier - 1 : 0;
    setup.rows = rewriting ? 0 : earlier;
    *found = (ct_sketch){setup, 1, {{CT_SET}}};
    return earlier;
}

size_t ct_find_compaction_triggers(ct_case *t, ct_arrangement arrangement, ct_watch watch,
                                   ct_sketch found[static CT_TRIGGER_LIMIT])
{
    bool on_files = watch == CT_WATCH_SYSCALLS;
    size_t count = find_trigger(t, arrangement, watch, (ct_setup){CT_ABSENT}, found);
    /* A log may be compacted after so many writes, or after so many bytes. */
    count += find_trigger(t, arrangement, watch, (ct_setup){CT_LIVE}, found + count) ||
             (on_files &&
              find_trigger(t, arrangement, watch, (ct_setup){CT_LIVE, CT_LARGE}, found + count));
    if (!on_files || !ct_has(t, CT_PRUNE))
        return count;
    found[count] = ct_find_housekeeping(t, arrangement, (ct_move){CT_PRUNE});
    return count + (found[count].setup.rewrites > 0);
}

/* Reads and writes grow in number with the files, but these do only with another kind of work. */
static size_t count_file_operations(ct_case *t, ct_arrangement arrangement, ct_sketch sketch)
{
    sketch.moves[0].action = CT_PAUSE;
    ct_program *program = ct_draft(t, &sketch, arrangement);
    const ct_mailbox *seen =
        ct_dry_run(t, program, ct_unaimed_step(program), CT_WATCH_SYSCALLS, &(bool){false});
    size_t count = 0;
    for (size_t i = 0; i < CT_MIN(seen->point_count, CT_POINT_LIMIT); i++)
        count += !!(1U << seen->points[i].io & (CT_ON(OPEN) | CT_ON(PATH) | CT_ON(FILE_SYNC)));
    return count;
}

static ct_sketch after(ct_setup setup, ct_move move)
{
    setup.start = move.op == CT_PRUNE ? CT_EXPIRED : CT_LIVE;
    setup.new_space = setup.alone = true;
    setup.reopened = move.op != CT_PRUNE; /* so that there is a snapshot to replace */
    return (ct_sketch){setup, 1, {move}};
}

ct_sketch ct_find_housekeeping(ct_case *t, ct_arrangement arrangement, ct_move move)
{
    /* A log may be due by its share of dead records, by their number, or by its size. */
    static const ct_setup setups[] = {
        {.rewrites = 8}, {.rewrites = 130}, {.sizing = CT_LARGE, .rewrites = 16}};
    const ct_sketch fresh = after((ct_setup){0}, move);
    size_t usual = count_file_operations(t, arrangement, fresh);
    for (size_t i = 0; i < (ct_depth_of(t) == CT_QUICK ? 1 : CT_COUNT(setups)); i++) {
        if (count_file_operations(t, arrangement, after(setups[i], move)) > usual)
            return after(setups[i], move);
    }
    return usual ? after(setups[0], move) : fresh;
}
