/* The ways to break the contract. Shrinking keeps the one that was found. */
#ifndef CT_VIOLATION_H
#define CT_VIOLATION_H

typedef enum ct_violation {
    CT_NO_VIOLATION,

    /* Answers that the model refuses. */
    CT_MISSING_ROW,   /* it answered as if a row were not there */
    CT_PHANTOM_ROW,   /* it answered by a row that is expired, replaced, deleted or another's */
    CT_WRONG_TOTAL,   /* an increment was lost or counted twice, or its counter's life was wrong */
    CT_GARBLED_VALUE, /* it delivered bytes that nobody wrote */
    CT_NEEDLESS_ERROR,
    CT_NEEDLESS_FULL,
    CT_NO_RECOVERY,
    CT_OVERDUE,

    /* Abuses of the interface, whatever the rows hold. */
    CT_WRONG_RESULT,
    CT_SILENT_ERROR,
    CT_SINK_TWICE,
    CT_SINK_ON_MISS,
    CT_NO_SINK_ON_HIT,
    CT_SINK_NONSENSE,
    CT_WROTE_TO_LOAN,

    CT_CRASH,
    CT_HANG,
    CT_LEAK,
    CT_MISSING_METHOD,
    CT_VIOLATION_COUNT
} ct_violation;

/* "lost-row", as reports name it. */
const char *ct_violation_name(ct_violation violation);

/* What to say beside a call that abused the interface; NULL for any other violation. */
const char *ct_abuse_text(ct_violation violation);

#endif
