/* Everything that a step of a program can do, and what the rest of the kit may assume of it. */
#ifndef CT_OPERATION_H
#define CT_OPERATION_H

#include "base/base.h"

#include <cachetest/store.h>

typedef enum ct_operation {
    CT_GET,
    CT_SET,
    CT_ADD,
    CT_DELETE,
    CT_DELETE_IF,
    CT_PRUNE,
    CT_EXTEND,
    CT_TOUCH,
    CT_INCREMENT,
    CT_CLEAR,
    CT_METHOD_COUNT, /* for going through the methods */

    CT_OPEN = CT_METHOD_COUNT,
    CT_CLOSE,
    CT_DESCRIBE,
    CT_DROP,

    CT_KILL_PROCESS,
    CT_CUT_POWER,
    CT_BEGIN_DISRUPTION,
    CT_END_DISRUPTION,
    CT_SET_CLOCK,   /* of a process's machine, to the step's expiry */
    CT_SET_ZONE,    /* restarts a process with the step's text as its TZ */
    CT_NAME_SPACES, /* makes both, with names as alike as the text says */
    CT_NOTE,        /* a line for the reader of a report */
    CT_OPERATION_COUNT
} ct_operation;

enum {
    CT_METHOD = 1 << 0, /* it works on rows, and the model judges it */
    CT_TAKES_KEY = 1 << 1,
    CT_TAKES_VALUE = 1 << 2,
    CT_TAKES_EXPIRY = 1 << 3,
    CT_TAKES_NOW = 1 << 4,
    CT_TAKES_TEXT = 1 << 5,
    CT_MAY_SAY_NO = 1 << 6,
    CT_DELIVERS = 1 << 7,   /* a value, through the sink */
    CT_FINDS = 1 << 8,      /* its yes says that a row was there, with its value if it has one */
    CT_CHANGES = 1 << 9,    /* its yes says that it wrote or removed its row */
    CT_BLIND = 1 << 10,     /* whatever was there; the checker leaves out orders by this */
    CT_EVERY_KEY = 1 << 11, /* it may bear on any row */
    CT_FOR_LOCKS = 1 << 12, /* a plain cache does without it */
    CT_REQUIRED = 1 << 13,
    CT_WATCHABLE = 1 << 14, /* it can overlap others, and take an injection */
    CT_STORES = 1 << 15,    /* it can make a row where there was none, so it can be full */
    CT_COUNTS = 1 << 16,    /* it takes a number to add, and answers a total */
    CT_EXTRA = 1 << 17,     /* it came with ABI 2, and no use needs a store to have it */
    CT_DISRUPTS = 1 << 18   /* it runs a --disrupt command */
};

typedef struct ct_operation_row {
    const char *name;
    unsigned traits;
    size_t function;       /* its offset in cache_driver; 0 if it is no call on the store */
    ct_operation plainer;  /* what the shrinker tries in its place */
    const char *when_racy; /* the usual mistake */
} ct_operation_row;

extern const ct_operation_row ct_operations[CT_OPERATION_COUNT];

/* Each takes any number for an operation, since a store may have written over a history. */
static inline bool ct_is(unsigned operation, unsigned traits)
{
    return operation < CT_OPERATION_COUNT && ct_operations[operation].traits & traits;
}

static inline bool ct_is_call(unsigned operation)
{
    return operation < CT_OPERATION_COUNT && ct_operations[operation].function;
}

/* Whether the store may count on its expiry being later than its now. */
static inline bool ct_expires_ahead(unsigned operation)
{
    return ct_is(operation, CT_TAKES_EXPIRY) && ct_is(operation, CT_TAKES_NOW);
}

/* Whether its key holds a value. That of an increment holds a counter, and the rest take either. */
static inline bool ct_is_on_a_value(unsigned operation)
{
    return ct_is(operation, CT_TAKES_VALUE | CT_DELIVERS);
}

const char *ct_operation_name(unsigned operation);

/* Whether the interface lets the operation give the result at all. */
bool ct_may_return(ct_operation operation, cache_result result);

/* "ok", "no", "full" or "error"; NULL for anything else. */
const char *ct_result_name(cache_result result);

#endif
