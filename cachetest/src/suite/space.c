#include "suite/cases.h"

static void expect_strangers(ct_case *t)
{
    ct_use(t, 0);
    expect_set(t, KEY, "one", later(t));
    ct_use(t, CT_OTHER_SPACE_HANDLE);
    expect_miss(t, KEY);
    if (ct_has(t, CT_DELETE_IF))
        expect_delete_if(t, KEY, "one", CACHE_NO);
    expect(t, a_write(t), KEY, ct_text("two"), later(t), CACHE_OK);
    expect_delete(t, KEY);
    ct_use(t, 0);
    expect_hit(t, KEY, "one");
}

static void a_new_space_is_empty(ct_case *t)
{
    expect_miss(t, KEY);
    expect_set(t, KEY, "one", later(t));
    ct_close_all(t);
    ct_use(t, CT_OTHER_SPACE_HANDLE);
    expect_miss(t, KEY);
}

static void like_names_are_other_spaces(ct_case *t)
{
    static const char *const likenesses[] = {CT_NAME_IS_PREFIX, CT_NAMES_ALIKE};
    for (size_t i = 0; i < CT_COUNT(likenesses); i++) {
        ct_event_step(t, CT_NAME_SPACES, likenesses[i], 0);
        expect_strangers(t);
        ct_run_step(t, &(ct_step){CT_DROP, .handle = CT_OTHER_SPACE_HANDLE});
        expect_hit(t, KEY, "one");
        ct_start_afresh(t, 0);
    }
}

static void time_in_one_space_is_not_time_in_another(ct_case *t)
{
    ct_need_injected_clock(t);
    cache_time start = ct_now(t);
    cache_time expires = soon(t);
    expect_set(t, KEY, "one", expires);
    ct_use(t, CT_OTHER_SPACE_HANDLE);
    ct_move_to(t, expires + CT_HOUR);
    expect_miss(t, KEY);
    if (ct_has(t, CT_PRUNE))
        expect_prune(t);
    ct_use(t, 0);
    ct_move_to(t, start);
    expect_hit(t, KEY, "one");
}

const ct_case_def ct_space_cases[] = {
    {"space/new-is-empty", a_new_space_is_empty, "a new space is empty",
     "the space's name and folder are ignored, so rows outlast their space"},
    {"space/apart", expect_strangers, "spaces do not see each other",
     "rows are kept in a global, or one method leaves the space out"},
    {"space/like-names", like_names_are_other_spaces, "every letter of a space's name counts",
     "the name is cut short, or is matched as a prefix, or closing one space clears another"},
    {"space/own-time", time_in_one_space_is_not_time_in_another,
     "a now given to one space lapses no row of another",
     "prune, or the latest now seen, covers every space"},
    {0},
};
