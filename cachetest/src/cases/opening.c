/* Opens and closes that overlap other handles' work. */
#include "cases/races.h"
#include "race/wear.h"

static ct_move opener(const ct_case *t)
{
    return (ct_move){ct_has(t, CT_ADD) ? CT_ADD : CT_SET, .opens = true};
}

static void overtake_throughout(ct_contest *contest, const ct_scenario *scenario,
                                const ct_survey *survey, int64_t budget_ms)
{
    for (size_t left = survey->count; left > 0 && ct_within(contest->t, budget_ms);) {
        ct_jam jam = ct_overtake(contest, scenario, ct_stop_at(survey, left - 1));
        left = ct_points_left(survey, left - 1, jam);
    }
}

static void first_opens_race(ct_case *t)
{
    ct_contest contest = ct_contest_open(t, arrangement_of(t));
    ct_scenario scenario = {.count = 2, .moves = {opener(t), opener(t)}, .new_space = true};
    /* An open passes thousands of locks that are nothing to another handle. */
    const ct_survey *survey = ct_points_of(&contest, &scenario, 0, CT_WATCH_SYSCALLS);
    if (!survey->count)
        survey = ct_points_of(&contest, &scenario, 0, CT_WATCH_POINTS);
    overtake_throughout(&contest, &scenario, survey, 1200);
    if (ct_within(t, 200))
        overtake_throughout(&contest, &scenario,
                            ct_points_of(&contest, &scenario, 0, CT_WATCH_INSTRUCTIONS), 600);

    for (size_t i = 0; i < survey->count * survey->count && ct_within(t, 150); i++) {
        ct_plan plans[CT_RIVAL_LIMIT] = {ct_stop_at(survey, pick(t, survey->count)),
                                         ct_stop_at(survey, pick(t, survey->count))};
        ct_trial(&contest, &scenario, plans, "ABAB");
    }
}

static void visit_throughout(ct_contest *contest, const ct_scenario *scenario,
                             const ct_survey *survey)
{
    for (size_t i = survey->count;
         i-- > 0 && ct_within(contest->t, contest->makes_syscalls ? 400 : 1500);)
        ct_trial(contest, scenario, (ct_plan[CT_RIVAL_LIMIT]){ct_stop_at(survey, i)}, "ABCA");
}

static void a_visit_disturbs_no_write(ct_case *t)
{
    ct_contest contest = ct_contest_open(t, CT_MIXED);
    ct_move write = {opener(t).method};
    ct_move visit = {CT_GET, .opens = true, .closes = true};
    ct_scenario scenario = {.count = 3, .moves = {write, visit, write}};
    const ct_survey *survey = ct_points_of(&contest, &scenario, 0, CT_WATCH_POINTS);
    visit_throughout(&contest, &scenario, survey);
    /* With no system call, only an instruction is a point within the lock. */
    if (!contest.makes_syscalls)
        visit_throughout(&contest, &scenario,
                         ct_points_of(&contest, &scenario, 0, CT_WATCH_INSTRUCTIONS));
}

static void a_write_overtakes(ct_case *t, ct_move visit)
{
    ct_contest contest = ct_contest_open(t, arrangement_of(t));
    ct_need(t, contest.can_watch[CT_WATCH_SYSCALLS], "its system calls cannot be seen");
    /* Only a durable store need keep rows while nobody has it open. */
    ct_scenario scenario = ct_claims(t, CACHE_DURABLE)
                               ? ct_find_wear(t, t->seat, visit)
                               : (ct_scenario){.moves = {visit}, .new_space = true};
    scenario.count = 2;
    const ct_survey *survey = ct_points_of(&contest, &scenario, 0, CT_WATCH_SYSCALLS);
    scenario.moves[1] = (ct_move){CT_SET, .opens = true};
    overtake_throughout(&contest, &scenario, survey, 800);
    scenario.moves[1].opens = false;
    overtake_throughout(&contest, &scenario, survey, 300);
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
    FIRST_OPENS("shared/handles-first-opens", CT_ON_OWN_HANDLES),
    FIRST_OPENS("shared/processes-first-opens", CT_IN_PROCESSES),
    ARRANGED(
        "shared/open-during-a-write", a_visit_disturbs_no_write,
        "opening and closing a handle disturbs no call on another",
        "open resets the lock or removes another's draft, or close drops the process's fcntl locks",
        CT_MIXED, 0, CT_BUSY_WORK),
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
