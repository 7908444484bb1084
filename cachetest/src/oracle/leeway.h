/* What a call may do besides give the model's answer. Every judge asks this, and nothing else. */
#ifndef CT_LEEWAY_H
#define CT_LEEWAY_H

#include "history/call.h"

/* How a write stands against a bounded store's limits. */
typedef enum ct_room {
    CT_ROOMY,
    CT_OUT_OF_ROWS,
    CT_OUT_OF_BYTES /* perhaps: capacity promises nothing once large values are among the rows */
} ct_room;

typedef struct ct_leeway {
    bool may_fail;
    bool failure_is_clean; /* it leaves the row alone; any other may take effect, now or later */
    bool may_be_full;
    bool may_evict;
    bool may_do_less; /* its yes promises nothing */
} ct_leeway;

/* has_live_row says that the call's key is sure to have one. */
ct_leeway ct_leeway_of(const ct_call *call, const cache_traits *traits, ct_room room,
                       bool has_live_row);

#endif
