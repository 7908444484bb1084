#include "cases/cases.h"

#include <string.h>

static void expect_strangers(ct_case *t)
{
    ct_use_first_handle(t);
    expect_set(t, KEY, "one", later(t));
    ct_use_other_space(t);
    expect_miss(t, KEY);
    if (ct_has(t, CT_DELETE_IF))
        expect_delete_if(t, KEY, "one", CACHE_NO);
    expect(t, ct_has(t, CT_ADD) ? CT_ADD : CT_SET, KEY, ct_text("two"), later(t), CACHE_OK);
    expect_delete(t, KEY);
    ct_use_first_handle(t);
    expect_hit(t, KEY, "one");
}

static void a_new_space_is_empty(ct_case *t)
{
    expect_miss(t, KEY);
    expect_set(t, KEY, "one", later(t));
    ct_close_all(t);
    ct_use_other_space(t);
    expect_miss(t, KEY);
}

static void like_names_are_other_spaces(ct_case *t)
{
    char name[CT_SPACE_NAME_LIMIT + 1];
    for (int longest = 0; longest < 2; longest++) {
        ct_random_space_name(name, CT_SPACE_NAME_LIMIT);
        ct_make_space(t, 0, name);
        char *last = &name[CT_SPACE_NAME_LIMIT - 1];
        *last = (char)(longest ? (*last == 'a' ? 'b' : 'a') : '\0');
        ct_make_space(t, 1, name);
        ct_note(t, longest ? "the spaces' names differ in their last letter"
                           : "one space's name is the start of the other's");
        expect_strangers(t);

        ct_close(t, CT_OTHER_SPACE_HANDLE);
        ct_remove_space(t, 1);
        expect_hit(t, KEY, "one");
        ct_start_afresh(t);
    }
}

static void time_in_one_space_is_not_time_in_another(ct_case *t)
{
    ct_need_injected_clock(t);
    cache_time start = ct_now(t);
    cache_time expires = soon(t);
    expect_set(t, KEY, "one", expires);
    ct_use_other_space(t);
    ct_move_to(t, expires + CT_HOUR);
    expect_miss(t, KEY);
    if (ct_has(t, CT_PRUNE))
        expect_prune(t);
    ct_use_first_handle(t);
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
