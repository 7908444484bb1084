/*
 * The contract, as one pure function over one row. Cases, races, fuzzers and the history
 * checker all ask it the same question: could a lawful store have answered that?
 *
 * A store may discard a lapsed row at any moment, yet the model never has to guess when. A row
 * that is kept can still explain every answer that a discarded one could, so the model keeps it
 * until an answer proves it gone. Only an increment can leave that open: see ct_model_forks.
 */
#ifndef CT_MODEL_H
#define CT_MODEL_H

#include "contract/deviation.h"
#include "contract/operation.h"

#define CT_FIRST_TIME INT64_C(1)
#define CT_LAST_TIME INT64_C(7258118400000) /* the year 2200 */

#define CT_TOTAL_LIMIT (INT64_C(1) << 53) /* a counter stays within this, either way */

/* Stands for a value's bytes: equal values have equal ids, and none has the id 0. */
typedef uint64_t ct_value_id;

/* A counter's value is its total. Its id is large and even, which that of no bytes is. */
ct_value_id ct_counter(int64_t total);
int64_t ct_total_of(ct_value_id counter);

#define CT_ANY_COUNTER (UINT64_MAX - 1) /* one whose total is not known */

static inline bool ct_is_counter(ct_value_id value)
{
    return value >> 61 && value % 2 == 0;
}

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
    ct_value_id value; /* passed in, or handed back by a get that hit or by an increment */
    cache_time expires;
    cache_time now;
    cache_time lapsed_through; /* the store may have discarded rows that expire by then */

    /* Both 0 unless the store keeps its own clock. */
    int64_t drift; /* it read its clock somewhere from now to now + drift */
    int64_t grace; /* how long the row that this call writes may outlive its expiry */

    int64_t by;
    uint64_t deviations; /* of add, from ct_deviate. It is wide so that the struct has no padding */
} ct_op;

/*
 * Restates the call for a store that has the granted deviations. Some hold only for a call that
 * had occasion: its I/O failed, it overlapped another, or its row may have been lost or evicted.
 */
void ct_deviate(ct_op *op, ct_deviations granted, ct_deviations occasions, uint32_t clock_grain_ms);

/* How early such a store may let a row die, and how late. */
int64_t ct_earliness(ct_deviations granted, uint32_t clock_grain_ms);
int64_t ct_lateness(ct_deviations granted);

/* Such an add is only its look. Its write is a set, in a step of its own. */
static inline bool ct_is_racy_add(const ct_op *op)
{
    return op->deviations & CT_JUST(CT_RACY_ADD);
}

/*
 * Returns whether the answer is lawful for the row, and if so moves the row on.
 *
 * A call that ended in CACHE_FULL or CACHE_ERROR is lawful here and changes nothing. Whether the
 * store had cause for either is not a fact about one row. To let a failed write take effect,
 * step it again with CACHE_OK. An increment with no value may then have given any total.
 */
bool ct_model_step(ct_row *row, const ct_op *op);

/*
 * Whether the call may as well have found no row, and would then have left another than the step
 * does. That is so for an increment that meets a lapsed counter, unless its total tells which.
 */
bool ct_model_forks(const ct_row *row, const ct_op *op);

/* Whether the call could have given that result instead, with the right value or total. */
bool ct_model_allows(ct_row row, ct_op op, cache_result result);

/* Whether the store is free to have discarded the row by the time of this call. */
bool ct_row_lapsed(const ct_row *row, const ct_op *op);

#endif
