/* Overtakes what a store in another language does outside its calls, at each point in turn. */
#ifndef CT_RUNTIME_SWEEPER_H
#define CT_RUNTIME_SWEEPER_H

#include "execute/case.h"

void ct_overtake_runtime_sweeper(ct_case *t);

#endif
