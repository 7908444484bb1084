/* The promises of the contract, by name. */
#ifndef CT_PROMISE_H
#define CT_PROMISE_H

#include <stdbool.h>

typedef struct ct_promise {
    const char *id;
    const char *text;
    bool is_about_values; /* so it asks nothing of a store of locks alone */
} ct_promise;

/* In the contract's order, and ended by a NULL id. */
extern const ct_promise ct_promises[];

/* The promise that a case's id begins with, or that has exactly this id; or NULL. */
const ct_promise *ct_promise_of(const char *id);

#endif
