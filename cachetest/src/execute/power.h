/* Power cuts: recording the first space's folder, and making it what a cut would leave. */
#ifndef CT_POWER_H
#define CT_POWER_H

#include "execute/case.h"

/* Skips the case unless the store claims to outlive one, and its syncs can be seen. */
void ct_need_power_cuts(ct_case *t);

/* Start recording the folder, unless that is being done, and stop. */
void ct_prepare_for_a_cut(ct_case *t);
void ct_expect_no_cut(ct_case *t);

/* Kills every process, and undoes the loss. implied is as in ct_call. */
void ct_cut_power(ct_case *t, ct_loss loss, bool implied);

#endif
