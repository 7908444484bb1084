/* What a call may do besides give the model's answer. Every judge asks this. */
#ifndef CT_LEEWAY_H
#define CT_LEEWAY_H

#include "history/call.h"

/* In bits, since bytes would be stored one by one and then loaded together, which stalls. */
typedef struct ct_leeway {
    bool may_fail : 1;
    bool failure_is_clean : 1; /* it leaves the row alone; any other may take effect at any time */
    bool may_be_full : 1;
    bool may_do_less : 1;     /* its yes promises nothing */
    bool may_clear_later : 1; /* so any row may go at any time, even one not yet written */
} ct_leeway;

/* at_capacity says that a write may find no room; has_live_row, that its key is sure to have one.
 */
ct_leeway ct_leeway_of(const ct_call *call, const cache_traits *traits, bool at_capacity,
                       bool has_live_row);

#endif
