/*
 * The parts of the checker. Rows are independent, so a history is judged one key at a time.
 *
 * Linearizability is NP-hard, so a key is approached from both sides. A search that leaves out
 * possibilities (search.c, failures.c) can still prove it lawful. One over the last few calls,
 * which grants the store anything that the others might have done (window.c), can still prove it
 * unlawful, and is where the witness comes from (witness.c). judge.c widens both in turn.
 */
#ifndef CT_ACCESSES_H
#define CT_ACCESSES_H

#include "checker/checker.h"

#define CT_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A call as it bears on one row, with op.lapsed_through worked out. */
typedef struct ct_access {
    ct_op op;
    int64_t start;
    int64_t end;
    size_t event;
    bool optional; /* it may never take effect; a failed write is one, with no end */
    bool reusable; /* it stands for several failed writes, or for a clear */

    /* For a write, from ct_link_finders. */
    bool awaited; /* some call finds its value, and no other call writes it */
    int64_t last_finder_start;
    int64_t first_finder_end; /* of those that might have found this write; else its start */
} ct_access;

/* Accesses are kept in order of their ends. */
typedef struct ct_accesses {
    ct_access *at;
    size_t count;
    size_t capacity;
} ct_accesses;

void ct_accesses_add(ct_accesses *accesses, ct_access access);
void ct_accesses_sort(ct_accesses *accesses);

/* For qsort, on an array of accesses. */
int ct_by_start(const void *left, const void *right);

/* Whether the answer says that the call wrote or removed a row. */
static inline bool ct_op_writes(const ct_op *op)
{
    return op->result == CACHE_OK && ct_is(op->method, CT_CHANGES);
}

/* Whether it says that the call put op->value there. */
static inline bool ct_op_stores(const ct_op *op)
{
    return op->result == CACHE_OK && ct_is(op->method, CT_STORES);
}

/* Whether it says that the call found a row there, which held op->value unless that is 0. */
static inline bool ct_op_finds(const ct_op *op)
{
    return op->result == CACHE_OK && ct_is(op->method, CT_FINDS);
}

/* Whether the call might have removed a lapsed row, or shown that it was gone. */
static inline bool ct_op_may_discard(const ct_op *op)
{
    return op->result == CACHE_NO && ct_is(op->method, CT_FINDS);
}

/* judge.c */

/* Every function that is given a budget takes its work out of it, and stops once it is negative. */
ct_ruling ct_judge_key(const ct_accesses *accesses, const ct_event *events, int64_t *budget,
                       ct_witness *witness);

/* search.c */

typedef struct ct_problem {
    ct_accesses accesses;
    ct_row *first_rows; /* what the row may be at first, besides absent */
    size_t first_row_count;
} ct_problem;

typedef struct ct_order_result {
    enum {
        CT_EXPLAINED,
        CT_STUCK,
        CT_EXHAUSTED
    } outcome;
    size_t access; /* if stuck: the first whose return no order that was tried explains */
    bool narrowed; /* some orders were not tried, so being stuck proves nothing */
} ct_order_result;

/* Follows up to width orders at once. */
ct_order_result ct_find_order(const ct_problem *problem, size_t width, int64_t *budget);

/* finders.c */

void ct_link_finders(ct_accesses *accesses);

/* failures.c */

/*
 * Copies the accesses, with an end for each failed write: when its value is first found or when
 * `reach` more of its method have failed, whichever is later. Returns whether any got one.
 */
bool ct_bound_open_writes(ct_accesses *bounded, const ct_accesses *accesses, const ct_event *events,
                          size_t reach);

/* prunes.c */

typedef struct ct_prunes ct_prunes;

/* Indexes the prunes that succeeded. To be freed; NULL if there are none. */
ct_prunes *ct_prunes_index(const ct_event *events, size_t count);

/* Adds to one key's accesses those of the prunes that can matter to it. */
void ct_prunes_add(const ct_prunes *prunes, ct_accesses *accesses, int64_t *budget);

/* clears.c */

/* The clears that may have taken effect, each as a delete, by start. To be freed. */
ct_accesses ct_clears_index(const ct_event *events, size_t count);

/* Adds to one key's own accesses those of the clears that can matter to it. */
void ct_clears_add(const ct_accesses *clears, ct_accesses *accesses, int64_t *budget);

/* window.c */

/*
 * A problem that asks only for the `size` accesses up to `last` to be explained. The other accesses
 * may have taken effect or not, so if nothing explains it, nothing explains the key.
 */
ct_problem ct_window(const ct_accesses *accesses, size_t last, size_t size);
void ct_problem_free(ct_problem *problem);

/* witness.c */

/* Looks for a proof among the accesses up to `last`, and fills in the witness if it finds one. */
bool ct_refute(const ct_accesses *accesses, size_t last, size_t width, int64_t *budget,
               ct_witness *witness);

/* Fills in the witness for accesses that are known to have no explanation up to `last`. */
void ct_build_witness(const ct_accesses *accesses, size_t last, size_t width, ct_witness *witness);

#endif
