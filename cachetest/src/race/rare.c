#include "race/rare.h"

#include "race/survey.h"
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
static size_t measure_writes(ct_case *t, ct_watch_mode mode, bool rewriting, uint32_t *lengths)
{
    ct_survey *survey = ct_scratch(t, 1, sizeof *survey);
    ct_value value = ct_scenario_value(t, CT_SMALL, 'r');
    uint64_t most = mode == CT_WATCH_INSTRUCTIONS ? MOST_STEPPED_WRITES : MOST_WRITES;
    most = rewriting ? most : CT_MIN(most, ct_capacity(t) - 1);
    int64_t began = ct_elapsed_us();
    size_t count = 0;
    for (; count < most; count++) {
        if (ct_elapsed_us() - began > ct_scaled_us(t, count < FIRST_WRITES ? 1000 : 50))
            break;
        cache_key key = ct_plain_key(rewriting ? 0 : count);
        ct_order order = {t->stage->call_count, 1};
        ct_journal_add(t, CT_SET, &key, &value, ct_now(t) + CT_DAY);
        ct_take_survey(t, survey, order, mode);
        lengths[count] = survey->length;
    }
    ct_judge_history(t, 0);
    return count;
}

/* The first that is nearer the longest than the average, or 0 if none stands out. */
static size_t first_outlier(const uint32_t *lengths, size_t count)
{
    uint64_t sum = 0;
    uint64_t longest = 0;
    for (size_t i = FIRST_ORDINARY; i < count; i++) {
        sum += lengths[i];
        longest = CT_MAX(longest, lengths[i]);
    }
    for (size_t i = FIRST_ORDINARY; i < count; i++) {
        uint64_t average = sum / (count - FIRST_ORDINARY);
        if (2 * (uint64_t)lengths[i] > longest + average && lengths[i] > average + 1 + average / 8)
            return i;
    }
    return 0;
}

size_t ct_find_rare_writes(ct_case *t, unsigned seat, ct_watch_mode mode,
                           ct_scenario found[static CT_RARE_LIMIT])
{
    size_t count = 0;
    for (int rewriting = 0; rewriting < CT_RARE_LIMIT; rewriting++) {
        ct_scenario scenario = {.count = 1, .moves = {{CT_SET}}, .new_space = true};
        ct_bout_set_up(t, &scenario, seat);
        uint32_t lengths[MOST_WRITES];
        uint16_t earlier =
            (uint16_t)first_outlier(lengths, measure_writes(t, mode, rewriting, lengths));
        scenario.start = rewriting ? CT_LIVE : CT_ABSENT;
        scenario.rows = rewriting ? 0 : earlier;
        scenario.rewrites = (uint16_t)(rewriting ? earlier - 1 : 0);
        if (earlier)
            found[count++] = scenario;
    }
    return count;
}
