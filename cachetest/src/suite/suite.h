/* Every case of the kit. */
#ifndef CT_SUITE_H
#define CT_SUITE_H

#include "contract/promise.h"
#include "execute/case.h"

/* The cases, cheapest kinds first; NULL past the last. */
const ct_case_def *ct_suite_case(size_t index);

#endif
