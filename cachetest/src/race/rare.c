#include "race/rare.h"

#include "race/survey.h"
#include "race/wear.h"
#include "run/clock.h"
#include "run/history.h"
#include "run/journal.h"

enum {
    FIRST_ORDINARY = 2, /* the writes before this one set things up */
    FIRST_WRITES = 18,  /* enough to outgrow a table of 16 */
    MOST_WRITES = 300,
    MOST_STEPPED_WRITES = 70
};

/* Returns how many writes it made, and how many points each had. */
static size_t measure_writes(ct_case *t, ct_watch_mode mode, const ct_scenario *like,
                             uint32_t *lengths)
{
    bool rewriting = like->start == CT_LIVE;
    ct_survey *survey = ct_scratch(t, 1, sizeof *survey);
    ct_value value = ct_scenario_value(t, like->sizing, 'r');
    uint64_t most = mode == CT_WATCH_INSTRUCTIONS ? MOST_STEPPED_WRITES : MOST_WRITES;
    most = rewriting ? most : CT_MIN(most, ct_capacity(t) - 1);
    uint32_t first = t->stage->call_count;
    int64_t began = ct_elapsed_us();
    size_t count = 0;
    for (; count < most; count++) {
        if (ct_elapsed_us() - began > ct_scaled_us(t, count < FIRST_WRITES ? 2500 : 50))
            break;
        cache_key key = ct_plain_key(rewriting ? 0 : count);
        ct_order order = {t->stage->call_count, 1};
        ct_journal_add(t, CT_SET, &key, &value, ct_now(t) + CT_DAY);
        ct_take_survey(t, survey, order, mode);
        lengths[count] = survey->length;
    }
    ct_judge_history(t, first);
    return count;
}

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
static bool find_one(ct_case *t, unsigned seat, ct_watch_mode mode, ct_start start,
                     ct_sizing sizing, ct_scenario *found)
{
    *found = (ct_scenario){CT_ABSENT, sizing, 1, {{CT_SET}}, .new_space = true};
    found->neighbour = start == CT_LIVE;
    found->neighbour &= ct_scenario_fits(t, found);
    ct_bout_set_up(t, found, seat);
    found->start = start;
    uint32_t lengths[MOST_WRITES];
    uint16_t earlier = (uint16_t)first_outlier(lengths, measure_writes(t, mode, found, lengths));
    if (start == CT_LIVE)
        found->rewrites = earlier - 1;
    else
        found->rows = earlier;
    return earlier;
}

size_t ct_find_rare_writes(ct_case *t, unsigned seat, ct_watch_mode mode,
                           ct_scenario found[static CT_RARE_LIMIT])
{
    size_t count = find_one(t, seat, mode, CT_ABSENT, CT_SMALL, found);
    /* A log may be compacted after so many writes, or after so many bytes. */
    count +=
        find_one(t, seat, mode, CT_LIVE, CT_SMALL, found + count) ||
        (mode == CT_WATCH_SYSCALLS && find_one(t, seat, mode, CT_LIVE, CT_LARGE, found + count));
    if (mode != CT_WATCH_SYSCALLS || !ct_has(t, CT_PRUNE))
        return count;
    found[count] = ct_find_wear(t, seat, (ct_move){CT_PRUNE});
    return count + (found[count].rewrites > 0);
}
