/* Decides whether some order of overlapping calls explains their answers, by the model. */
#ifndef CT_CHECKER_H
#define CT_CHECKER_H

#include "contract/model.h"

#define CT_NEVER_RETURNED INT64_MAX

enum {
    CT_WITNESS_LIMIT = 16
};

/*
 * One call of a history. Calls that touch overlap. One that never returned has the result
 * CACHE_ERROR. The checker works out what has lapsed from the calls' own times;
 * op.lapsed_through only adds to that, for what the history cannot show, such as eviction.
 */
typedef struct ct_event {
    ct_op op;
    uint32_t key; /* keys are numbered from 0, without large gaps; a prune or a clear has none */
    int64_t start;
    int64_t end;
} ct_event;

typedef enum ct_ruling {
    CT_LAWFUL,
    CT_UNLAWFUL,
    CT_UNDECIDED
} ct_ruling;

/* The few calls that no order explains, as indexes into the history, by start. */
typedef struct ct_witness {
    size_t events[CT_WITNESS_LIMIT];
    size_t count;
    size_t omitted; /* calls that are part of the proof, but past the limit */
    size_t failing; /* the index of the call whose answer no order allows; one of events */
} ct_witness;

/*
 * The store starts empty, and the events come in any order. budget bounds the search, in model
 * steps; 0 for the default. The witness, unless NULL, is filled in for CT_UNLAWFUL.
 */
ct_ruling ct_check_history(const ct_event *events, size_t count, uint64_t budget,
                           ct_witness *witness);

#endif
