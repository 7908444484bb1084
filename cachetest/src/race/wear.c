#include "race/wear.h"

#include "crew/crew.h"
#include "race/survey.h"
#include "run/spaces.h"

/* Reads and writes grow in number with the files, but these do only with another kind of work. */
static size_t count_file_operations(ct_case *t, unsigned seat, const ct_scenario *scenario)
{
    ct_bout bout = ct_bout_set_up(t, scenario, seat);
    if (scenario->moves[0].opens)
        ct_close(t, t->handle);
    ct_take_survey(t, ct_scratch(t, 1, sizeof(ct_survey)), ct_bout_plan(t, &bout, 0),
                   CT_WATCH_SYSCALLS);
    const ct_mailbox *seen = ct_mailbox_of(t, seat);
    size_t count = 0;
    for (size_t i = 0; i < CT_MIN(seen->point_count, CT_POINT_LIMIT); i++) {
        ct_io_kind io = seen->points[i].io;
        count += io == CT_IO_OPEN || io == CT_IO_PATH || io == CT_IO_FILE_SYNC;
    }
    ct_bout_judge(t, &bout);
    return count;
}

static ct_scenario worn_by(const ct_case *t, ct_scenario scenario, ct_move move)
{
    scenario.start = move.method == CT_PRUNE ? CT_EXPIRED : CT_LIVE;
    scenario.moves[scenario.count++] = move;
    scenario.new_space = scenario.neighbour = true;
    scenario.reopened = move.opens || move.closes; /* so that there is a snapshot to replace */
    scenario.neighbour = ct_scenario_fits(t, &scenario);
    return scenario;
}

static ct_scenario find_wear(ct_case *t, unsigned seat, ct_move move)
{
    /* A log may be due by its share of dead records, by their number, or by its size. */
    static const ct_scenario wears[] = {
        {.sizing = CT_SMALL, .rewrites = 8},
        {.sizing = CT_SMALL, .rewrites = 130},
        {.sizing = CT_LARGE, .rewrites = 16},
    };
    ct_scenario fresh = worn_by(t, (ct_scenario){0}, move);
    size_t usual = count_file_operations(t, seat, &fresh);
    int64_t deadline = ct_elapsed_us() + ct_scaled_us(t, 500);
    for (size_t i = 0; i < CT_COUNT(wears) && (i == 0 || ct_elapsed_us() < deadline); i++) {
        ct_scenario worn = worn_by(t, wears[i], move);
        if (count_file_operations(t, seat, &worn) > usual)
            return worn;
    }
    return usual ? worn_by(t, wears[0], move) : fresh;
}

ct_scenario ct_find_wear(ct_case *t, unsigned seat, ct_move move)
{
    /* The search has not begun, so this is not taken from its time. */
    int64_t spent = ct_elapsed_us() - t->began_us;
    ct_scenario found = find_wear(t, seat, move);
    t->began_us = ct_elapsed_us() - spent;
    return found;
}
