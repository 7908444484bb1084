/* Puts calls from a stage's journal into its outcome, in words. */
#ifndef CT_DESCRIBE_H
#define CT_DESCRIBE_H

#include "call/stage.h"

enum {
    CT_SHOWN_BYTES = 24 /* a longer value is shown by its size and how it begins */
};

/* A choice of calls, by their places in the journal, in order. */
typedef struct ct_selection {
    uint32_t calls[CT_EXHIBIT_LIMIT];
    size_t count;
} ct_selection;

/* Adds the call, unless it is there already or there is no room. */
void ct_select(ct_selection *selection, uint32_t index);

/* Adds, for each call chosen, the latest before this one in the journal that changed its row. */
void ct_select_writers(ct_selection *selection, const ct_stage *stage, uint32_t before);

/* Fills in the outcome's exhibit and message. The remark stands beside the culprit, if any. */
void ct_describe(ct_stage *stage, ct_selection *selection, const ct_call *culprit,
                 const char *remark);

/* The same, choosing the calls that led up to the culprit. */
void ct_explain_call(ct_stage *stage, const ct_call *culprit, const char *remark);

/*
 * Fails the case on the stage, for a process that cannot: it "crashed with SIGSEGV", say. A failure
 * that the case had already found stays. The store may have written anything over the stage.
 */
void ct_explain_interruption(ct_stage *stage, const char *what_happened);

/* The call that a seat is in the middle of, or NULL. */
const ct_call *ct_call_under_way(const ct_stage *stage);

/* Writes how a process ended, from its wait status: "crashed with SIGSEGV", "called exit(0)". */
void ct_ending_text(char *text, size_t capacity, int wait_status);

void ct_digest_text(char *text, size_t capacity, const ct_digest *digest);

#endif
