/*
 * The contract, as one pure function over one row. Cases, races, fuzzers and the history
 * checker all ask it the same question: could a lawful store have answered that?
 *
 * A store may discard a lapsed row at any moment, yet the model never has to guess when. A row
 * that is kept can still explain every answer that a discarded one could, so the model keeps it
 * until an answer proves it gone.
 */
#ifndef CT_MODEL_H
#define CT_MODEL_H

#include "contract/operation.h"

#define CT_FIRST_TIME INT64_C(1)
#define CT_LAST_TIME INT64_C(7258118400000) /* the year 2200 */

/* Stands for a value's bytes: equal values have equal ids, and none has the id 0. */
typedef uint64_t ct_value_id;

/* All zeros is "no row". */
typedef struct ct_row {
    ct_value_id value;
    cache_time expires;
    cache_time dead_by; /* when it must stop being seen: expires, plus its write's grace */
} ct_row;

/* A call and its answer. Fields that its method does not have are 0. */
typedef struct ct_op {
    ct_operation method;
    cache_result result;
    ct_value_id value; /* passed in, or for a get that hit, handed back */
    cache_time expires;
    cache_time now;
    cache_time lapsed_through; /* the store may have discarded rows that expire by then */

    /* Both 0 unless the store keeps its own clock. */
    int64_t drift; /* it read its clock somewhere from now to now + drift */
    int64_t grace; /* how long the row that this call writes may outlive its expiry */
} ct_op;

/*
 * Returns whether the answer is lawful for the row, and if so moves the row on.
 *
 * A call that ended in CACHE_FULL or CACHE_ERROR is lawful here and changes nothing. Whether the
 * store had cause for either is not a fact about one row. To let a failed write take effect,
 * step it again with CACHE_OK.
 */
bool ct_model_step(ct_row *row, const ct_op *op);

/* Whether the call could have given that result instead; a get, with the row's value. */
bool ct_model_allows(ct_row row, ct_op op, cache_result result);

/* Whether the store is free to have discarded the row by the time of this call. */
bool ct_row_lapsed(const ct_row *row, const ct_op *op);

#endif
