/* Puts calls from a history into a failure, in words. */
#ifndef CT_DESCRIBE_H
#define CT_DESCRIBE_H

#include "finding/outcome.h"
#include "history/history.h"

enum {
    CT_SHOWN_BYTES = 24 /* a longer value is shown by its size and how it begins */
};

/* Adds the call, unless it is there already or there is no room. */
void ct_select(ct_selection *selection, uint32_t index);

/* Adds, for each call chosen, the latest before this one in the history that made its row. */
void ct_select_writers(ct_selection *selection, const ct_history *history, uint32_t before);

/* Adds the writes that a count would hide: those between two chosen calls that are few of a kind.
 */
void ct_select_rare_writes(ct_selection *selection, const ct_history *history);

/* Counts, by method, the writes from one place in the history up to another. Returns their sum. */
size_t ct_count_writes(const ct_history *history, uint32_t from, uint32_t to,
                       size_t counts[static CT_METHOD_COUNT]);

/* Fills in the counterexample and the message. The remark stands beside the failing call, if any.
 */
void ct_describe(ct_failure *failure, const ct_history *history, ct_selection selection,
                 const ct_call *failing, const char *remark);

/* Once the history has more to tell of the calls that were chosen. */
void ct_describe_again(ct_failure *failure, const ct_history *history);

/* As ct_describe, choosing the calls that led up to the failing one. */
void ct_explain_call(ct_failure *failure, const ct_history *history, const ct_call *failing,
                     const char *remark);

/* The same for the latest calls, none of which is at fault. */
void ct_explain_latest(ct_failure *failure, const ct_history *history);

/* Shows every step of a short program in place of the calls that were chosen, set-up and all. */
void ct_show_whole_program(ct_failure *failure, const ct_history *history);

/* One call as a line of a log, where a key is named by its hash. */
void ct_append_call(char *text, size_t capacity, const ct_history *history, const ct_call *call);

void ct_digest_text(char *text, size_t capacity, const ct_digest *digest);

#endif
