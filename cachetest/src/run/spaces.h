/* A case's spaces and handles. Each is made when it is first used, and removed with the case. */
#ifndef CT_SPACES_H
#define CT_SPACES_H

#include "run/case.h"

/* Later calls go through the case's first handle, or through a second on the same space. */
void ct_use_first_handle(ct_case *t);
void ct_use_second_handle(ct_case *t);

/* Later calls go to a second space. */
void ct_use_other_space(ct_case *t);

/* Later calls are made by the seat, through the handle. A seat's own handle has its number. */
void ct_use(ct_case *t, unsigned seat, unsigned handle);

/* Makes the space under a name that nobody else will choose, or skips the case. */
void ct_make_space(ct_case *t, unsigned space, const char *name);

/* Writes "ct_" and random letters, to the length. */
void ct_random_space_name(char name[static CT_SPACE_NAME_LIMIT + 1], size_t length);

/* Opens the current handle, unless it is open. */
void ct_open(ct_case *t);

/* Writes down an open of the current handle, for a race to run. ct_opened then records it. */
ct_call *ct_plan_open(ct_case *t);
void ct_opened(ct_case *t, const ct_call *call);

void ct_close(ct_case *t, unsigned handle);
void ct_close_all(ct_case *t);

/* Drops a space that no handle has open. */
void ct_remove_space(ct_case *t, unsigned space);

/* Closes every handle and drops every space. The next call makes a new one. */
void ct_remove_spaces(ct_case *t);

/* The same, and also starts the journal and the injected clock again. */
void ct_start_afresh(ct_case *t);

/* Opens a handle, and puts what the store claims into the settings. */
void ct_learn_traits(ct_case *t);

#endif
