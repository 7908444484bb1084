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

ct_scenario ct_find_wear(ct_case *t, unsigned seat, ct_move move)
{
    /* A log may be due by its share of dead records, by their number, or by its size. */
    static const ct_scenario wears[] = {
        {CT_LIVE, CT_SMALL, .rewrites = 8},
        {CT_LIVE, CT_SMALL, .rewrites = 130},
        {CT_LIVE, CT_LARGE, .rewrites = 16},
    };
    ct_scenario busiest = {0};
    size_t most = 0;
    for (size_t i = 0; i < CT_COUNT(wears) && (i == 0 || ct_within(t, 500)); i++) {
        ct_scenario worn = wears[i];
        worn.moves[worn.count++] = move;
        worn.new_space = worn.neighbour = true;
        worn.neighbour = ct_scenario_fits(t, &worn);
        size_t count = 1 + count_file_operations(t, seat, &worn);
        if (count > most) {
            busiest = worn;
            most = count;
        }
    }
    return busiest;
}
