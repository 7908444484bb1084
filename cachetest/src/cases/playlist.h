/* Scenarios to sweep, in the order that makes most of a case's time. */
#ifndef CT_PLAYLIST_H
#define CT_PLAYLIST_H

#include "cases/races.h"

typedef struct ct_playlist {
    ct_scenario *scenarios;
    size_t count;
    size_t essential; /* the first so many get more time than the rest, and keep their order */
} ct_playlist;

ct_playlist ct_new_playlist(ct_case *t, const ct_scenario *essentials, size_t count);

void ct_add_from_each_start(ct_playlist *list, ct_scenario scenario);

/* Every way to choose the scenario's moves from the plain ones. */
void ct_add_every_mix(ct_playlist *list, ct_scenario scenario, bool other_key);

/* In the case's arrangement. Each stage has some multiple of the budget, as for ct_within. */
void ct_play(ct_case *t, const ct_playlist *list, int64_t budget_ms);

#endif
