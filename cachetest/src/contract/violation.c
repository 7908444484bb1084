#include "contract/violation.h"

static const struct {
    const char *name;
    const char *abuse;
} violations[CT_VIOLATION_COUNT] = {
    [CT_NO_VIOLATION] = {"other"},
    [CT_MISSING_ROW] = {"missing-row"},
    [CT_PHANTOM_ROW] = {"phantom-row"},
    [CT_WRONG_TOTAL] = {"wrong-total"},
    [CT_GARBLED_VALUE] = {"garbled-value"},
    [CT_NEEDLESS_ERROR] = {"needless-error"},
    [CT_NEEDLESS_FULL] = {"needless-full"},
    [CT_NO_RECOVERY] = {"no-recovery"},
    [CT_OVERDUE] = {"overdue"},
    [CT_WRONG_RESULT] = {"wrong-result", "gave a result that this method may not give"},
    [CT_SILENT_ERROR] = {"silent-error", "failed with no message in call->error"},
    [CT_SINK_TWICE] = {"sink-twice", "called the sink more than once"},
    [CT_SINK_ON_MISS] = {"sink-on-miss", "called the sink, and then said that it missed"},
    [CT_NO_SINK_ON_HIT] = {"no-sink-on-hit", "said that it hit, but never called the sink"},
    [CT_SINK_NONSENSE] = {"sink-nonsense",
                          "gave the sink a NULL pointer with a size, or a size that no value had"},
    [CT_WROTE_TO_LOAN] = {"wrote-to-loan", "wrote into the key or value that it was lent"},
    [CT_CRASH] = {"crash"},
    [CT_HANG] = {"hang"},
    [CT_LEAK] = {"leak"},
    [CT_MISSING_METHOD] = {"missing-method"},
};

const char *ct_violation_name(ct_violation violation)
{
    return violations[violation % CT_VIOLATION_COUNT].name;
}

const char *ct_abuse_text(ct_violation violation)
{
    return violations[violation % CT_VIOLATION_COUNT].abuse;
}
