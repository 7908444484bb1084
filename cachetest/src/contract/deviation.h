/*
 * The known ways in which real stores fall short of the contract. The model says what each lets a
 * call do (ct_deviate), and the oracle which calls had occasion for it.
 */
#ifndef CT_DEVIATION_H
#define CT_DEVIATION_H

#include "base/base.h"

/* Where several explain a history equally well, the first is named: it excuses the least. */
typedef enum ct_deviation {
    CT_NO_DEVIATION,
    CT_ERROR_AS_MISS,
    CT_ERROR_AS_NO,
    CT_RACY_ADD,
    CT_REENTRANT_ADD,
    CT_EARLY_EXPIRY,
    CT_LATE_EXPIRY,
    CT_EXPIRED_BLOCKS_ADD,
    CT_PLAIN_EVICTION,
    CT_LOST_ROW,
    CT_DEVIATION_COUNT
} ct_deviation;

/* A set of them. */
typedef unsigned ct_deviations;

#define CT_JUST(deviation) (1U << (deviation))
#define CT_ALL_DEVIATIONS ((1U << CT_DEVIATION_COUNT) - 2)
#define CT_HIDDEN_ERRORS (CT_JUST(CT_ERROR_AS_MISS) | CT_JUST(CT_ERROR_AS_NO))

/* Those that can cost a live row. A row that lives late holds a place, so another is evicted. */
#define CT_ROW_TAKERS (CT_JUST(CT_LOST_ROW) | CT_JUST(CT_PLAIN_EVICTION) | CT_JUST(CT_LATE_EXPIRY))

#define EACH_DEVIATION(each, set)                                       \
    for (ct_deviation(each) = 1; (each) < CT_DEVIATION_COUNT; (each)++) \
        if (CT_JUST(each) & (set))

enum {
    CT_NO_LOCKS = 1 << 0,
    CT_NO_SESSIONS = 1 << 1
};

typedef struct ct_deviation_row {
    const char *name;
    const char *habit; /* follows "the store" */
    unsigned rules_out;
    bool is_mimicked; /* a worse fault looks just like it, until later calls tell them apart */
} ct_deviation_row;

extern const ct_deviation_row ct_deviation_rows[CT_DEVIATION_COUNT];

/* NULL for none. */
static inline const char *ct_deviation_name(ct_deviation deviation)
{
    return ct_deviation_rows[deviation].name;
}

/*
 * Adds those in a list of names, with spaces or commas between. Returns false, with a problem that
 * lists every name, if one is unknown.
 */
bool ct_deviations_read(const char *list, ct_deviations *set, char *problem, size_t capacity);

/* Their names, with the gap between each two. */
void ct_deviations_text(char *text, size_t capacity, ct_deviations set, const char *gap);

#endif
