/*
 * Judges a history as it grows. A call that runs alone is judged by the model as it returns, which
 * is fast and sees across keys. Once calls on a key have overlapped or failed, that key's calls
 * are deferred, and the checker looks for an order of them when the history is settled.
 */
#ifndef CT_ORACLE_H
#define CT_ORACLE_H

#include "history/history.h"
#include "oracle/blame.h"
#include "oracle/rows.h"

typedef struct ct_space {
    ct_rows rows;
    cache_time lapsed_through;
    cache_time latest_now;
    uint64_t writes;
    uint64_t evictable_before; /* rows from earlier writes may have made way for others, */
    uint64_t closed_before;    /* or have been left with no handle open */
    int64_t exposed_at[CT_DEVIATION_COUNT]; /* each may have taken the rows stored before then */
    bool had_large_value;
    bool has_doubts;
} ct_space;

typedef struct ct_oracle {
    const cache_traits *traits;
    ct_history *history;
    ct_tolerance tolerance;
    ct_space spaces[CT_SPACES];
    cache_time latest_now[CT_HANDLES];
    int64_t longest_grace;
    ct_call *first_deferred; /* or NULL */
} ct_oracle;

typedef struct ct_verdict {
    ct_violation violation;
    const ct_call *call;   /* the failing one, if there is a violation */
    const ct_entry *entry; /* what the model believed of its key; NULL if it is not known */
    ct_blame blame;
} ct_verdict;

/* Takes the history's latest calls: one that ran alone, or all those of an overlap. */
ct_verdict ct_oracle_judge(ct_oracle *oracle, ct_call *calls, size_t count);

#define CT_NO_CALL UINT32_MAX

/* Deferred calls as the checker takes them, and the few of those that no order explains. */
typedef struct ct_refutation {
    ct_violation violation;
    uint32_t first;        /* where in the history they begin */
    ct_deviations granted; /* to them */
    ct_event *events;
    uint32_t *sources; /* each event's place in the history, or CT_NO_CALL for a starting row */
    size_t count;
    ct_witness witness;
    ct_blame blame;
} ct_refutation;

/* Judges the deferred calls. The refutation is filled in for CT_UNLAWFUL, and is then to be freed.
 */
ct_ruling ct_oracle_settle(ct_oracle *oracle, ct_refutation *refutation);
void ct_refutation_free(ct_refutation *refutation);

/* Whether settling now would fail. Settling forgets what raced, and this does not. */
bool ct_oracle_has_a_case(ct_oracle *oracle);

/* Whether the latest call's answer is explained only as an error that the store has hidden. */
bool ct_oracle_suspects_an_error(ct_oracle *oracle, ct_call *call);

/* For an answer that the model refuses. */
ct_violation ct_violation_of_answer(const ct_history *history, const ct_call *call);

/* Moves the entry on by an answer. Returns false, and leaves it, if the model refuses that. */
bool ct_oracle_learn(ct_oracle *oracle, ct_entry *entry, const ct_call *call);

static inline ct_op ct_oracle_op(const ct_oracle *oracle, const ct_call *call)
{
    return ct_deviant_op(call, oracle->traits, oracle->tolerance.tolerated);
}

static inline ct_entry *ct_oracle_entry(ct_oracle *oracle, const ct_step *step)
{
    return ct_rows_at(&oracle->spaces[ct_space_of(step->handle)].rows, &step->key);
}

#endif
