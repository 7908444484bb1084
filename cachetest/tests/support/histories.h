/* Small random histories, and two slow ways to judge them that share nothing with the checker. */
#ifndef CT_TESTS_HISTORIES_H
#define CT_TESTS_HISTORIES_H

#include "base/base.h"
#include "checker/checker.h"

enum {
    HISTORY_LIMIT = 64
};

typedef struct history {
    ct_event events[HISTORY_LIMIT];
    size_t count;
    uint64_t optional; /* a bit for each call that the oracles may leave out */
} history;

/* Calls on a lawful store. Then `spoil` times, an answer or an argument is changed. */
history random_history(ct_random *random, size_t count, int spoil);

typedef enum oracle {
    /* Every order, through ct_model_step. */
    BY_THE_MODEL,
    /* The contract's own rules. A row may be discarded once it has really lapsed. */
    BY_THE_CONTRACT,
    /* The same, but it may be discarded at any call for which it counts as lapsed. */
    BY_THE_CONTRACT_AT_ITS_LOOSEST
} oracle;

bool some_order_explains(const history *h, oracle rules);

void print_history(const history *h);

#endif
