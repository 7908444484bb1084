/* A case's spaces and handles. Each is made when it is first used, and removed with the case. */
#ifndef CT_SPACES_H
#define CT_SPACES_H

#include "execute/case.h"

/* Makes sure that the handle's space exists, and that the store allows it one more handle. */
void ct_admit_handle(ct_case *t, unsigned handle, unsigned others_opening);

/* Each does nothing if it is so already. implied is as in ct_call. */
void ct_open_handle(ct_case *t, unsigned handle, bool implied);
void ct_close_handle(ct_case *t, unsigned handle, bool implied);

/* Leaves the second handle open but unused, until the one that takes its place is closed. */
void ct_set_handle_aside(ct_case *t);

/* Whether any handle on the space is open, but for those whose bits are set. */
bool ct_space_is_held(const ct_case *t, unsigned space, unsigned leaving);

/* Takes note that the space may have been left with no handle open. */
void ct_space_was_left(ct_case *t, unsigned space);

/* Makes both spaces anew. One name is the start of the other, or differs in its last letter. */
void ct_make_like_spaces(ct_case *t, bool prefix);

/* Drops a space that no handle has open. */
void ct_remove_space(ct_case *t, unsigned space);

/* Closes every handle and drops every space. The next call makes a new one. */
void ct_remove_spaces(ct_case *t);

/* The same, as a step of the history, after which the clock starts again as in ct_clock_reset. */
void ct_renew_spaces(ct_case *t, cache_time origin);

/* The same, and what went before is no part of what follows. */
void ct_start_afresh(ct_case *t, cache_time origin);

/* Opens a handle, and puts what the store claims into the settings. */
void ct_learn_traits(ct_case *t);

#endif
